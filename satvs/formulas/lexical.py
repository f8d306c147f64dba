"""The lexical syntax of names and values in formulas: unquoted if unambiguous, else quoted."""

import re
import sys

MISSING_KEYWORD = "missing"
WILDCARD = "?"
EMPTY_SET_SYMBOLS = ("Ø", "∅")

# The ranges add the combining marks of many scripts, which `\w` does not match.
_WORD_CHARACTER = r"[\w.?/%#$@:°\u0300-\u167f\u1681-\u1fff]"
_NUMBER_PATTERN = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
# A hyphen is part of a word unless it starts the operator `->`.
WORD_END_PATTERN = rf"(?!{_WORD_CHARACTER}|-(?!>))"
WORD_PATTERN = (
    rf"{_NUMBER_PATTERN}{WORD_END_PATTERN}"
    rf"|(?:-(?=[0-9]))?{_WORD_CHARACTER}(?:{_WORD_CHARACTER}|-(?!>))*+"
)
STRING_PATTERN = r""""(?:[^"\\]|\\[\s\S])*+"|'(?:[^'\\]|\\[\s\S])*+'|“[^”]*+”"""

_WORD_REGEX = re.compile(WORD_PATTERN)
_NUMBER_REGEX = re.compile(_NUMBER_PATTERN)
_EMPTY_SET_REGEX = re.compile(r"(?<!\w)Ø(?!\w)")
_ESCAPES = {'"': '"', "\\": "\\", "\n": "n", "\r": "r", "\t": "t"}
_UNESCAPES = {code: character for character, code in _ESCAPES.items()} | {"'": "'"}
_ESCAPE_REGEX = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)


def is_number(text: str) -> bool:
    return _NUMBER_REGEX.fullmatch(text) is not None


def format_name(name: str, is_standalone: bool = False) -> str:
    """Quote the attribute `name` if necessary.

    `is_standalone` means that no `(value)` follows, so `true` or `1` would parse as a constant.
    """
    casefolded = name.casefold()
    is_constant = is_standalone and (casefolded in ("true", "false") or is_number(name))
    is_reserved = casefolded == "not" or is_constant
    return name if _is_bare_word(name) and not is_reserved else quote_string(name)


def format_value(value: str) -> str:
    """Quote the attribute `value` if necessary."""
    return value if _is_bare_word(value) and value != MISSING_KEYWORD else quote_string(value)


def quote_string(text: str) -> str:
    """Enclose `text` in double quotes, escaping quotes, backslashes and non-printables."""
    return '"' + "".join(map(_escape_character, text)) + '"'


def unquote_string(quoted: str) -> str:
    """Invert `quote_string`. A backslash that starts no escape sequence is literal."""
    return _ESCAPE_REGEX.sub(_decode_escape, quoted[1:-1])


def _is_bare_word(text: str) -> bool:
    return (
        _WORD_REGEX.fullmatch(text) is not None
        and text.isprintable()
        and text != WILDCARD
        and not text.endswith(("-", "..."))
        and not _EMPTY_SET_REGEX.search(text)
    )


def _escape_character(character: str) -> str:
    if character in _ESCAPES:
        return "\\" + _ESCAPES[character]
    if character.isprintable():
        return character
    code_point = ord(character)
    return f"\\u{code_point:04x}" if code_point <= 0xFFFF else f"\\U{code_point:08x}"


def _decode_escape(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) > 1 and int(code[1:], 16) <= sys.maxunicode:
        return chr(int(code[1:], 16))
    return _UNESCAPES.get(code, match[0])
