"""Ordered attributes whose values are dates or timestamps.

A value is *canonical* ISO 8601 text, whose lexicographic order is chronological: `2024-02-29` for
that day's midnight, otherwise `2024-02-29T13:45:00` with any fraction of a second. Its number is
the count of seconds since 1970.
"""

import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import override

from satvs.model.attributes.base import PythonValue
from satvs.model.attributes.numeric import EXACT_CONTEXT, NumberAttribute, Numeric, RealLine

_EPOCH = datetime(1970, 1, 1)
_SECOND = timedelta(seconds=1)
_DAY_SECONDS = 86_400
_THRESHOLD_UNIT_SECONDS = (_DAY_SECONDS, 3_600, 60, 1)
# The Gregorian calendar repeats every 400 years.
_CYCLE_SECONDS = 146_097 * _DAY_SECONDS
_ISO_TIMESTAMP = re.compile(
    r"(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?)((?<=:\d\d:\d\d)\.\d{1,30})?", re.ASCII
)


def parse_timestamp(text: str) -> Decimal:
    """Convert ISO 8601 `text` without a UTC offset to seconds since 1970, or raise `ValueError`.

    >>> parse_timestamp("1970-01-02T00:00:01.5")
    Decimal('86401.5')
    """
    match = _ISO_TIMESTAMP.fullmatch(text)
    if match is None:
        raise ValueError(f"expected a date such as 2024-02-29, got {text!r}")
    seconds = (datetime.fromisoformat(match[1]) - _EPOCH) // _SECOND
    return EXACT_CONTEXT.add(seconds, Decimal(match[2] or 0))


def is_timestamp(text: str) -> bool:
    """Return whether `parse_timestamp` accepts `text`."""
    try:
        parse_timestamp(text)
    except ValueError:
        return False
    return True


def format_timestamp(seconds: Decimal) -> str:
    """Convert `seconds` since 1970 to canonical text. The years 0 to 10000 are supported."""
    whole_seconds = math.floor(seconds)
    cycle_count, offset = divmod(whole_seconds, _CYCLE_SECONDS)
    moment = _EPOCH + offset * _SECOND
    text = f"{moment.year + 400 * cycle_count:04}{moment.isoformat()[4:]}"
    if fraction := EXACT_CONTEXT.subtract(seconds, whole_seconds):
        return text + format(fraction, "f")[1:].rstrip("0")
    return text.removesuffix("T00:00:00")


@dataclass(frozen=True)
class _TimeAttribute(NumberAttribute):
    is_numeric = False
    is_temporal = True
    unit = _DAY_SECONDS

    @override
    @staticmethod
    def parse_number(text: str) -> Decimal:
        # Representatives of the unbounded intervals may lie just outside the years 1 to 9999.
        if text.startswith(("0000-", "10000-")):
            year, _, remainder = text.partition("-")
            return parse_timestamp(f"2000-{remainder}") + (int(year) - 2000) // 400 * _CYCLE_SECONDS
        return parse_timestamp(text)

    @override
    @staticmethod
    def format_number(number: Decimal) -> str:
        return format_timestamp(number)

    @override
    def get_python_value(self, code: int) -> PythonValue:
        return self.get_value(code)


@dataclass(frozen=True)
class Temporal(_TimeAttribute, Numeric):
    """Dates or timestamps. `values` are those of the table; each code extends to the thresholds."""

    stored_kind = "date"

    @override
    def _select_threshold(self, low: Decimal, high: Decimal) -> Decimal:
        """Return the midpoint, rounded to the coarsest unit of time that separates the two."""
        for unit in _THRESHOLD_UNIT_SECONDS:
            rounded_down = math.floor(EXACT_CONTEXT.add(low, high)) // (2 * unit) * unit
            for threshold in (rounded_down, rounded_down + unit):
                if low <= threshold < high:
                    return Decimal(threshold)
        return super()._select_threshold(low, high)


@dataclass(frozen=True)
class TimeLine(_TimeAttribute, RealLine):
    """All instants, partitioned at the dates and timestamps that occur in formulas."""
