"""Case-insensitive and approximate matching of column names, values and Boolean words."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping

lazy from rapidfuzz.distance import OSA

from satvs.errors import InputError
from satvs.messages import MessageText, format_list, format_suggestion
from satvs.model.attributes import Attribute
from satvs.model.boolean_words import LABEL_PAIRS
from satvs.tables.table import Column, Table

MAX_SUGGESTION_CANDIDATES = 1_000
"""The number of values that are searched for a "did you mean" suggestion."""

_SEPARATORS = re.compile(r"[\s_-]+")


def casefold_nfkc(text: str) -> str:
    """Return the NFKC case folding of `text`, which ignores letter case and character width."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def find_boolean_pair(texts: Iterable[str]) -> tuple[str, ...] | None:
    """Return the first (true, false) pair of `LABEL_PAIRS` that contains all `texts`, or None."""
    words = set(map(casefold_nfkc, texts))
    return next((pair for pair in LABEL_PAIRS if words.issubset(pair)), None) if words else None


def match_names(requested: Iterable[str], names: Collection[str]) -> dict[str, str]:
    """Map each of `requested` to the equal one of `names`, or else to the only similar one.

    Similar names differ only in letter case and separators. A name without a match is omitted.
    """
    requested, available = list(requested), set(names)
    matches = {name: name for name in requested if name in available}
    if len(matches) < len(requested):
        names_by_key: dict[str, list[str]] = {}
        for name in available.difference(matches):
            names_by_key.setdefault(_get_name_key(name), []).append(name)
        for name in requested:
            if name not in matches:
                candidates = names_by_key.pop(_get_name_key(name), [])
                if len(candidates) == 1:
                    matches[name] = candidates[0]
    return matches


def _get_name_key(name: str) -> str:
    return _SEPARATORS.sub("", casefold_nfkc(name))


def rename_added_columns[T](columns: Mapping[str, T], used_names: Iterable[str]) -> dict[str, T]:
    """Prefix each lower-case name in `columns` with `new` until none of `used_names` matches.

    >>> rename_added_columns({"score": 1, "rules": 2}, ["Score", "new score"])
    {'new new score': 1, 'rules': 2}
    """
    folded_names = set(map(str.casefold, used_names))
    renamed_columns = {}
    for name, column in columns.items():
        while name in folded_names:
            name = f"new {name}"
        renamed_columns[name] = column
    return renamed_columns


def make_missing_column_error(
    source: str, name: str, names: Collection[str], required_by: MessageText
) -> InputError:
    """Return the error for a column `name` not among `names`. `required_by` follows "which"."""
    return InputError(
        t"{source} has no column {name!r}, which {required_by}; it has "
        t"{format_list(filter(None, names))}{format_suggestion(name, names)}"
    )


def make_domain_error(table: Table, column: Column, text: str, attribute: Attribute) -> InputError:
    """Return the error for the cell `text`, which is outside the closed domain of `attribute`."""
    values = attribute.values
    if attribute.is_integer_range:
        domain = f"the integers from {values[0]} to {values[-1]}"
    else:
        domain = format_list(values) + format_suggestion(text, values[:MAX_SUGGESTION_CANDIDATES])
    location = table.describe_location(column, text)
    return InputError(f"{location}: {attribute.name!r} has no value {text!r}, only {domain}")


def is_one_edit_apart(first: str, second: str) -> bool:
    """Return whether one insertion, deletion, substitution or transposition makes them equal."""
    return OSA.distance(first, second, score_cutoff=1) == 1
