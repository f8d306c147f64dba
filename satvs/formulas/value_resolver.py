"""Resolution of the values and bounds that formulas name for one attribute."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from satvs import limits
from satvs.bitset import make_mask
from satvs.formulas.lexical import (
    EMPTY_SET_SYMBOLS,
    MISSING_KEYWORD,
    format_name,
    format_value,
    is_number,
)
from satvs.formulas.syntax import IntervalNode, Lexeme, SetItem
from satvs.messages import Option, format_list, format_suggestion, log_warning
from satvs.model.attributes import (
    Attribute,
    NumberAttribute,
    Ordered,
    RealLine,
    TimeLine,
    is_timestamp,
)

_INFINITY_REGEX = re.compile(r"[-+]?(∞|inf)")
# In an open domain, shorter values are case-sensitive (`Aa` is not `AA`), as in a table.
_MIN_CASEFOLD_LENGTH = 3


class NumericInterval(NamedTuple):
    low: Decimal
    high: Decimal
    is_low_strict: bool = False
    is_high_strict: bool = False

    def find_indices(self, values: Sequence[str], key: Callable[[str], Decimal] = Decimal) -> range:
        """Return the indices of the ascending `values` that lie in the interval."""
        find_start = bisect_right if self.is_low_strict else bisect_left
        find_stop = bisect_left if self.is_high_strict else bisect_right
        return range(find_start(values, self.low, key=key), find_stop(values, self.high, key=key))


type ResolvedValues = range | int | NumericInterval | None
"""A range or a mask of value codes, an interval of numbers, or None for the missing value."""


def casefold_keys[T](mapping: Mapping[str, T]) -> dict[str, T]:
    """Return `mapping` with case-folded keys, omitting the keys that become ambiguous."""
    groups: dict[str, set[T]] = {}
    for key, value in mapping.items():
        groups.setdefault(key.casefold(), set()).add(value)
    return {key: values.pop() for key, values in groups.items() if len(values) == 1}


class ValueResolver:
    """Call `resolve_item` on all items first: they can extend the domain and shift value codes.

    If `is_exact`, formulas range over all instances: numbers are real, and any value can be
    missing. Otherwise they refer to a table, and a numeric bound is rounded to a table threshold.
    """

    def __init__(self, attribute: Attribute, is_exact: bool) -> None:
        self._attribute = attribute
        self._is_exact = is_exact
        self._added_codes: dict[str, int] = {}
        self._breakpoints: set[Decimal] = set()
        self._has_missing = attribute.has_missing

    def resolve_item(self, item: SetItem) -> ResolvedValues:
        attribute = self._attribute
        if isinstance(item, IntervalNode):
            return self._resolve_interval(item)
        if item.is_keyword(*EMPTY_SET_SYMBOLS):
            return 0
        if item.is_keyword(MISSING_KEYWORD) and (
            attribute.has_missing or MISSING_KEYWORD not in self._symbols
        ):
            self._has_missing |= self._is_exact
            if not self._has_missing:
                log_warning(f"no value of {self._name} is missing in the table")
            return None
        if not isinstance(attribute, NumberAttribute):
            return self._resolve_symbol(item)
        interval = self._parse_interval(IntervalNode(item, item))
        if attribute.is_integer_range and not interval.find_indices(attribute.values):
            raise item.make_error(
                f"{self._name} must be an integer from {attribute.values[0]} to "
                f"{attribute.values[-1]}, got {item.text}"
            )
        return interval

    @cached_property
    def extended_attribute(self) -> Attribute:
        """The attribute, with value codes for all resolved items."""
        attribute = self._attribute
        is_real = self._is_exact and attribute.is_continuous
        if is_real and (self._breakpoints or not attribute.values):
            kind = TimeLine if attribute.is_temporal else RealLine
            line = kind.from_points(attribute.name, self._breakpoints, self._has_missing)
            return replace(line, source=attribute.source)
        if not self._added_codes and self._has_missing == attribute.has_missing:
            return attribute
        if self._added_codes and not attribute.is_undeclared:
            hint = format_suggestion(next(iter(self._added_codes)), attribute.values)
            added_values = format_list(map(repr, self._added_codes))
            log_warning(f"{self._name} has not been seen with the value {added_values}{hint}")
        values = (*attribute.values, *self._added_codes)
        return replace(attribute, values=values, has_missing=self._has_missing)

    def compute_mask(self, resolved_items: Iterable[ResolvedValues]) -> int:
        """Return the union of `resolved_items` as a mask over `extended_attribute`."""
        attribute, mask = self.extended_attribute, 0
        key = attribute.parse_number if isinstance(attribute, NumberAttribute) else Decimal
        for item in resolved_items:
            codes = (
                item.find_indices(attribute.values, key) if type(item) is NumericInterval else item
            )
            if isinstance(codes, range):
                mask |= Ordered.make_interval_mask(codes.start, codes.stop - 1) if codes else 0
            else:
                mask |= codes if isinstance(codes, int) else attribute.missing_mask
        return mask

    @property
    def _name(self) -> str:
        return format_name(self._attribute.name)

    @cached_property
    def _symbols(self) -> dict[str, range | int]:
        """The mask of each taxonomy node, and the one-code range of each value and alias."""
        value_codes = self._attribute.value_codes
        ranges = {text: range(code, code + 1) for text, code in value_codes.items()}
        return dict(self._attribute.nodes) | ranges

    @cached_property
    def _casefolded_symbols(self) -> dict[str, range | int]:
        return casefold_keys(self._symbols)

    def _resolve_symbol(self, lexeme: Lexeme) -> range | int:
        attribute, text = self._attribute, lexeme.text
        if text in self._symbols:
            return self._symbols[text]
        if attribute.number_codes and is_number(text) and not lexeme.is_quoted:
            code = attribute.number_codes.get(self._parse_number(lexeme))
            if code is not None:
                return range(code, code + 1)
        ignores_case = not attribute.is_open or (
            len(text) >= _MIN_CASEFOLD_LENGTH and not lexeme.is_quoted
        )
        if ignores_case and text.casefold() in self._casefolded_symbols:
            return self._casefolded_symbols[text.casefold()]
        if not attribute.is_open:
            domain = format_list(map(format_value, attribute.values))
            hint = format_suggestion(text, self._symbols)
            raise lexeme.make_error(f"{self._name} has no value {text!r}, only {domain}{hint}")
        code = self._added_codes.setdefault(text, len(attribute.values) + len(self._added_codes))
        return range(code, code + 1)

    def _resolve_interval(self, node: IntervalNode) -> ResolvedValues:
        attribute = self._attribute
        if isinstance(attribute, NumberAttribute):
            return self._parse_interval(node)
        if attribute.is_ordered:
            start, stop = 0, len(attribute.values)
            if node.low is not None:
                start = self._resolve_rank(node.low) + node.is_low_strict
            if node.high is not None:
                stop = self._resolve_rank(node.high) + 1 - node.is_high_strict
            return range(start, stop)
        bound = node.low or node.high
        assert bound is not None
        if not all(map(is_number, attribute.values or [""])):
            raise bound.make_error(
                f"the values of {self._name} have no order; list them as in "
                f"`{self._name} in {{a, b}}`, or declare an order in a schema"
            )
        if attribute.is_open:
            option = Option("numeric", attribute.name)
            raise bound.make_error(t"{self._name} is nominal and has no order; use {option}")
        interval = self._parse_interval(node)
        return make_mask(
            code for code, value in enumerate(attribute.values) if interval.find_indices([value])
        )

    def _resolve_rank(self, lexeme: Lexeme) -> int:
        codes = self._resolve_symbol(lexeme)
        assert isinstance(codes, range)
        return codes.start

    def _parse_interval(self, node: IntervalNode) -> NumericInterval:
        low = Decimal("-inf") if node.low is None else self._parse_number(node.low)
        high = Decimal("inf") if node.high is None else self._parse_number(node.high)
        return NumericInterval(low, high, node.is_low_strict, node.is_high_strict)

    def _parse_number(self, lexeme: Lexeme) -> Decimal:
        """Parse `lexeme`, and record a finite number as a breakpoint of the real line."""
        text = lexeme.text
        if _INFINITY_REGEX.fullmatch(text):
            return Decimal(text.replace("∞", "inf"))
        if self._attribute.is_temporal:
            if not is_timestamp(text):
                raise lexeme.make_error(
                    f"{self._name} is compared as a date, but {text!r} is not a date such as "
                    "2024-02-29 or 2024-02-29T13:45:00"
                )
            self._breakpoints.add(seconds := TimeLine.parse_number(text))
            return seconds
        if not is_number(text):
            raise lexeme.make_error(
                f"{self._name} is compared as a number, but {text!r} is not a number; "
                "declare an order of non-numeric values in a schema"
            )
        mantissa, _, exponent = text.casefold().partition("e")
        limits.NUMBER_DIGITS.check(len(text), "formula")
        limits.NUMBER_DIGITS.check(len(mantissa) + abs(int(exponent or 0)), "formula")
        number = Decimal(text)
        self._breakpoints.add(number)
        return number
