"""Normalization of cell contents to text."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from datetime import datetime, time
from decimal import Decimal

import numpy as np

# Zero-width space, word joiner, byte order mark, soft hyphen and the direction marks.
_INVISIBLE_CHARACTER = re.compile("[\u200b\u2060\ufeff\u00ad\u200e\u200f]")
_FORMULA_PREFIX = re.compile(r"'*[=+\-@]")
# An amount such as `-$1,200.50`, `-1 200,50 €` or `-5%` has no letter, so no reference or call.
_SIGN_OR_SIGNED_NUMBER = re.compile(
    r"[+-]+|[+-](?:[$€£¥₹] ?)?[.,]?[0-9][0-9.,'’ \u00a0\u202f]*+(?:[eE][+-]?[0-9]+|[$€£¥₹%])?"
)


def clean_text(text: str) -> str:
    """Apply NFC, collapse whitespace, and remove invisible characters and a formula escape."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE_CHARACTER.sub("", text))
        # JSON can contain a lone surrogate, which UTF-8 cannot encode.
        text = text.encode(errors="backslashreplace").decode()
    return unescape_formula(" ".join(text.replace("\0", " ").split()))


def unescape_formula(text: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from evaluating `text`."""
    return text[1:] if text.startswith("'") and is_spreadsheet_formula(text) else text


def clean_texts(texts: Sequence[str]) -> Sequence[str]:
    """Apply `clean_text` to `texts`, unless all are printable ASCII with single inner spaces."""
    joined = " ".join(["", *filter(None, texts), ""])
    is_clean = (
        joined.isascii() and joined.isprintable() and "  " not in joined and " '" not in joined
    )
    return texts if is_clean else list(map(clean_text, texts))


def is_spreadsheet_formula(text: str) -> bool:
    """Return whether a spreadsheet would evaluate `text` without its leading apostrophes."""
    return bool(_FORMULA_PREFIX.match(text)) and not _SIGN_OR_SIGNED_NUMBER.fullmatch(text)


def format_value(value: object) -> str:
    """Format a Python `value` as cell text: None and NaN as the empty string, `3.0` as `3`."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    if value is None or _is_pandas_null(value):
        return ""
    if isinstance(value, np.datetime64):
        return (
            ""
            if np.isnat(value)
            else str(np.datetime_as_string(value, unit="auto" if value.dtype > "M8[D]" else "D"))
        )
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime) and value.time() == time() and not value.utcoffset():
        return str(value.date())
    return str(Decimal(value) if type(value) is int else value)


def format_numbers(numbers: np.ndarray) -> list[str]:
    """Apply `format_value` to a vector of integers or floats, in bulk."""
    if numbers.dtype.kind != "f":
        return list(map(repr, numbers.tolist()))
    # `tolist` would widen the float32 0.1 to 0.10000000149011612.
    texts = map(repr, numbers.tolist()) if numbers.dtype == np.float64 else map(str, numbers)
    return ["" if text == "nan" else text.removesuffix(".0") for text in texts]


def _is_pandas_null(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)
