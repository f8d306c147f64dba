"""The intermediate representation of a condition on raw cells, for SQL and Python source."""

from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from satvs.bitset import iter_runs, iter_set_bits
from satvs.formulas.notation.base import Notation
from satvs.model.attributes import Attribute
from satvs.tables.value_spellings import BLANK, TextSet, ValueSpellings

type Comparisons = tuple[tuple[str, str], ...]
"""A conjunction of (operator, bound) pairs, such as `(">", "2.45")`. The empty one is true."""

_MAX_FLOAT_DIGITS = 15
_MAX_FLOAT_EXPONENT = 300


class MembershipPredicate(NamedTuple):
    """True if a cell's value is in `codes` or, if `is_negated`, is not."""

    spellings: ValueSpellings
    codes: frozenset[int]
    """Value codes, and `BLANK`."""
    is_negated: bool

    @property
    def texts(self) -> TextSet:
        return self.spellings.select_texts(self.codes)

    @property
    def accepts_blank(self) -> bool:
        return (BLANK in self.codes) != self.is_negated


class RangePredicate(NamedTuple):
    """True if a cell is a number or date in one of `intervals`, or is in `accepted_texts`."""

    intervals: tuple[Comparisons, ...]
    accepted_texts: TextSet
    rejected_texts: TextSet
    """With `accepted_texts`, the blanks and aliases, which must not be parsed."""
    accepts_blank: bool

    @property
    def bounds(self) -> list[str]:
        return [bound for interval in self.intervals for _, bound in interval]

    def format_intervals(
        self, notation: Notation, format_comparison: Callable[[str, str], str]
    ) -> str:
        """Join the results of `format_comparison(operator, bound)`."""
        return notation.format_disjunction(
            [
                notation.format_conjunction([format_comparison(*pair) for pair in interval])
                for interval in self.intervals
            ]
        )


def build_value_predicate(attribute: Attribute, mask: int) -> MembershipPredicate | RangePredicate:
    """Translate `mask` to raw cells. A blank fails unless `attribute` has a value code for it."""
    spellings = _get_spellings(attribute)
    blank_mask = attribute.missing_mask or (attribute.unseen_mask if attribute.is_undeclared else 0)
    accepts_blank = bool(mask & blank_mask)

    def collect_codes(is_accepted: bool) -> frozenset[int]:
        codes = iter_set_bits((mask if is_accepted else ~mask) & attribute.known_values_mask)
        return frozenset([*codes, BLANK] if accepts_blank == is_accepted else codes)

    if attribute.is_numeric or attribute.is_temporal:
        listed_codes = set(spellings.exact_codes.values())
        accepted = {c for c in listed_codes if (accepts_blank if c == BLANK else mask >> c & 1)}
        texts = spellings.select_texts(accepted), spellings.select_texts(listed_codes - accepted)
        return RangePredicate(list_intervals(attribute, mask), *texts, accepts_blank)
    is_negated = bool(mask & attribute.unseen_mask)
    return MembershipPredicate(spellings, collect_codes(not is_negated), is_negated)


def list_intervals(attribute: Attribute, mask: int) -> tuple[Comparisons, ...]:
    """Return the intervals of the known values in `mask`. Requires `attribute.is_ordered`."""
    runs = iter_runs(mask & attribute.known_values_mask)
    return tuple(_make_comparisons(attribute, *run) for run in runs)


def exceeds_float_precision(number_text: str) -> bool:
    """Return whether a 64-bit float may round the decimal literal `number_text`."""
    number = Decimal(number_text)
    digit_count = len(number.as_tuple().digits)
    return digit_count > _MAX_FLOAT_DIGITS or abs(number.adjusted()) > _MAX_FLOAT_EXPONENT


@lru_cache(64)
def _get_spellings(attribute: Attribute) -> ValueSpellings:
    return ValueSpellings(attribute)


def _make_comparisons(attribute: Attribute, low_code: int, high_code: int) -> Comparisons:
    low, high = attribute.get_range(low_code, high_code)
    if attribute.is_integer_range and low_code == high_code:
        low = high = low or high  # The first and the last integer print as equalities too.
    if low and low == high:
        return (("=", low.value),)
    return tuple(
        (operator if bound.strict else operator + "=", bound.value)
        for operator, bound in ((">", low), ("<", high))
        if bound
    )
