"""The plane of two numeric attributes as SVG elements: points, and S and G as rectangles."""

from collections.abc import Iterator
from html import escape
from itertools import cycle
from textwrap import shorten, wrap

from satvs.render.diagram import Plane, Rectangle
from satvs.render.labels import escape_line
from satvs.render.svg_primitives import (
    EDGE_COLOUR,
    GENERAL_COLOURS,
    MUTED_COLOUR,
    SANS_SERIF_FONT,
    SPECIFIC_COLOURS,
    TEXT_COLOUR,
    draw_text,
)

PLANE_WIDTH = 600
_LEFT, _TOP, _SIZE = 110, 16, 380
_GRID_COLOUR, _POSITIVE_COLOUR, _NEGATIVE_COLOUR = "#e6eaef", "#146c43", "#b02a37"
_SPECIFIC_COLOURS = (SPECIFIC_COLOURS[0], "#a9cbf5")
_GENERAL_COLOURS = (GENERAL_COLOURS[0], "#fbe3bd")
_TOTAL_OPACITY = 1.2
_DASH_PATTERNS = ("none", "7 4", "2 3", "10 3 2 3")
_MAX_LARGE_POINTS = 150
_CAPTION_CHARACTERS, _LINE_HEIGHT = 84, 18


def draw_plane(plane: Plane) -> tuple[float, list[str]]:
    """Return the height and the SVG elements of `plane`, which is `PLANE_WIDTH` wide."""
    shapes = list(_iter_axis_shapes(plane))
    # Different margins keep apart the edges that coincide, and put the points of S inside it.
    unit = _SIZE * plane.unit
    for name, concepts, (colour, fill), margins in (
        ("general", plane.general, _GENERAL_COLOURS, (0.3, 0.38)),
        ("specific", plane.specific, _SPECIFIC_COLOURS, (0.22,)),
    ):
        opacity = _TOTAL_OPACITY / max(2, len(concepts))
        for rectangles, dashes, margin in zip(concepts, cycle(_DASH_PATTERNS), cycle(margins)):
            style = f'fill="{fill}" fill-opacity="{opacity:.3f}" stroke="{colour}"'
            shapes += [
                f'<g class="{name}" {style} stroke-width="1.6" stroke-dasharray="{dashes}">',
                *(_draw_rectangle(rectangle, margin * min(unit, 36)) for rectangle in rectangles),
                "</g>",
            ]
    shapes += _iter_point_shapes(plane)
    for line, (name, (colour, fill)) in enumerate(
        (("S", _SPECIFIC_COLOURS), ("G", _GENERAL_COLOURS))
    ):
        x, y = _LEFT + _SIZE + 16, _TOP + 24 * line
        shapes += [
            f'<rect x="{x}" y="{y}" width="22" height="14" fill="{fill}" fill-opacity="0.6" '
            f'stroke="{colour}" stroke-width="1.6"/>',
            draw_text(x + 30, y + 12, name, colour, SANS_SERIF_FONT, "start"),
        ]
    height = _TOP + _SIZE + 44
    for text in wrap(plane.caption, _CAPTION_CHARACTERS):
        height += _LINE_HEIGHT
        shapes.append(draw_text(PLANE_WIDTH / 2, height, text, MUTED_COLOUR, SANS_SERIF_FONT))
    return height + 14, shapes


def _to_pixels(x: float, y: float) -> tuple[float, float]:
    return _LEFT + _SIZE * x, _TOP + _SIZE * (1 - y)


def _iter_axis_shapes(plane: Plane) -> Iterator[str]:
    bottom, grid_lines = _TOP + _SIZE, []
    for fraction, label in plane.x_axis.ticks:
        x, _ = _to_pixels(fraction, 0)
        grid_lines.append(f"M{x:.1f} {_TOP}v{_SIZE}")
        yield draw_text(x, bottom + 17, label, MUTED_COLOUR)
    for fraction, label in plane.y_axis.ticks:
        _, y = _to_pixels(0, fraction)
        grid_lines.append(f"M{_LEFT} {y:.1f}h{_SIZE}")
        yield draw_text(_LEFT - 7, y + 4, label, MUTED_COLOUR, anchor="end")
    yield f'<path d="{"".join(grid_lines)}" stroke="{_GRID_COLOUR}"/>'
    frame = f"M{_LEFT} {_TOP}h{_SIZE}v{_SIZE}h-{_SIZE}z"
    yield f'<path d="{frame}" fill="none" stroke="{EDGE_COLOUR}"/>'
    x_name, y_name = (
        shorten(escape_line(axis.name), 50, placeholder="…")
        for axis in (plane.x_axis, plane.y_axis)
    )
    yield draw_text(_LEFT + _SIZE / 2, bottom + 36, x_name, TEXT_COLOUR)
    label_width = 7.25 * max((len(label) for _, label in plane.y_axis.ticks), default=0)
    position = f"{max(12, _LEFT - label_width - 20):.1f} {_TOP + _SIZE / 2}"
    yield f'<g transform="translate({position}) rotate(-90)">{draw_text(0, 0, y_name)}</g>'


def _draw_rectangle(rectangle: Rectangle, margin: float) -> str:
    left, top = _to_pixels(rectangle.x_range[0], rectangle.y_range[1])
    right, bottom = _to_pixels(rectangle.x_range[1], rectangle.y_range[0])
    left, top = max(_LEFT, left - margin), max(_TOP, top - margin)
    right, bottom = min(_LEFT + _SIZE, right + margin), min(_TOP + _SIZE, bottom + margin)
    return (
        f'<rect x="{left:.1f}" y="{top:.1f}" width="{max(1, right - left):.1f}" '
        f'height="{max(1, bottom - top):.1f}"><title>{escape(escape_line(rectangle.label))}</title>'
        "</rect>"
    )


def _iter_point_shapes(plane: Plane) -> Iterator[str]:
    """Yield one path of minus signs, and one of plus signs."""
    is_sparse = len(plane.positives) + len(plane.negatives) <= _MAX_LARGE_POINTS
    radius, width = (5, 2.2) if is_sparse else (2.5, 1.1)
    dash = f"m-{radius} 0h{2 * radius}"
    for name, points, colour, marker in (
        ("negative", plane.negatives, _NEGATIVE_COLOUR, dash),
        ("positive", plane.positives, _POSITIVE_COLOUR, f"{dash}m-{radius} -{radius}v{2 * radius}"),
    ):
        path = "".join(f"M{x:.1f} {y:.1f}{marker}" for x, y in (_to_pixels(*p) for p in points))
        yield f'<path class="{name}" d="{path}" stroke="{colour}" stroke-width="{width}"/>'
