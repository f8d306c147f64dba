"""Parsing of dates and timestamps to the canonical text of `Temporal`.

A *date format* is a `strptime` pattern. Unless it has a directive for the hour, any common
spelling of the time of day may follow the date. ISO 8601 is valid under every format.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import pairwise

import numpy as np

from satvs.deadline import check_deadline
from satvs.errors import InputError
from satvs.messages import Option
from satvs.model.attributes import ColumnSource
from satvs.model.dataset import CodeArray
from satvs.tables.table import MISSING_TEXTS, Column, Table

_ISO_FORMAT = "%Y-%m-%d"
_ISO_LINES = re.compile(
    r"(?:(?!0000)\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?+Z?+)?+\n)*+", re.ASCII
)
_TRAILING_ZEROS = re.compile(r"(\.\d*?)0+\n")
_DATE_FIELDS = re.compile(
    r"(\d{1,4}|[a-z]{3,9})([-/. ]|\. )(\d{1,2}|[a-z]{3,9})([-/. ]|[.,] )(\d{1,4})",
    re.ASCII | re.IGNORECASE,
)
TIME_SUFFIX = re.compile(
    r"(?:T|,? )(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d{1,9}))?)?(?: ?(?P<half>[ap])m)?"
    r"(?: ?(?:Z|UTC|GMT"
    r"|(?P<sign>[+-])(?P<offset_hours>[01]\d)(?::?(?P<offset_minutes>[0-5]\d))?))?$",
    re.ASCII | re.IGNORECASE,
)
_UTC_OFFSET = re.compile(r":\d\d[\d.,]*+(?: ?[APap][Mm])? ?[-+ZUG]")
_HOUR_DIRECTIVE = re.compile("%[HIXcT]")
_CACHE_SIZE = 1 << 16
_MICROSECOND_TEXT_LENGTH = len("2024-02-29T13:45:00.123456")


@lru_cache(_CACHE_SIZE)
def _parse_with_format(text: str, date_format: str) -> datetime | None:
    try:
        moment = datetime.strptime(text, date_format)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except ValueError, OverflowError, re.PatternError:
        return None


def has_hour_directive(date_format: str) -> bool:
    """Return whether `date_format` includes the time of day."""
    return bool(_HOUR_DIRECTIVE.search(date_format))


def _split_time(text: str) -> tuple[str, re.Match[str] | None]:
    """Split `text` into its date and the match of its time of day."""
    match = TIME_SUFFIX.search(text) if ":" in text else None
    return (text, None) if match is None else (text[: match.start()], match)


def _iter_candidate_formats(date_text: str) -> Iterator[str]:
    """Yield the formats in common use that have the shape of `date_text`."""
    match = _DATE_FIELDS.fullmatch(date_text)
    if match is None:
        return
    first, separator, second, last_separator, third = match.groups()
    year = "Y" if len(third) == 4 else "y"
    if first.isalpha():
        orders = [f"bd{year}", f"Bd{year}"]
    elif second.isalpha():
        orders = ["Ybd", "YBd"] if len(first) == 4 else [f"db{year}", f"dB{year}"]
    elif separator != last_separator or separator == " ":
        return
    elif len(first) == 4:
        orders = ["Ymd"]
    elif year == "Y" or separator == "/":
        orders = [f"dm{year}", f"md{year}"]
    elif len(first + second + third) == 6:  # `1.2.10` is more likely a version.
        orders = ["dmy", "mdy", "ymd"] if separator == "-" else ["dmy", "mdy"]
    else:
        return
    for a, b, c in map(tuple, orders):
        yield f"%{a}{separator}%{b}{last_separator}%{c}"


@lru_cache(_CACHE_SIZE)
def _find_formats(date_text: str) -> tuple[str, ...]:
    """Return the formats under which `date_text` is a valid date."""
    return tuple(f for f in _iter_candidate_formats(date_text) if _parse_with_format(date_text, f))


def is_date(text: str) -> bool:
    """Return whether `text` is a date or timestamp under some format."""
    return len(text) < 60 and bool(_find_formats(_split_time(text)[0]))


def parse_date(text: str, date_format: str | None = None) -> str | None:
    """Return the canonical text of `text`, or None if it is neither ISO 8601 nor in `date_format`.

    >>> parse_date("29/02/2024 1:45 PM", "%d/%m/%Y"), parse_date("2024-03-01T01:00+01:00")
    ('2024-02-29T13:45:00', '2024-03-01')
    """
    if date_format and has_hour_directive(date_format):
        moment = _parse_with_format(text, date_format)
        return parse_date(text if moment is None else moment.isoformat())
    date_text, time = _split_time(text)
    moment = _parse_with_format(date_text, date_format) if date_format else None
    moment = moment or _parse_with_format(date_text, _ISO_FORMAT)
    if moment is None:
        return None
    fraction = ""
    if time is not None:
        hour = int(time["hour"])
        if time["half"]:
            if hour > 12 and time["half"] in "aA":
                return None
            hour = hour % 12 + 12 * (time["half"] in "pP")
        offset = 60 * int(time["offset_hours"] or 0) + int(time["offset_minutes"] or 0)
        minutes = 60 * hour + int(time["minute"]) + (offset if time["sign"] == "-" else -offset)
        try:
            moment += timedelta(seconds=60 * minutes + int(time["second"] or 0))
        except OverflowError:
            return None
        fraction = f".{time['fraction'] or ''}".rstrip("0").rstrip(".")
    return (moment.isoformat() + fraction).removesuffix("T00:00:00")


def _normalize_iso_dates(texts: Sequence[str]) -> list[str] | None:
    """Apply `parse_date` in bulk. Return None unless all `texts` are valid ISO 8601 in UTC."""
    lines = "\n".join([*texts, ""])
    if not _ISO_LINES.fullmatch(lines):
        return None
    lines = lines.replace(" ", "T").replace("Z", "")
    if "." in lines:
        lines = _TRAILING_ZEROS.sub("\\1\n", lines).replace(".\n", "\n")
    dates = lines.replace("T00:00:00\n", "\n").split()
    try:
        np.array(dates, "datetime64[us]")
    except ValueError:
        return None
    return dates


def find_non_dates(texts: Sequence[str]) -> list[str]:
    """Return the `texts` that are not dates. It may miss an ISO 8601 day that does not exist."""
    if _ISO_LINES.fullmatch("\n".join([*texts, ""])):
        return []
    return [text for text in texts if not is_date(text)]


def _detect_date_format(table: Table, column: Column) -> str | None:
    """Return the only format of the dates in `column`, or None if their texts sort as ISO 8601.

    Raise `InputError` if no format fits all dates, or if several fit and disagree.
    """
    examples = {_split_time(text)[0]: text for text in column.values}
    formats: list[str] = []
    deciding_text = ""
    for date_text, text in examples.items():
        check_deadline()
        valid_formats = _find_formats(date_text)
        if valid_formats in ((), (_ISO_FORMAT,)):
            continue
        common_formats = [f for f in formats or valid_formats if f in valid_formats]
        if not common_formats:
            raise InputError(
                f"{table.describe_location(column, text)}: {column.name!r} has dates in two "
                f"formats ({deciding_text} and {text}); write them all as in 2024-02-29"
            )
        if common_formats != formats:
            formats, deciding_text = common_formats, text
    for text in examples.values() if len(formats) > 1 else ():
        if len(readings := list(dict.fromkeys(parse_date(text, f) for f in formats))) > 1:
            raise InputError(
                t"{table.describe_location(column, text)}: the order of day and month in "
                t"{column.name!r} is unclear: {text} is {readings[0]} or {readings[1]}; write the "
                t'dates in that form, declare {{ date = "{formats[0]}" }} or {{ date = '
                t'"{formats[1]}" }} in a schema, or give {Option("nominal", column.name)}'
            )
    if formats and "%y" in formats[0]:
        _check_century(table, column, examples, formats[0])
    return formats[0] if formats else _ISO_FORMAT


def _check_century(
    table: Table, column: Column, examples: dict[str, str], date_format: str
) -> None:
    """Raise `InputError` if the two-digit years of `column` seem to run across 68 and 69.

    `%y` reads them as 1969 to 2068. That is kept if no other century gives a shorter span.
    `examples` maps each date without its time to a cell.
    """
    moments = {text: _parse_with_format(date, date_format) for date, text in examples.items()}
    texts_by_year = {moment.year: text for text, moment in moments.items() if moment}
    years = sorted(texts_by_year)
    if any(later - earlier > years[0] + 100 - years[-1] for earlier, later in pairwise(years)):
        text = texts_by_year[years[-1]]
        raise InputError(
            f"{table.describe_location(column, text)}: the century in {column.name!r} is unclear: "
            f"{text} is in {years[-1] - 100} or {years[-1]}; write four-digit years, or declare "
            f'{{ date = "{date_format}" }} in a schema for 1969 to 2068'
        )


def _describe_dates(column: Column, date_format: str | None) -> ColumnSource:
    """Return how `column`, whose dates have `date_format`, spells them."""
    lines = "\n".join(column.values)
    has_times = ":" in lines or has_hour_directive(date_format or "")
    # Each ISO 8601 date has two hyphens, so the search is skipped for most columns.
    may_have_offsets = any(c in lines for c in "+ZUG") or lines.count("-") != 2 * len(column.values)
    has_utc_offsets = has_times and may_have_offsets and bool(_UTC_OFFSET.search(lines))
    return ColumnSource(
        date_format=date_format, has_times=has_times, has_utc_offsets=has_utc_offsets
    )


def parse_dates(
    table: Table, column: Column, date_format: str | None
) -> tuple[list[str], ColumnSource]:
    """Return `column.texts` as canonical text, and how `column` spells its dates.

    A missing value is the empty string. Without a `date_format`, it is detected from `column`.
    """
    values = column.values
    dates = _normalize_iso_dates(values)
    if dates is None:
        date_format, dates = date_format or _detect_date_format(table, column), []
        for text in values:
            check_deadline()
            if (date := parse_date(text, date_format)) is None:
                expected = f"in the format {date_format}" if date_format else "such as 2024-02-29"
                raise InputError(
                    t"{table.describe_location(column, text)}: {text!r} in {column.name!r} is not "
                    t"a date {expected}; {Option('na', text)} reads it as missing"
                )
            dates.append(date)
    if len(values) < len(column.texts):
        remaining_dates = iter(dates)
        dates = ["" if text in MISSING_TEXTS else next(remaining_dates) for text in column.texts]
    return dates, _describe_dates(column, date_format)


def rank_dates(dates: Sequence[str]) -> tuple[tuple[str, ...], CodeArray]:
    """Return the distinct canonical `dates`, ascending, and the dense rank of each."""
    has_nanoseconds = max(map(len, dates), default=0) > _MICROSECOND_TEXT_LENGTH
    keys = np.array(dates, "S") if has_nanoseconds else np.array(dates, "M8[us]").view(np.int64)
    distinct_keys, ranks = np.unique(keys, return_inverse=True)
    values = np.empty(len(distinct_keys), object)
    values[ranks] = dates
    return tuple(values.tolist()), ranks
