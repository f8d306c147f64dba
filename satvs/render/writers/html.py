"""The HTML writer: a fragment that needs no style sheet."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from itertools import groupby

from satvs.render.document import (
    PYTHON_SYNTAX,
    Block,
    Definitions,
    Document,
    Indent,
    ItemList,
    OptionSyntax,
    Paragraph,
    Section,
    Style,
    Table,
    Text,
)
from satvs.render.labels import escape_line
from satvs.render.writers.text import align_definitions


def to_html(document: Document, syntax: OptionSyntax = PYTHON_SYNTAX) -> str:
    """Return `document` as an HTML fragment. Adjacent sections form the rows of one table."""
    blocks = [Paragraph(document.title, "heading"), *document.blocks]
    return _HtmlWriter(syntax).format_blocks(blocks)


@dataclass(frozen=True)
class _HtmlWriter:
    syntax: OptionSyntax

    def format_blocks(self, blocks: Iterable[Block]) -> str:
        """Return the markup of `blocks`."""
        fragments = []
        for is_section, run in groupby(blocks, lambda block: isinstance(block, Section)):
            markup = "".join(map(self._format_block, run))
            fragments.append(f'<table class="sections">{markup}</table>' if is_section else markup)
        return "".join(fragments)

    def _format_block(self, block: Block) -> str:
        match block:
            case Paragraph():
                return self._format_line(block.text, block.style)
            case Section():
                title = self._format_text(block.title).removesuffix(":")
                heading = _wrap_line(title, block.style) + self._format_line(block.subtitle)
                body = self.format_blocks(block.blocks)
                return f"<tr>{_wrap_cell('th', heading)}{_wrap_cell('td', body)}</tr>"
            case Indent():
                return _wrap_indented(self.format_blocks(block.blocks))
            case ItemList():
                return "".join(
                    self._format_line(item.text)
                    + _wrap_indented("".join(map(self._format_line, item.children)))
                    for item in block.items
                )
            case Table() if block.rows:
                header = self._format_row("th", block.header, block) if block.header else ""
                rows = "".join(self._format_row("td", row, block) for row in block.rows)
                return f"<table>{header}{rows}</table>"
            case Definitions():
                return "".join(
                    f'<div><code style="white-space:pre-wrap">{_escape_text(line)}</code></div>'
                    for line in align_definitions(block)
                )
            case _:
                return ""

    def _format_row(self, tag: str, cells: Iterable[Text | int], table: Table) -> str:
        markup = (
            _wrap_cell(tag, self._format_text(cell), "right" if is_numeric else "left")
            for cell, is_numeric in zip(cells, table.numeric_columns, strict=True)
        )
        return f"<tr>{''.join(markup)}</tr>"

    def _format_line(self, text: Text, style: Style | None = None) -> str:
        return _wrap_line(self._format_text(text), style)

    def _format_text(self, text: Text | int) -> str:
        return self.syntax.format_text(
            text, _escape_text, lambda formula: f"<code>{_escape_text(formula)}</code>"
        )


def _escape_text(text: str) -> str:
    return escape(escape_line(text))


def _wrap_line(markup: str, style: Style | None) -> str:
    if not markup:
        return ""
    return f'<div class="{style}"><b>{markup}</b></div>' if style else f"<div>{markup}</div>"


def _wrap_indented(markup: str) -> str:
    return markup and f'<div style="margin-left:1em">{markup}</div>'


def _wrap_cell(tag: str, markup: str, alignment: str = "left") -> str:
    return f'<{tag} style="text-align:{alignment};vertical-align:top">{markup}</{tag}>'
