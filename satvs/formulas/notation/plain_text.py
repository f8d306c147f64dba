"""Text formatting for terminals: ASCII transliteration, control characters and large integers."""

import re
from decimal import Decimal

_ASCII_SPELLINGS = {
    "∧": "&",
    "∨": "|",
    "¬": "~",
    "⊤": "true",
    "⊥": "false",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "Ø": "{}",
    "∞": "inf",
    "…": "...",
    "×": "x",
    "→": "->",
    "≈": "~",
}
# Names that contain a symbol are quoted, so matching string literals first leaves them unchanged.
# Ø is also a letter, and is a symbol only outside a word.
_SYMBOL_REGEX = re.compile(
    rf'"(?:\\.|[^"\\\n])*"|(?<!\w)Ø(?!\w)|[{"".join(_ASCII_SPELLINGS).replace("Ø", "")}]'
)
_CONTROL_REGEX = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def transliterate_symbols(text: str) -> str:
    """Replace the logic symbols in `text` by ASCII spellings that the parser accepts."""
    return _SYMBOL_REGEX.sub(lambda match: _ASCII_SPELLINGS.get(match[0], match[0]), text)


def escape_control_characters(text: str) -> str:
    """Replace the control characters in `text`, except line feeds, by `\\uXXXX` escapes."""
    return _CONTROL_REGEX.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def format_member_counts(*counts: int) -> list[str]:
    """Format `counts` exactly: as powers of two if all are 0 or such, and one exceeds 2⁶⁴.

    >>> format_member_counts(0, 2**91), format_member_counts(6, 1024)
    (['0', '2^91'], ['6', '1,024'])
    """
    if max(counts) > 2**64 and all(count.bit_count() <= 1 for count in counts):
        return [f"2^{count.bit_length() - 1}" if count > 1 else str(count) for count in counts]
    return list(map(format_integer, counts))


def format_integer(value: int, grouped: bool = True) -> str:
    """Format `value` in full, with commas if `grouped`. `str` rejects over 4,300 digits."""
    return format(Decimal(value), ",f" if grouped else "f")
