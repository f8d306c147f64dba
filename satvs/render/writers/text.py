"""The plain-text writer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

lazy from rich.cells import cell_len

from satvs.render.document import (
    PYTHON_SYNTAX,
    BlankLine,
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

_INDENT = "  "


class StyledLine(NamedTuple):
    text: str
    style: Style | None = None


def to_text(document: Document, syntax: OptionSyntax = PYTHON_SYNTAX) -> str:
    """Return `document` as plain text without a final newline."""
    return "\n".join(line.text for line in TextWriter(syntax).iter_lines(document))


@dataclass(frozen=True)
class TextWriter:
    syntax: OptionSyntax
    sanitise_cell: Callable[[str], str] = str
    """Applied to each table cell before it is measured, so that the columns stay aligned."""

    def iter_lines(self, document: Document) -> Iterator[StyledLine]:
        """Yield the lines of `document`."""
        return self._iter_blocks([Paragraph(document.title, "heading"), *document.blocks], "")

    def _iter_blocks(self, blocks: Iterable[Block], indent: str) -> Iterator[StyledLine]:
        format_text = self.syntax.format_text
        for block in blocks:
            match block:
                case Paragraph():
                    if text := format_text(block.text):
                        yield StyledLine(indent + text, block.style)
                case BlankLine():
                    yield StyledLine("")
                case Section():
                    if block.is_spaced:
                        yield StyledLine("")
                    heading = format_text((block.title, block.subtitle and (": ", block.subtitle)))
                    yield StyledLine(indent + heading, block.style)
                    yield from self._iter_blocks(block.blocks, indent + _INDENT)
                case Indent():
                    yield from self._iter_blocks(block.blocks, indent + _INDENT)
                case ItemList():
                    child_indent = indent + " " * block.child_indent
                    for item in block.items:
                        yield StyledLine(indent + format_text(item.text))
                        for child in item.children:
                            yield StyledLine(child_indent + format_text(child))
                case Table():
                    yield from self._iter_table(block, indent)
                case Definitions():
                    yield from (StyledLine(indent + line) for line in align_definitions(block))

    def _iter_table(self, table: Table, indent: str) -> Iterator[StyledLine]:
        if not table.rows:
            return
        rows = [table.header, *table.rows] if table.header else table.rows
        columns = [self._align_column(cells, table) for cells in zip(*rows, strict=True)]
        for row_index, texts in enumerate(zip(*columns, strict=True)):
            style: Style | None = "heading" if table.header and row_index == 0 else None
            yield StyledLine(indent + "  ".join(texts).rstrip(), style)

    def _align_column(self, cells: Sequence[Text | int], table: Table) -> list[str]:
        """Return `cells` padded to one width. Each distinct cell is formatted once."""
        texts = {cell: self._format_cell(cell) for cell in dict.fromkeys(cells)}
        width = max(map(measure_width, texts.values()))
        padded = {
            cell: _pad_text(text, width, align_right=isinstance(cell, int))
            for cell, text in texts.items()
        }
        column = [padded[cell] for cell in cells]
        if table.header and isinstance(cells[1], int):
            column[0] = _pad_text(texts[cells[0]], width, align_right=True)
        return column

    def _format_cell(self, cell: Text | int) -> str:
        return self.sanitise_cell(self.syntax.format_text(cell)).replace("\n", "\\n")


def align_definitions(definitions: Definitions) -> Iterator[str]:
    """Yield the lines of `definitions`, aligned for a monospaced font."""
    for entry in definitions.entries:
        prefix = f"{entry.name}{entry.subscript} = " + "{" * entry.is_set
        # The `∨ ` of a continuation line hangs under the `= `.
        indent = " " * (len(prefix) if entry.is_set else len(prefix) - 2)
        first_line, *continuation_lines = entry.separated_lines or [""]
        lines = [prefix + first_line, *(indent + line for line in continuation_lines)]
        lines[-1] += "}" * entry.is_set
        yield from lines
    if definitions.footer:
        yield definitions.footer


def _pad_text(text: str, width: int, align_right: bool) -> str:
    padding = " " * (width - measure_width(text))
    return padding + text if align_right else text + padding


def measure_width(text: str) -> int:
    """Return the number of terminal cells that `text` takes."""
    return len(text) if text.isascii() else cell_len(text)
