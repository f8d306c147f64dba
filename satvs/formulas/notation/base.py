"""`Notation`: the formatting of conjunctions and disjunctions that all text formats share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, wraps
from itertools import batched

from satvs.model.attributes import Attribute
from satvs.model.formula import And, Condition, Formula, Or
from satvs.model.schema import Schema

type ConditionFormatter = Callable[[Attribute, int], str]
"""Formats the condition that the value code of an attribute is in a mask."""

# A mask has one bit per value code, so the cache skips larger domains to bound its memory.
_MAX_CACHED_DOMAIN_SIZE = 4096


def memoise_formatter(formatter: ConditionFormatter) -> ConditionFormatter:
    """Cache the results of `formatter`: many hypotheses share few distinct conditions."""
    cached_formatter = lru_cache(1 << 16)(formatter)

    @wraps(formatter)
    def format_condition(attribute: Attribute, mask: int) -> str:
        if attribute.size <= _MAX_CACHED_DOMAIN_SIZE:
            return cached_formatter(attribute, mask)
        return formatter(attribute, mask)

    return format_condition


@dataclass(frozen=True)
class Notation:
    format_condition: ConditionFormatter
    """Its result needs no enclosing parentheses."""
    and_: str
    or_: str
    true: str
    false: str
    max_chain_length: int | None = None
    """A longer chain of one operator is split into parenthesised groups."""

    def format_formula(self, schema: Schema, formula: Formula, is_nested: bool = False) -> str:
        """Format a DNF or CNF, preserving the order of its operands."""
        if isinstance(formula, Condition):
            return self.format_condition(schema[formula.attribute_index], formula.mask)
        assert isinstance(formula, And | Or)
        is_conjunction, operands = isinstance(formula, And), formula.operands
        if not operands:
            return self.true if is_conjunction else self.false
        if len(operands) == 1:
            return self.format_formula(schema, operands[0], is_nested)
        texts = [self.format_formula(schema, operand, True) for operand in operands]
        text = self._join_operands(self.and_ if is_conjunction else self.or_, texts)
        return f"({text})" if is_nested else text

    def format_conjunction(self, operands: list[str]) -> str:
        """Join `operands` with `and_`, in parentheses if there are several."""
        return self._format_group(self.and_, operands) if operands else self.true

    def format_disjunction(self, operands: list[str]) -> str:
        """Join `operands` with `or_`, in parentheses if there are several."""
        return self._format_group(self.or_, operands) if operands else self.false

    def _format_group(self, operator: str, operands: list[str]) -> str:
        return operands[0] if len(operands) == 1 else f"({self._join_operands(operator, operands)})"

    def _join_operands(self, operator: str, operands: list[str]) -> str:
        while self.max_chain_length and len(operands) > self.max_chain_length:
            groups = batched(operands, self.max_chain_length, strict=False)
            operands = [f"({operator.join(group)})" for group in groups]
        return operator.join(operands)
