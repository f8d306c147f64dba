"""The fonts, colours and text elements that the SVG pictures share."""

from html import escape

type Colours = tuple[str, str]
"""Stroke and fill."""

MONOSPACE_FONT = "ui-monospace, Menlo, 'DejaVu Sans Mono', Consolas, monospace"
SANS_SERIF_FONT = "system-ui, 'Segoe UI', 'Liberation Sans', sans-serif"
TEXT_COLOUR, MUTED_COLOUR, EDGE_COLOUR = "#1c2430", "#5b6675", "#8d99a8"
SPECIFIC_COLOURS = ("#1f5fa8", "#e9f1fb")
GENERAL_COLOURS = ("#a5580b", "#fdf2e2")


def draw_text(
    x: float, y: float, text: str, fill: str = TEXT_COLOUR, font: str = "", anchor: str = ""
) -> str:
    style = f' font-family="{font}"' * bool(font) + f' text-anchor="{anchor}"' * bool(anchor)
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{fill}"{style}>{escape(text)}</text>'
