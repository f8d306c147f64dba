"""Date comparisons in portable SQL, which has only string functions and arithmetic."""

import math
import re
from collections.abc import Sequence

from satvs.errors import InputError
from satvs.formulas.notation.row_predicate import RangePredicate
from satvs.formulas.notation.sql.syntax import CONNECTIVES
from satvs.messages import Option
from satvs.model.attributes import Attribute, Temporal

_DIGITS = "0123456789"
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SEPARATED_FORMAT = re.compile(
    r"%([YymbBd])[-/., ]+%([YymbBd])[-/., ]+%([YymbBd])"
    r"(?:(?:T|,? )%[HI]:%M(?::%S(?:\.%f)?)?(?: ?%p)?(?: ?%z|Z)?)?"
)
_COMPACT_FORMAT = "%Y%m%d"
_LAST_INSTANT_TEMPLATE = "0000-00-00 00:00:00.000000000"
# The days from 1 March of the year 0, as day 1, to 1 January 1970.
_EPOCH_DAY = 719_469
# As in strptime, the two-digit years from 69 belong to the 20th century.
_CENTURY_PIVOT = 69

type _Step = dict[str, str]
"""The columns that one nested SELECT adds, by name."""


def format_date_test(attribute: Attribute, cell: str, predicate: RangePredicate) -> str:
    """Return the test of `predicate.intervals` on the SQL text expression `cell`."""
    source = attribute.source
    if not predicate.bounds or not (source.date_format or source.has_utc_offsets):
        text = f"REPLACE({cell}, 'T', ' ')"
        return predicate.format_intervals(CONNECTIVES, lambda *pair: _compare_iso(text, *pair))
    # DuckDB resolves a name to an alias of the same SELECT before a column of the outer query.
    alias = "raw_cell" if attribute.column_name.casefold() == "cell" else "cell"
    query = f"SELECT {cell} AS {alias}"
    steps = [{"cell_text": f"LOWER({_separate_compact_date(alias, source.date_format)})"}]
    steps += [*_list_scanning_steps(), *_list_conversion_steps(_get_field_order(attribute))]
    for number, step in enumerate(steps, 1):
        columns = ", ".join(f"{expression} AS {name}" for name, expression in step.items())
        query = f"SELECT *, {columns} FROM ({query}) AS step{number}"
    test = predicate.format_intervals(CONNECTIVES, _compare_seconds)
    return f"(SELECT {test} FROM ({query}) AS parsed)"


def _compare_iso(text: str, operator: str, bound: str) -> str:
    """Compare ISO 8601 as text, with the first or the last spelling of `bound` in sort order."""
    bound = bound.replace("T", " ")
    first = bound.removesuffix(":00")
    last = bound + _LAST_INSTANT_TEMPLATE[len(bound) :]
    if operator == "=":
        return f"{text} BETWEEN '{first}' AND '{last}'"
    return f"{text} {operator} '{last if operator in ('>', '<=') else first}'"


def _compare_seconds(operator: str, bound: str) -> str:
    # The fraction is added last, because a float cannot hold a date and its nanoseconds.
    seconds = Temporal.parse_number(bound)
    whole_seconds = math.floor(seconds)
    difference = f"unix_time - ({whole_seconds} /* {bound} */) + fraction"
    return f"{difference} {operator} {seconds - whole_seconds:f}"


def _separate_compact_date(cell: str, date_format: str | None) -> str:
    if date_format != _COMPACT_FORMAT:
        return cell
    date = " || '-' || ".join(f"SUBSTR({cell}, {span})" for span in ("1, 4", "5, 2", "7"))
    return f"CASE WHEN {cell} LIKE '____-%' THEN {cell} ELSE {date} END"


def _get_field_order(attribute: Attribute) -> Sequence[str]:
    """Return the `strptime` directives of the three fields of a date."""
    date_format = attribute.source.date_format
    if date_format in (None, _COMPACT_FORMAT):
        return "Ymd"
    match = _SEPARATED_FORMAT.fullmatch(str(date_format))
    # A cell of that shape could not be told from ISO 8601, which a typed column prints.
    if match is None or match[0].startswith("%Y-%d"):
        raise InputError(
            t"portable SQL cannot parse the date format {date_format} of {attribute.name!r}; "
            t"store it in a date column and use {Option('dialect')}"
        )
    return match.groups()


