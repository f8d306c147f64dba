"""A diagram as standalone SVG, which needs no style sheet, script or font file."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise
from textwrap import wrap

from rich.cells import cell_len

from satvs.render.diagram import Boundary, Diagram, Lattice, Outline, Plane
from satvs.render.labels import abbreviate_count, compute_bar_fraction, escape_line, wrap_label
from satvs.render.layered_layout import compute_layered_layout
from satvs.render.svg_plane import PLANE_WIDTH, draw_plane
from satvs.render.svg_primitives import (
    EDGE_COLOUR,
    GENERAL_COLOURS,
    MONOSPACE_FONT,
    MUTED_COLOUR,
    SANS_SERIF_FONT,
    SPECIFIC_COLOURS,
    Colours,
    draw_text,
)

# Labels are in a fixed-width font, whose width is known without measuring it.
_CHARACTER_WIDTH, _LINE_HEIGHT, _PADDING = 7.25, 16, 6
_GAP, _MARGIN, _GUTTER = 14, 12, 52
_CHARACTERS_PER_LAYER = 120
_INTERIOR_COLOURS = (EDGE_COLOUR, "")


def render_svg(diagram: Diagram) -> str:
    """Return `diagram` as an SVG document, with S above G, and its plane above both."""
    width, height, shapes = (
        _draw_lattice(diagram) if isinstance(diagram, Lattice) else _draw_outline(diagram)
    )
    caption = escape_line(diagram.caption)
    for line in wrap(caption, int(width / 6.8)):
        height += _LINE_HEIGHT + 2
        shapes.append(draw_text(width / 2, height, line, MUTED_COLOUR, SANS_SERIF_FONT))
    if diagram.plane is not None:
        plane_height, plane_shapes = draw_plane(diagram.plane)
        total_width = max(width, PLANE_WIDTH)
        shapes = [
            f'<g class="plane" transform="translate({(total_width - PLANE_WIDTH) / 2:.1f})">',
            *plane_shapes,
            f'</g><g transform="translate({(total_width - width) / 2:.1f} {plane_height:.1f})">',
            *shapes,
            "</g>",
        ]
        width, height = total_width, height + plane_height
    return _wrap_shapes(width, height, caption, shapes)


def render_plane_svg(plane: Plane) -> str:
    """Return `plane` alone as an SVG document."""
    height, shapes = draw_plane(plane)
    return _wrap_shapes(PLANE_WIDTH, height, plane.caption, ['<g class="plane">', *shapes, "</g>"])


def _wrap_shapes(width: float, height: float, caption: str, shapes: list[str]) -> str:
    size = f"{width:.0f} {height + _MARGIN:.0f}"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 {size}" '
            f'width="{width:.0f}" height="{height + _MARGIN:.0f}" font-size="12" '
            f'font-family="{MONOSPACE_FONT}" text-anchor="middle">',
            f"<title>{escape(caption)}</title>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _draw_lattice(lattice: Lattice) -> tuple[float, float, list[str]]:
    """Return the width, the height and the SVG elements of `lattice`."""
    if not lattice.nodes:
        return 420, _MARGIN, []
    nodes, layout = lattice.nodes, compute_layered_layout(lattice)
    layers = layout.layers
    lines: dict[int, list[str]] = {}
    for layer in layers:
        node_indices = [vertex for vertex in layer if vertex < len(nodes)]
        for vertex in node_indices:
            lines[vertex] = wrap_label(
                nodes[vertex].label, max(14, _CHARACTERS_PER_LAYER // len(node_indices))
            )
            if nodes[vertex].is_specific and nodes[vertex].is_general and len(layers) > 1:
                lines[vertex].append("(in G too)")
    sizes = {
        vertex: _measure_node(lines[vertex]) if vertex in lines else (0, 0)
        for layer in layers
        for vertex in layer
    }
    layer_widths = [sum(sizes[vertex][0] for vertex in layer) for layer in layers]
    content_width = max(
        300,
        *(
            layer_width + _GAP * len(layer)
            for layer_width, layer in zip(layer_widths, layers, strict=True)
        ),
    )
    width = content_width + 2 * (_MARGIN + _GUTTER)
    # A wide diagram needs taller gaps, or its edges would be nearly horizontal.
    layer_gap = min(90, max(36, content_width / 22))

    x: dict[int, float] = {}
    y_range: dict[int, tuple[float, float]] = {}
    top = _MARGIN + 10.0
    for layer, layer_width in zip(layers, layer_widths, strict=True):
        gap = min((content_width - layer_width) / len(layer), 4 * _GAP)
        left = (width - layer_width - gap * (len(layer) - 1)) / 2
        bottom = top + max(sizes[vertex][1] for vertex in layer)
        for vertex in layer:
            x[vertex], y_range[vertex] = left + sizes[vertex][0] / 2, (top, bottom)
            left += sizes[vertex][0] + gap
        top = bottom + layer_gap

    bands = [("S", layers[0], SPECIFIC_COLOURS), ("G", layers[-1], GENERAL_COLOURS)]
    shapes = [
        _draw_band(name, width, y_range[layer[0]][0] - 10, y_range[layer[0]][1] + 10, colours)
        for name, layer, colours in (
            bands if len(layers) > 1 else [("S=G", layers[0], SPECIFIC_COLOURS)]
        )
    ]
    for path in layout.edge_paths:
        segments = (((x[a], y_range[a][1]), (x[b], y_range[b][0])) for a, b in pairwise(path))
        points = " ".join(f"{px:.1f},{py:.1f}" for segment in segments for px, py in segment)
        shapes.append(f'<polyline points="{points}" fill="none" stroke="{EDGE_COLOUR}"/>')
    for vertex, node in enumerate(nodes):
        colours = (
            SPECIFIC_COLOURS
            if node.is_specific
            else GENERAL_COLOURS
            if node.is_general
            else _INTERIOR_COLOURS
        )
        shapes.append(_draw_node(x[vertex], *y_range[vertex], lines[vertex], colours))
    return width, top - layer_gap + 16, shapes


def _draw_outline(outline: Outline) -> tuple[float, float, list[str]]:
    """Return the width, the height and the SVG elements of `outline`."""
    boundaries = [
        [wrap_label(label, 104) for label in boundary.labels]
        for boundary in (outline.specific, outline.general)
    ]
    max_node_width = max(
        (_measure_node(lines)[0] for node_labels in boundaries for lines in node_labels), default=0
    )
    counts = [abbreviate_count(count) for _, count in outline.levels]
    level_labels = [*counts, *(name for name, _ in outline.levels)]
    label_width = _CHARACTER_WIDTH * max(map(len, level_labels), default=0) + 10
    width = max(max_node_width + 2 * _GUTTER, 2 * label_width + 360, 640) + 2 * _MARGIN
    shapes: list[str] = []
    y = 12 + _draw_boundary(
        shapes, "S", outline.specific, boundaries[0], width, _MARGIN, SPECIFIC_COLOURS
    )
    max_count = max((count for _, count in outline.levels), default=0)
    max_half_width = min(480, width - 2 * (label_width + _MARGIN)) / 2
    for (name, count), text in zip(outline.levels, counts, strict=True):
        half_width = max_half_width * compute_bar_fraction(count, max_count)
        shapes += [
            f'<rect x="{width / 2 - half_width:.1f}" y="{y:.1f}" width="{2 * half_width:.1f}" '
            f'height="{_LINE_HEIGHT - 3}" rx="2" fill="#c3ccd8"/>',
            draw_text(width / 2 - max_half_width - 10, y + 11, name, MUTED_COLOUR, anchor="end"),
            draw_text(width / 2 + max_half_width + label_width, y + 11, text, anchor="end"),
        ]
        y += _LINE_HEIGHT
    y = _draw_boundary(shapes, "G", outline.general, boundaries[1], width, y + 9, GENERAL_COLOURS)
    return width, y + 6, shapes


def _draw_boundary(
    shapes: list[str],
    name: str,
    boundary: Boundary,
    node_labels: Sequence[Sequence[str]],
    width: float,
    top: float,
    colours: Colours,
) -> float:
    """Append a band with `node_labels` wrapped into rows to `shapes`, and return its bottom y."""
    elements, y = [], top + 10
    for row in _wrap_nodes(node_labels, width - 2 * (_MARGIN + _GUTTER)):
        sizes = list(map(_measure_node, row))
        left = (width - sum(node_width + _PADDING for node_width, _ in sizes) + _PADDING) / 2
        bottom = y + max(node_height for _, node_height in sizes)
        for lines, (node_width, _) in zip(row, sizes, strict=True):
            elements.append(_draw_node(left + node_width / 2, y, bottom, lines, colours))
            left += node_width + _PADDING
        y = bottom + _PADDING
    if boundary.note:
        elements.append(draw_text(width / 2, y + 13, boundary.note, colours[0], SANS_SERIF_FONT))
        y += _LINE_HEIGHT + _PADDING
    shapes += [_draw_band(name, width, top, y + 4, colours), *elements]
    return y + 4


def _wrap_nodes(
    node_labels: Sequence[Sequence[str]], width: float
) -> Iterator[list[Sequence[str]]]:
    row: list[Sequence[str]] = []
    for label in node_labels:
        if row and sum(_measure_node(lines)[0] + _PADDING for lines in [*row, label]) > width:
            yield row
            row = []
        row.append(label)
    if row:
        yield row


def _measure_node(lines: Sequence[str]) -> tuple[float, float]:
    width = _CHARACTER_WIDTH * max(map(cell_len, lines)) + 2 * _PADDING
    return width, _LINE_HEIGHT * len(lines) + _PADDING + 2


def _draw_node(x: float, top: float, bottom: float, lines: Sequence[str], colours: Colours) -> str:
    width, height = _measure_node(lines)
    baseline = (top + bottom - height) / 2 + _LINE_HEIGHT
    return (
        f'<g class="node"><rect x="{x - width / 2:.1f}" y="{top:.1f}" width="{width:.1f}" '
        f'height="{bottom - top:.1f}" rx="5" fill="#fff" stroke="{colours[0]}"/>'
        + "".join(draw_text(x, baseline + _LINE_HEIGHT * i, line) for i, line in enumerate(lines))
        + "</g>"
    )


def _draw_band(name: str, width: float, top: float, bottom: float, colours: Colours) -> str:
    x, y = _MARGIN + _GUTTER / 2 + 2, (top + bottom) / 2 + 6
    label = draw_text(x, y, name, colours[0], SANS_SERIF_FONT)
    return (
        f'<rect x="{_MARGIN}" y="{top:.1f}" width="{width - 2 * _MARGIN:.1f}" '
        f'height="{bottom - top:.1f}" rx="8" fill="{colours[1]}"/>'
        f'<g font-size="17" font-weight="700">{label}</g>'
    )
