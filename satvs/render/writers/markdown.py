"""The Markdown writer: CommonMark, with GitHub's tables."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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
    Table,
    Text,
)
from satvs.render.labels import escape_line
from satvs.render.writers.text import align_definitions

# Inline syntax anywhere, and the marker of a list or a thematic break at the start.
_METACHARACTER = re.compile(r"[\\`*_\[\]<>&|~$#@]|^[-+]")
_ORDERED_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")


def to_markdown(document: Document, syntax: OptionSyntax = PYTHON_SYNTAX) -> str:
    """Return `document` as Markdown without a final newline."""
    title = document.title and f"## {_escape_prose(document.title)}"
    return "\n\n".join(filter(None, [title, *_MarkdownWriter(syntax).iter_blocks(document.blocks)]))


@dataclass(frozen=True)
class _MarkdownWriter:
    syntax: OptionSyntax

    def iter_blocks(self, blocks: Iterable[Block]) -> Iterator[str]:
        """Yield the Markdown of each block, or "" for an empty one. `BlankLine` is implicit."""
        for block in blocks:
            match block:
                case Paragraph():
                    yield self._format_text(block.text)
                case Section():
                    subtitle = self._format_text(block.subtitle)
                    yield f"**{self._format_text(block.title)}**{subtitle and ': '}{subtitle}"
                    yield from self.iter_blocks(block.blocks)
                case Indent():
                    yield from self.iter_blocks(block.blocks)
                case ItemList():
                    yield "\n".join(self._iter_list_lines(block))
                case Table() if block.rows:
                    yield "\n".join(self._iter_table_lines(block))
                case Definitions():
                    if code := "\n".join(align_definitions(block)):
                        fence = _make_fence(code, min_length=3)
                        yield f"{fence}text\n{code}\n{fence}"

    def _iter_list_lines(self, item_list: ItemList) -> Iterator[str]:
        for item in item_list.items:
            yield f"- {self._format_text(item.text)}"
            yield from (f"  - {self._format_text(child)}" for child in item.children)

    def _iter_table_lines(self, table: Table) -> Iterator[str]:
        alignments = ["--:" if is_numeric else "---" for is_numeric in table.numeric_columns]
        header, *rows = (
            [self.syntax.format_text(cell, _escape_prose, _format_cell_code) for cell in row]
            for row in [table.header or [""] * len(alignments), *table.rows]
        )
        return (f"| {' | '.join(cells)} |" for cells in [header, alignments, *rows])

    def _format_text(self, text: Text) -> str:
        return self.syntax.format_text(text, _escape_prose, _format_code_span)


def _escape_prose(text: str) -> str:
    escaped = _METACHARACTER.sub(r"\\\g<0>", escape_line(text))
    return _ORDERED_LIST_NUMBER.sub(r"\g<0>\\", escaped)


def _format_code_span(text: str) -> str:
    code = escape_line(text)
    fence = _make_fence(code, min_length=1)
    return f"`{code}`" if fence == "`" else f"{fence} {code} {fence}"


def _format_cell_code(text: str) -> str:
    """Return a code span for a table, in which a pipe would end the cell even inside code."""
    return _format_code_span(text).replace("|", r"\|")


def _make_fence(code: str, min_length: int) -> str:
    """Return a run of at least `min_length` backticks that is longer than any run in `code`."""
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall("`+", code))])