def _list_scanning_steps() -> list[_Step]:
    """Split `cell_text` into three date fields, the clock fields and the remainder `rest7`."""
    tokens = [
        ("field1", "", _DIGITS + _LETTERS),
        ("field2", "-/., ", _DIGITS + _LETTERS),
        ("field3", "-/., ", _DIGITS),
        ("hours", "t, ", _DIGITS),
        ("minutes", ":", _DIGITS),
        ("seconds", ":", _DIGITS),
        ("decimals", ".,", _DIGITS),
    ]
    steps = []
    for index, (name, separators, characters) in enumerate(tokens):
        start = f"LTRIM(rest{index}, '{separators}')" if index else "cell_text"
        rest = f"LTRIM({start}, '{characters}')"
        steps.append({name: f"REPLACE({start}, {rest}, '')", f"rest{index + 1}": rest})
    return steps


def _list_conversion_steps(order: Sequence[str]) -> list[_Step]:
    """Convert the scanned fields to `unix_time` and `fraction`. No cast can fail on a blank."""
    fields = {"m" if d in "bB" else d.lower(): f"field{n}" for n, d in enumerate(order, 1)}
    year, month, day = (_cast_digits(fields[directive]) for directive in "ymd")
    if "y" in order:
        year = f"{year} + CASE WHEN {year} < {_CENTURY_PIVOT} THEN 2000 ELSE 1900 END"
    if "m" not in order:
        cases = " ".join(f"WHEN '{name}' THEN {number}" for number, name in enumerate(_MONTHS, 1))
        month = f"CASE SUBSTR({fields['m']}, 1, 3) {cases} END"
    date = {"y": year, "m": month, "d": day}
    if "".join(order) != "Ymd":
        is_iso = f"cell_text LIKE '____-__-__%' AND LTRIM(field1, '{_DIGITS}') = ''"
        date = {
            name: f"CASE WHEN {is_iso} THEN {_cast_digits(f'field{number}')} ELSE {expression} END"
            for number, (name, expression) in enumerate(date.items(), 1)
        }
    hour = _cast_digits("hours")
    clock = {
        "h": f"CASE WHEN rest7 LIKE '%pm%' THEN {hour} % 12 + 12 "
        f"WHEN rest7 LIKE '%am%' THEN {hour} % 12 ELSE {hour} END",
        "utc_offset": f"REPLACE(LTRIM(rest7, ' {_LETTERS}'), ':', '')",
    }
    offset_hours, offset_minutes = (_cast_digits(f"SUBSTR(utc_offset, {n}, 2)") for n in (2, 4))
    # The year starts in March, so that a leap day is its last.
    calendar = {
        "march_year": "CASE WHEN m < 3 THEN y - 1 ELSE y END",
        "month_fifths": "153 * ((m + 9) % 12) + 2",
        "offset_minutes": f"CASE WHEN utc_offset LIKE '-%' THEN -1 ELSE 1 END "
        f"* ({offset_hours} * 60 + {offset_minutes})",
    }
    by_4, by_100, by_400 = (_divide_integer("march_year", n) for n in (4, 100, 400))
    days = (
        f"365 * march_year + {by_4} - {by_100} + {by_400} + {_divide_integer('month_fifths', 5)} "
        f"+ d - {_EPOCH_DAY}"
    )
    minutes = f"({days}) * 1440 + h * 60 + {_cast_digits('minutes')} - offset_minutes"
    result = {
        "unix_time": f"({minutes}) * 60 + {_cast_digits('seconds')}",
        "fraction": "CAST('0.' || decimals || '0' AS DOUBLE PRECISION)",
    }
    return [date | clock, calendar, result]


def _cast_digits(text: str) -> str:
    """Return `text` as an integer: 0 if it is empty, NULL if it is not digits."""
    return f"CAST(CASE WHEN LTRIM({text}, '{_DIGITS}') = '' THEN '0' || {text} END AS BIGINT)"


def _divide_integer(dividend: str, divisor: int) -> str:
    # In DuckDB, / does not truncate.
    return f"({dividend} - {dividend} % {divisor}) / {divisor}"
