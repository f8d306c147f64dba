"""The LaTeX writer: a fragment for the body of a document."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from satvs.formulas.notation.latex import escape_latex
from satvs.render.document import (
    PYTHON_SYNTAX,
    BlankLine,
    Block,
    Definition,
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

_USAGE_COMMENT = r"% To \input or paste into a document that has \usepackage[T1]{fontenc}."
_BEGIN_LIST = r"\begin{list}{}{\leftmargin=4.5em\labelwidth=4em\itemsep=2pt\parsep=0pt\topsep=2pt}"
# Inside a word, Ø is a letter.
_EMPTY_SET = re.compile(r"(?<!\w)Ø(?!\w)")
_VECTOR = re.compile(r"<(.*)>(,?)")


def to_latex(document: Document, syntax: OptionSyntax = PYTHON_SYNTAX) -> str:
    """Return `document` as LaTeX without a final newline."""
    title = document.title and f"\\subsection*{{{_escape_prose(document.title)}}}\n"
    body = "".join(_LatexWriter(syntax).iter_body(document.blocks)).removesuffix("\n")
    return f"{_USAGE_COMMENT}\n{title}\\begingroup\\raggedright {body}\\par\\endgroup"


@dataclass(frozen=True)
class _LatexWriter:
    syntax: OptionSyntax

    def iter_body(self, blocks: Iterable[Block]) -> Iterator[str]:
        """Yield the LaTeX of top-level `blocks`, with its own newlines."""
        paragraph_break = ""
        for block in blocks:
            match block:
                case BlankLine():
                    yield "\n\\medskip "
                case Paragraph():
                    yield f"{paragraph_break}{self._format_text(block.text)}\n"
                case Section():
                    yield f"\n\\par\\medskip{self._format_section(block)}"
                case _:
                    yield self._format_list([block])
            paragraph_break = "" if isinstance(block, BlankLine) else r"\par "

    def _format_section(self, section: Section) -> str:
        subtitle = self._format_text(section.subtitle and (": ", section.subtitle))
        title = self._format_text(section.title)
        return f"\\textbf{{{title}}}{subtitle}\n{self._format_list(section.blocks)}"

    def _format_list(self, blocks: Iterable[Block]) -> str:
        """Return `blocks` as an indented list environment, or "" if they are all empty."""
        items = "".join(f"\\item{item}\n" for item in self._iter_items(blocks))
        return items and f"{_BEGIN_LIST}\n{items}\\end{{list}}\n"

    def _iter_items(self, blocks: Iterable[Block]) -> Iterator[str]:
        """Yield the text that follows each item command. `{}` ends the scan for a label."""
        for block in blocks:
            match block:
                case Paragraph():
                    if text := self._format_text(block.text):
                        yield f"{{}} {text}"
                case Section():
                    yield f"{{}} {self._format_section(block)}"
                case Indent():
                    yield from self._iter_items(block.blocks)
                case ItemList():
                    for item in block.items:
                        lines = map(self._format_text, [item.text, *item.children])
                        yield "{} " + r" \newline\hspace*{1em}".join(lines)
                case Table() if block.rows:
                    yield f"{{}} {self._format_table(block)}"
                case Definitions():
                    yield from map(_format_definition, block.entries)
                    if block.footer:
                        yield f" {_escape_prose(block.footer)}"

    def _format_table(self, table: Table) -> str:
        columns = "".join("r" if is_numeric else "l" for is_numeric in table.numeric_columns)
        # `{}` keeps the previous `\\` from consuming a leading `*`.
        rows = [
            "{}" + " & ".join(map(self._format_text, row)) + r" \\"
            for row in filter(None, [table.header, *table.rows])
        ]
        if table.header:
            rows[0] += r" \hline"
        return "\n".join([rf"\begin{{tabular}}[t]{{{columns}}}", *rows, r"\end{tabular}"])

    def _format_text(self, text: Text | int) -> str:
        return self.syntax.format_text(text, _escape_prose, _format_formula)


def _format_definition(definition: Definition) -> str:
    value = " \\newline\n  ".join(map(_format_formula, definition.separated_lines))
    value = rf"$\{{${value}$\}}$" if definition.is_set else value
    return rf"[$\mathit{{{definition.name}}}_{{{definition.subscript}}} =$] {value}"


def _escape_prose(text: str) -> str:
    return _EMPTY_SET.sub(r"$\\emptyset$", escape_latex(text))


def _format_formula(text: str) -> str:
    if vector := _VECTOR.fullmatch(text):
        return rf"$\langle${_escape_prose(vector[1])}$\rangle${vector[2]}"
    return _escape_prose(text)
