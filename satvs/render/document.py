"""The format-independent presentation of a result.

A feature's `view` module builds a `Document`, and `satvs.render.writers` serialises it.

>>> from satvs.render.writers import to_text
>>> table = Table([[Formula("Sky(Sunny)"), 1200]], ["rule", "covers"])
>>> print(to_text(Document([Paragraph("3 rules"), Indent([table, Omitted(2)])])))
3 rules
  rule        covers
  Sky(Sunny)   1,200
  … and 2 more
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from satvs.messages import Message, MessageText, Option

type Style = Literal["heading", "good", "bad", "partial"]
type Text = MessageText | Formula | Command | tuple[Text, ...]
"""Inline content. The elements of a tuple are concatenated."""
type Block = Paragraph | BlankLine | Section | Indent | ItemList | Table | Definitions


@dataclass(frozen=True)
class Formula:
    """A formula or other code: monospaced in HTML and Markdown, typeset in LaTeX."""

    text: str


@dataclass(frozen=True)
class Command:
    """A suggestion to run the command `name` on the same table, with `options` overridden.

    An option whose value is None is removed. In a list of blocks, a command is a paragraph.
    """

    name: str
    options: Sequence[Option] = field(default=(), hash=False)


@dataclass(frozen=True)
class Paragraph:
    """One line of text. It is skipped if `text` is empty."""

    text: Text
    style: Style | None = None


class Omitted(Paragraph):
    """The end of a truncated list: `… and N more: hint`. It is skipped if `count` <= 0."""

    def __init__(self, count: int, hint: Text = "") -> None:
        super().__init__((format_omitted(count), hint and (": ", hint)) if count > 0 else "")


class BlankLine:
    """Vertical space."""


class Indent:
    """Blocks that are indented by one level."""

    def __init__(self, blocks: Iterable[Block | Command]) -> None:
        self.blocks = _collect_blocks(blocks)


class Section:
    """The heading `title: subtitle` and its indented blocks, after a blank line if `is_spaced`."""

    def __init__(
        self,
        title: Text,
        blocks: Iterable[Block | Command] = (),
        style: Style | None = "heading",
        *,
        subtitle: Text = "",
        is_spaced: bool = True,
    ) -> None:
        self.title, self.subtitle = title, subtitle
        self.blocks = _collect_blocks(blocks)
        self.style, self.is_spaced = style, is_spaced


@dataclass(frozen=True)
class Item:
    """An entry of an `ItemList`, with one subordinate line for each of `children`."""

    text: Text
    children: Sequence[Text] = ()


class ItemList:
    """A two-level list. Plain text indents the children by `child_indent` spaces."""

    def __init__(self, items: Iterable[Item | Text], child_indent: int = 2) -> None:
        self.items = [item if isinstance(item, Item) else Item(item) for item in items]
        self.child_indent = child_indent


class Table:
    """Aligned columns. Integer cells are right-aligned. It is skipped if it has no rows."""

    def __init__(self, rows: Iterable[Sequence[Text | int]], header: Sequence[Text] = ()) -> None:
        self.rows, self.header = list(rows), header

    @property
    def numeric_columns(self) -> list[bool]:
        """For each column, whether its first cell is an integer."""
        return [isinstance(cell, int) for cell in self.rows[0]]


@dataclass(frozen=True)
class Definition:
    """An indexed variable and its value: the set `S3 = {…}`, or `h3 = …` with a line per term."""

    name: str
    subscript: int
    lines: Sequence[str]
    is_set: bool

    @property
    def separated_lines(self) -> list[str]:
        """`lines`, with a comma after each element of a set except the last."""
        return [*(line + "," * self.is_set for line in self.lines[:-1]), *self.lines[-1:]]


@dataclass(frozen=True)
class Definitions:
    """Definitions that are displayed together, followed by the line `footer` if it is given."""

    entries: Sequence[Definition]
    footer: str = ""


class Document:
    """A sequence of blocks with an optional title."""

    def __init__(self, blocks: Iterable[Block | Command], title: str = "") -> None:
        self.blocks, self.title = _collect_blocks(blocks), title


@dataclass(frozen=True)
class OptionSyntax:
    """The spelling of options and suggested commands in one interface."""

    format_option: Callable[[Option], str]
    format_command: Callable[[Command], str]

    def iter_spans(self, text: Text | int) -> Iterator[str | Formula]:
        """Flatten `text` to non-empty strings and formulas, with its options spelled out."""
        match text:
            case "":
                pass
            case str() | Formula():
                yield text
            case int():
                yield f"{text:,}"
            case tuple():
                for part in text:
                    yield from self.iter_spans(part)
            case Command():
                yield Formula(self.format_command(text))
            case _:
                yield Message(text).render(self.format_option)

    def format_text(
        self,
        text: Text | int,
        format_prose: Callable[[str], str] = str,
        format_formula: Callable[[str], str] = str,
    ) -> str:
        """Join the spans of `text`, each converted by `format_prose` or `format_formula`."""
        return "".join(
            format_prose(span) if isinstance(span, str) else format_formula(span.text)
            for span in self.iter_spans(text)
        )


def _format_python_call(command: Command) -> str:
    keywords = "".join(f", {option.name}={option.value!r}" for option in command.options)
    return f"satvs.{command.name}(...{keywords})"


PYTHON_SYNTAX = OptionSyntax(str, _format_python_call)


def format_omitted(count: int) -> str:
    """Return the marker for `count` items that a list leaves out."""
    return f"… and {count:,} more"


def _collect_blocks(blocks: Iterable[Block | Command]) -> list[Block]:
    return [Paragraph(block) if isinstance(block, Command) else block for block in blocks]
