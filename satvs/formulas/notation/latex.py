"""The LaTeX notation. Attribute names and values are escaped and typeset as text."""

import re

from satvs.formulas.lexical import MISSING_KEYWORD, unquote_string
from satvs.formulas.notation.logic import LogicSymbols
from satvs.formulas.notation.plain_text import escape_control_characters

# pdflatex rejects these characters in text mode.
_MATH_SYMBOLS = {
    "∧": r"\land",
    "∨": r"\lor",
    "¬": r"\lnot",
    "⊤": r"\top",
    "⊥": r"\bot",
    "≤": r"\leq",
    "≥": r"\geq",
    "≠": r"\neq",
    "≈": r"\approx",
    "∞": r"\infty",
    "→": r"\to",
    "…": r"\ldots",
    "\N{MINUS SIGN}": "-",
}
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: f"${command}$" for character, command in _MATH_SYMBOLS.items()}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # LaTeX's default font has a straight quote only in its typewriter face.
        '"': r'\texttt{"}',
        "`": r"\textasciigrave{}",
        # After the `\\` of a table, a bracket would open an optional argument.
        "[": "{[}",
        "]": "{]}",
    }
)
_LIGATURE_REGEX = re.compile(r"([-',])(?=\1)")


def escape_latex(text: str) -> str:
    """Escape `text` so that LaTeX's text mode typesets it literally."""
    printable_text = escape_control_characters(text).replace("\n", "\\n")
    return _LIGATURE_REGEX.sub(r"\1{}", printable_text.translate(_ESCAPES))


def _format_lexeme(lexeme: str) -> str:
    """Wrap `lexeme` in `\\text`, without its quotes unless it is then invisible or ambiguous."""
    text = unquote_string(lexeme) if lexeme.startswith('"') else lexeme
    is_unambiguous = text.isprintable() and text.strip() not in ("", MISSING_KEYWORD)
    return rf"\text{{{escape_latex(text if is_unambiguous else lexeme)}}}"


LATEX = LogicSymbols(
    r"\lnot ", r" \land ", r" \lor ", r"\top", r"\bot", r"\leq", r"\geq", _format_lexeme
).make_notation()
"""For math mode, without the `$` delimiters."""
