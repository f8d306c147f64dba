"""Ordered attributes whose values are numbers. All arithmetic is exact, in `Decimal`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, localcontext
from itertools import count, pairwise
from typing import Any, ClassVar, Self, override

from satvs.model.attributes.base import Bound, PythonValue
from satvs.model.attributes.ordered import Ordered

EXACT_CONTEXT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)

_MAX_MIDPOINT_DIGITS = 6


@dataclass(frozen=True)
class NumberAttribute(Ordered):
    """`values` denote numbers in ascending order."""

    is_numeric = True
    unit: ClassVar[int] = 1
    """Values that are invented to represent an interval are multiples of this, where possible."""

    @staticmethod
    def parse_number(text: str) -> Decimal:
        """Convert a value or a bound to its number."""
        return Decimal(text)

    @staticmethod
    def format_number(number: Decimal) -> str:
        """Invert `parse_number`."""
        return format_number(number)

    @classmethod
    def _compute_next_multiple(cls, number: Decimal) -> Decimal:
        """Return the least multiple of `unit` above `number`."""
        return Decimal((math.floor(number) // cls.unit + 1) * cls.unit)

    def get_number(self, code: int) -> Decimal:
        return self.parse_number(self.values[code])

    @override
    def get_python_value(self, code: int) -> PythonValue:
        """Return an int or a float, or the text of a number that neither represents exactly."""
        if code >= len(self.values):
            return self.get_value(code)
        number = self.get_number(code)
        if number == number.to_integral_value() and abs(number) < 2**63:
            return int(number)
        return float(number) if Decimal(repr(float(number))) == number else self.values[code]


@dataclass(frozen=True)
class IntegerRange(NumberAttribute):
    """A declared range. `values` are all of its integers."""

    stored_kind = "integers"
    is_integer_range = True

    @override
    def _domain_to_json(self) -> dict[str, Any]:
        return {"range": [int(self.values[0]), int(self.values[-1])]}


@dataclass(frozen=True)
class Numeric(NumberAttribute):
    """Real numbers. `values` are those of the table; each code extends to the thresholds."""

    _: KW_ONLY
    has_fixed_thresholds: bool = False
    """`values` are the thresholds themselves, and then a placeholder above the last one."""

    stored_kind = "numeric"
    is_continuous = True

    def compute_threshold(self, code: int) -> Decimal:
        """Return the number that separates `code` from `code + 1`. It belongs to `code`."""
        if self.has_fixed_thresholds:
            return self.get_number(code)
        return self._select_threshold(self.get_number(code), self.get_number(code + 1))

    def _select_threshold(self, low: Decimal, high: Decimal) -> Decimal:
        """Return the midpoint or, if that is long, the shortest number strictly between the two."""
        midpoint = _compute_midpoint(low, high)
        if len(midpoint.as_tuple().digits) <= _MAX_MIDPOINT_DIGITS:
            return midpoint
        if low < 0 < high:
            return Decimal(0)
        roundings = (Context(prec=digit_count).plus(midpoint) for digit_count in count(1))
        return next(number for number in roundings if low < number < high)

    def keep_thresholds(self, codes: Iterable[int]) -> Self:
        """Return the attribute with only the thresholds above the ascending `codes`."""
        return self.with_thresholds([self.compute_threshold(code) for code in codes])

    def with_thresholds(self, thresholds: Sequence[Decimal]) -> Self:
        """Return the attribute with one code for each interval of the ascending `thresholds`."""
        placeholder = self._compute_next_multiple(thresholds[-1]) if thresholds else Decimal(0)
        values = tuple(map(self.format_number, [*thresholds, placeholder]))
        return replace(self, values=values, has_fixed_thresholds=True)

    @override
    def _domain_to_json(self) -> dict[str, Any]:
        if self.has_fixed_thresholds:
            return {"thresholds": list(self.values[:-1])}
        return super()._domain_to_json()

    @override
    def _get_lower_bound(self, code: int) -> Bound:
        return Bound(self.format_number(self.compute_threshold(code - 1)), strict=True)

    @override
    def _get_upper_bound(self, code: int) -> Bound:
        return Bound(self.format_number(self.compute_threshold(code)))

    @override
    def _is_point(self, code: int) -> bool:
        return False


@dataclass(frozen=True)
class RealLine(NumberAttribute):
    """The real line, partitioned at the `points` that occur in formulas.

    Point `i` has code `2i + 1`. The even codes are the open intervals around the points, which
    distinguishes strict from non-strict bounds. `values` holds one representative per code.
    """

    _: KW_ONLY
    points: tuple[Decimal, ...] = ()

    is_continuous = True

    @classmethod
    def from_points(cls, name: str, numbers: Iterable[Decimal], has_missing: bool) -> Self:
        """Partition the line at `numbers`."""
        points = tuple(sorted(set(numbers)))
        samples = [Decimal(0)]
        if points:
            samples = [cls._compute_next_multiple(points[0].copy_negate()).copy_negate()]
            for low, high in pairwise(points):
                multiple = cls._compute_next_multiple(low)
                samples += [low, multiple if multiple < high else _compute_midpoint(low, high)]
            samples += [points[-1], cls._compute_next_multiple(points[-1])]
        values = tuple(map(cls.format_number, samples))
        return cls(name, values, has_missing=has_missing, points=points)

    @override
    def _get_lower_bound(self, code: int) -> Bound:
        is_strict = not self._is_point(code)
        return Bound(self.values[code - is_strict], is_strict)

    @override
    def _get_upper_bound(self, code: int) -> Bound:
        is_strict = not self._is_point(code)
        return Bound(self.values[code + is_strict], is_strict)

    @override
    def _is_point(self, code: int) -> bool:
        return code % 2 == 1


def _compute_midpoint(low: Decimal, high: Decimal) -> Decimal:
    total = EXACT_CONTEXT.add(low, high)
    return EXACT_CONTEXT.multiply(total, Decimal("0.5")).normalize(EXACT_CONTEXT)


def format_number(number: Decimal) -> str:
    """Format `number` exactly, without trailing zeros; in scientific notation beyond 1e±20.

    >>> format_number(Decimal("2.450")), format_number(Decimal("1e30"))
    ('2.45', '1e+30')
    """
    with localcontext(prec=MAX_PREC):
        normalized = number.normalize() if number else Decimal(0)
    return format(normalized, "f" if -20 <= normalized.adjusted() <= 20 else "e")
