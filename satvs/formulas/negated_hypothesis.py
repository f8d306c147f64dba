"""A hypothesis that prints as the negation of a DNF: G of the unbiased learner."""

from collections.abc import Sequence
from functools import cached_property
from typing import override

from satvs.formulas.extension import subtract_terms
from satvs.formulas.hypothesis import Hypothesis
from satvs.model.schema import Schema, Term


class NegatedHypothesis(Hypothesis):
    """Accepts the instances that `operand` rejects. Its own `terms` are computed on demand."""

    operand: Hypothesis

    def __init__(self, operand: Hypothesis) -> None:
        vars(self).update(schema=operand.schema, operand=operand)  # The base class is frozen.

    @cached_property
    @override
    def terms(self) -> tuple[Term, ...]:
        return tuple(subtract_terms(self.schema.top, self.operand.terms))

    @property
    @override
    def logic(self) -> str:
        return f"¬({self.operand.logic})"

    @property
    @override
    def vector(self) -> None:
        return None

    @override
    def to_latex(self) -> str:
        return rf"\lnot ({self.operand.to_latex()})"


def negate_terms(schema: Schema, terms: Sequence[Term]) -> Hypothesis:
    """Return the hypothesis that accepts the instances outside all of `terms`."""
    if not terms:
        return Hypothesis(schema, (schema.top,))
    return NegatedHypothesis(Hypothesis(schema, tuple(terms)))
