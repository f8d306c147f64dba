"""A diagram in Graphviz's DOT language."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from satvs.formulas.notation.plain_text import format_integer
from satvs.render.diagram import Boundary, Diagram, Lattice, Outline
from satvs.render.labels import escape_line, wrap_label
from satvs.render.svg_primitives import GENERAL_COLOURS, SPECIFIC_COLOURS

_LABEL_WIDTH = 60
_STYLE_TEMPLATE = 'style="rounded,filled", color="{}", fillcolor="{}"'
_SPECIFIC_STYLE = _STYLE_TEMPLATE.format(*SPECIFIC_COLOURS)
_GENERAL_STYLE = _STYLE_TEMPLATE.format(*GENERAL_COLOURS)


def render_dot(diagram: Diagram) -> str:
    """Return `diagram` as a digraph whose edges point to the more general hypothesis."""
    statements = [
        f"label={_quote_label([diagram.caption])}",
        'node [shape=box, style=rounded, fontname="monospace"]',
        *(
            _iter_lattice_statements(diagram)
            if isinstance(diagram, Lattice)
            else _iter_outline_statements(diagram)
        ),
    ]
    return "digraph version_space {\n" + "".join(f"  {line};\n" for line in statements) + "}\n"


def _iter_lattice_statements(lattice: Lattice) -> Iterator[str]:
    ranks: dict[str, list[str]] = {}
    for index, node in enumerate(lattice.nodes):
        style = ""
        if node.is_specific or node.is_general:
            name = (
                "S=G" if node.is_specific and node.is_general else "S" if node.is_specific else "G"
            )
            style = f', xlabel="{name}", {_SPECIFIC_STYLE if node.is_specific else _GENERAL_STYLE}'
            ranks.setdefault("source" if node.is_specific else "sink", []).append(f"h{index}")
        yield f"h{index} [label={_quote_label(wrap_label(node.label, _LABEL_WIDTH))}{style}]"
    yield from (f"{{rank={rank}; {'; '.join(names)}}}" for rank, names in ranks.items())
    yield from (f"h{upper} -> h{lower}" for upper, lower in lattice.edges)


def _iter_outline_statements(outline: Outline) -> Iterator[str]:
    levels = [f"{name}: {format_integer(count)}" for name, count in outline.levels]
    yield f"S [label={_format_boundary_label('S', outline.specific)}, {_SPECIFIC_STYLE}]"
    if levels:
        yield f"levels [label={_quote_label(levels)}]"
    yield f"G [label={_format_boundary_label('G', outline.general)}, {_GENERAL_STYLE}]"
    for upper, lower in pairwise(["S", "levels", "G"] if levels else ["S", "G"]):
        yield f"{upper} -> {lower} [style=dashed]"


def _format_boundary_label(name: str, boundary: Boundary) -> str:
    lines = [line for label in boundary.labels for line in wrap_label(label, 2 * _LABEL_WIDTH)]
    return _quote_label(filter(None, [name, *lines, boundary.note]))


def _quote_label(lines: Iterable[str]) -> str:
    # Graphviz interprets backslash escapes and HTML entities in a label.
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(escape_line(line).translate(escapes) for line in lines) + '"'
