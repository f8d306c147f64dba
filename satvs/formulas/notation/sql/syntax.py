"""Quoting and operators that are valid in SQLite, DuckDB, PostgreSQL and MySQL."""

import re
from collections.abc import Iterable

from satvs.errors import InputError
from satvs.formulas.notation.base import Notation

# SQLite parses a chain of one operator as a left-deep tree, and limits its depth to 1,000.
_MAX_CHAIN_LENGTH = 100
_LARGE_FRACTION = re.compile(r"(-?)(\d{16,19})\.(\d+)")


CONNECTIVES = Notation(lambda *_: "", " AND ", " OR ", "1 = 1", "1 = 0", _MAX_CHAIN_LENGTH)
"""The part of the notation that the portable and plain forms share: all but the conditions."""


def quote_literal(text: str) -> str:
    r"""Return a string expression for `text`, whether or not a backslash is an escape character.

    >>> print(quote_literal("it's"), quote_literal("a\\"))
    'it''s' REPLACE('a\\', '\\', SUBSTR('\\', 1, 1))
    """
    _reject_nul(text)
    literal = "'" + text.replace("'", "''").replace("\\", "\\\\") + "'"
    # MySQL reads a pair as one backslash. The others read two, which REPLACE reduces to one.
    return rf"REPLACE({literal}, '\\', SUBSTR('\\', 1, 1))" if "\\" in text else literal


def quote_identifier(name: str, quote: str = '"') -> str:
    _reject_nul(name)
    return quote + name.replace(quote, 2 * quote) + quote


def format_membership(operand: str, items: Iterable[str], is_negated: bool = False) -> list[str]:
    """Return a list with the test that `operand` is one of the SQL `items`; [] without items."""
    match list(dict.fromkeys(items)):
        case []:
            return []
        case [item]:
            return [f"{operand} {'<>' if is_negated else '='} {item}"]
        case distinct_items:
            return [f"{operand} {'NOT IN' if is_negated else 'IN'} ({', '.join(distinct_items)})"]


def format_number_comparison(operand: str, operator: str, bound: str) -> str:
    """Compare `operand` with the decimal literal `bound`, exactly also for 64-bit integers."""
    # SQLite reads a literal with a fraction as a float, but subtracts integers exactly.
    if match := _LARGE_FRACTION.fullmatch(bound):
        sign, integer, fraction = match.groups()
        return f"{operand} {'+' if sign else '-'} {integer} {operator} {sign}0.{fraction}"
    return f"{operand} {operator} {bound}"


def join_memberships(tests: list[str], is_negated: bool) -> str:
    """Return the disjunction of `tests` or, if they are negated, their conjunction."""
    return (CONNECTIVES.format_conjunction if is_negated else CONNECTIVES.format_disjunction)(tests)


def list_storable_texts(texts: Iterable[str]) -> list[str]:
    """Return `texts` without those that contain NUL, which PostgreSQL cannot store."""
    return [text for text in texts if "\0" not in text]


def _reject_nul(text: str) -> None:
    if "\0" in text:
        raise InputError(f"SQL cannot contain a NUL character, got {text!r}")
