"""The terminals of the formula grammar, and a cursor that matches them on demand."""

import re

from satvs.errors import InputError
from satvs.formulas.lexical import STRING_PATTERN, WORD_END_PATTERN, WORD_PATTERN, unquote_string
from satvs.formulas.syntax import Lexeme, make_formula_error
from satvs.messages import format_suggestion

type Terminal = re.Pattern[str]
type Token = re.Match[str]
"""A match of a terminal, with the whitespace that follows it."""


def _compile_terminal(pattern: str) -> Terminal:
    return re.compile(rf"(?:{pattern})\s*+")


_QUOTES = "\"'“"
_MAX_QUOTED_CHARACTERS = 40
_NAME_PATTERN = rf"{STRING_PATTERN}|{WORD_PATTERN}|[-+]?∞|[-+]inf{WORD_END_PATTERN}|[∅…]"
_ENTRY_PATTERN = (
    rf"(?:(?:{_NAME_PATTERN})\s*+!?=\s*+)?[~¬!]?"
    rf"(?:{_NAME_PATTERN}|\{{[^{{}}]*+\}}|[(\[][^()\[\]]*+[)\]])"
)
_EQUAL_PATTERN = r"==?|!=|<>|≠"
_INEQUALITY_PATTERN = r"(?!<->|<=>)(?:[<>]=?|[≤≥⟨⟩])"

NAME = _compile_terminal(f"({_NAME_PATTERN})")
CONSTANT = _compile_terminal(r"[⊤⊥]|\{\s*\}")
# Before a comparison operator or the end of a vector entry, `not` is a name.
NOT = _compile_terminal(rf"[~¬]|!(?!=)|(?i:not){WORD_END_PATTERN}(?!\s*(?:[,=>≤≥≠⟩]|[!<]=))")
CONNECTIVE = _compile_terminal(
    rf"(?P<and>&&?|[*^∧·]|(?i:and){WORD_END_PATTERN})"
    rf"|(?P<or>\|\|?|[+∨]|(?i:or|v){WORD_END_PATTERN})"
    rf"|(?P<xor>[⊕⊻]|(?i:xor){WORD_END_PATTERN})"
    r"|(?P<implies>->|=>|[→⇒])"
    r"|(?P<iff><->|<=>|[↔⇔≡])"
)
EQUAL = _compile_terminal(_EQUAL_PATTERN)
INEQUALITY = _compile_terminal(_INEQUALITY_PATTERN)
RELATION = _compile_terminal(
    r"(?P<call>\()"
    rf"|(?P<equal>(?!=>)(?:{_EQUAL_PATTERN}))"
    rf"|(?P<inequality>{_INEQUALITY_PATTERN})"
    rf"|(?P<in>[∈∉]|(?i:(?:not\s+)?in){WORD_END_PATTERN})"
)
# A parenthesis opens a vector, and not a group, if one entry and a comma follow it.
LTUPLE = _compile_terminal(rf"\((?=\s*+{_ENTRY_PATTERN}\s*+,)")
LPAREN, RPAREN = _compile_terminal(r"\("), _compile_terminal(r"\)")
LBRACKET, RBRACKET = _compile_terminal(r"\["), _compile_terminal(r"\]")
LBRACE, RBRACE = _compile_terminal(r"\{"), _compile_terminal(r"\}")
LANGLE, RANGLE = _compile_terminal("[<⟨]"), _compile_terminal("[>⟩]")
COMMA = _compile_terminal(",")

_DESCRIPTIONS = {
    NAME: "a name or value",
    CONNECTIVE: "a connective such as & or |",
    COMMA: "','",
    RPAREN: "')'",
    RBRACKET: "']'",
    RBRACE: "'}'",
    LBRACE: "'{'",
    RANGLE: "'>'",
}


class Scanner:
    """A cursor in `text`. `position` is the start of the next token, or the end of `text`.

    An `accept_` method returns None if its terminal is not next, and an `expect_` method raises.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = len(text) - len(text.lstrip())

    def peek_character(self) -> str:
        """Return the character at `position`, or "" at the end of `text`."""
        return self.text[self.position : self.position + 1]

    def accept_token(self, terminal: Terminal) -> Token | None:
        if token := terminal.match(self.text, self.position):
            self.position = token.end()
        return token

    def expect_token(self, terminal: Terminal, *alternatives: Terminal) -> None:
        """Consume `terminal`. The error also lists the `alternatives` that the caller has tried."""
        if not self.accept_token(terminal):
            raise self.make_syntax_error(terminal, *alternatives)

    def accept_name(self) -> Lexeme | None:
        if not (token := self.accept_token(NAME)):
            return None
        name = token[1]
        is_quoted = name[0] in _QUOTES
        name = unquote_string(name) if is_quoted else name
        return Lexeme(name, is_quoted, self.text, token.start())

    def expect_name(self) -> Lexeme:
        if not (name := self.accept_name()):
            raise self.make_syntax_error(NAME)
        return name

    def make_syntax_error(self, *terminals: Terminal) -> InputError:
        """Return the error for a next token that is none of `terminals`."""
        text, position = self.text, self.position
        expected = " or ".join(label for key, label in _DESCRIPTIONS.items() if key in terminals)
        if position == len(text):
            message = f"unexpected end of input, expected {expected}"
            return make_formula_error(text, len(text.rstrip()), message)
        if text[position] in _QUOTES and not NAME.match(text, position):
            return make_formula_error(text, position, "unterminated string")
        word = re.compile(WORD_PATTERN).match(text, position)
        actual = word[0][:_MAX_QUOTED_CHARACTERS] if word else text[position]
        hint = ""
        if word and CONNECTIVE in terminals:
            hint = format_suggestion(actual, ("and", "or", "xor", "in"))
        if not hint and text[:position].strip() and actual not in "()<>{},":
            hint = '; a name or value with spaces or operators needs "quotes"'
        return make_formula_error(text, position, f"expected {expected}, got {actual!r}{hint}")
