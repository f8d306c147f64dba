"""Minimum DNF or CNF of a formula.

A minimum CNF is the De Morgan dual of a minimum DNF of the negation. The prime implicants of a
disjunction whose components share no attribute are those of the components, so each component is
minimised separately, by `PrimeCover`.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple

from satvs.bitset import find_lowest_bit
from satvs.deadline import OutOfTime, check_deadline, run_with_timeout
from satvs.formulas.binding import FormulaLike, bind_formulas_exactly
from satvs.formulas.coarsening import SparseTerm
from satvs.formulas.notation.export import FormulaExportMixin
from satvs.formulas.prime_cover import PrimeCover, fits_prime_table
from satvs.model.connectives import (
    TRUE_FORMULA,
    collect_conditions,
    combine_formulas,
    negate_formula,
)
from satvs.model.formula import And, Condition, Formula, Not, Or
from satvs.model.schema import Schema
from satvs.tuning import TUNING

type NormalForm = Literal["dnf", "cnf"]


@dataclass(frozen=True, repr=False)
class Simplified(FormulaExportMixin):
    """A normal form that is equivalent to the input, and minimum if `proved`."""

    schema: Schema
    form: NormalForm
    parts: tuple[tuple[Condition, ...], ...]
    """The terms of a DNF, or the clauses of a CNF."""
    proved: bool

    @property
    def formula(self) -> Formula:
        if self.form == "dnf":
            return Or(tuple(map(And, self.parts)))
        return And(tuple(map(Or, self.parts)))

    def to_json(self) -> dict[str, object]:
        return {
            "logic": self.logic,
            "form": self.form,
            "terms" if self.form == "dnf" else "clauses": len(self.parts),
            "tests": sum(map(len, self.parts)),
            "proved": self.proved,
        }


class _Component(NamedTuple):
    """The conjunction of `common_factor` and `cover`, which share no attribute. None is ⊤."""

    common_factor: SparseTerm
    cover: PrimeCover | None


def simplify_formula(
    source: FormulaLike, domains: Schema | None, form: NormalForm, solver_name: str
) -> Simplified:
    """Minimise `source` in `form`. On timeout, return the best form so far as not `proved`.

    Raise `OutOfTime` only if the deadline passes before an initial cover exists.
    """
    # A worker thread would take a quarter of a small formula's time. It is needed only for calls
    # that do not check the deadline: SAT solvers, and passes over long text or large domains.
    is_short = isinstance(source, str) and len(source) <= TUNING.inline_formula_max_characters
    run_step = _run_inline if is_short and domains is None else run_with_timeout
    schema, (formula,) = run_step(lambda: bind_formulas_exactly([source], domains))
    if not fits_prime_table(schema):
        run_step = run_with_timeout
    search = run_step(lambda: _NormalFormSearch(schema, formula, form, solver_name))
    with suppress(OutOfTime):
        run_step(search.minimise_form)
    return search.build_result()


def _run_inline[T](function: Callable[[], T]) -> T:
    return function()


class _NormalFormSearch:
    """An anytime search for a minimum `form` of `formula`. Construction finds the initial form."""

    def __init__(
        self, schema: Schema, formula: Formula, form: NormalForm, solver_name: str
    ) -> None:
        self._schema, self._form = schema, form
        target = formula if form == "dnf" else negate_formula(schema, formula)
        disjuncts = _iter_independent_disjuncts(schema, target)
        self._components = [_build_component(schema, item, solver_name) for item in disjuncts]
        self._is_proved = False

    def minimise_form(self) -> None:
        for _, cover in self._components:
            if cover is not None:
                cover.minimise_cover()
                cover.reduce_conditions(self._count_atoms)
        self._is_proved = True

    def build_result(self) -> Simplified:
        """Return the best form so far, which is `proved` once `minimise_form` has returned."""
        is_proved = self._is_proved  # Read first: a cancelled worker may still improve a cover.
        terms = [
            common_factor | term
            for common_factor, cover in self._components
            for term in (cover.decode_terms() if cover else [{}])
        ]
        parts = [
            tuple([Condition(i, self._get_output_mask(i, term[i])) for i in sorted(term)])
            for term in ([{}] if {} in terms else terms)
        ]
        parts.sort(key=lambda part: [(c.attribute_index, find_lowest_bit(c.mask)) for c in part])
        return Simplified(self._schema, self._form, tuple(parts), is_proved)

    def _get_output_mask(self, attribute_index: int, mask: int) -> int:
        return mask if self._form == "dnf" else self._schema.top[attribute_index] & ~mask

    def _count_atoms(self, attribute_index: int, mask: int) -> int:
        output_mask = self._get_output_mask(attribute_index, mask)
        return len(self._schema[attribute_index].describe_mask(output_mask).parts)


def _iter_independent_disjuncts(schema: Schema, formula: Formula) -> Iterator[Formula]:
    """Yield the connected components of the disjuncts of `formula`, linked by shared attributes."""
    disjuncts = [
        _push_negation(schema, operand)
        for operand in _get_operands(_push_negation(schema, formula), Or)
    ]
    supports = [
        {condition.attribute_index for condition in collect_conditions(disjunct)}
        for disjunct in disjuncts
    ]
    occurrences: dict[int, list[int]] = {}
    for disjunct_index, support in enumerate(supports):
        for attribute_index in support:
            occurrences.setdefault(attribute_index, []).append(disjunct_index)
    visited: set[int] = set()
    for root in range(len(disjuncts)):
        component, stack = [], [root]
        while stack:
            if (disjunct_index := stack.pop()) not in visited:
                visited.add(disjunct_index)
                component.append(disjunct_index)
                for attribute_index in supports[disjunct_index]:
                    stack += occurrences.pop(attribute_index, ())
        if component:
            yield combine_formulas(schema, Or, (disjuncts[index] for index in sorted(component)))


def _build_component(schema: Schema, formula: Formula, solver_name: str) -> _Component:
    """Factor out the conjuncts whose attribute occurs once in `formula`; cover the remainder."""
    check_deadline()
    occurrence_counts = Counter(c.attribute_index for c in collect_conditions(formula))
    common_factor: SparseTerm = {}
    remaining_conjuncts = []
    for conjunct in _get_operands(formula, And):
        if isinstance(conjunct, Condition) and occurrence_counts[conjunct.attribute_index] == 1:
            common_factor[conjunct.attribute_index] = conjunct.mask
        else:
            remaining_conjuncts.append(conjunct)
    remainder = combine_formulas(schema, And, remaining_conjuncts)
    cover = None if remainder == TRUE_FORMULA else PrimeCover(schema, remainder, solver_name)
    return _Component(common_factor, cover)


def _push_negation(schema: Schema, formula: Formula) -> Formula:
    """Move an outermost negation of `formula` one level inwards, by De Morgan's laws."""
    match formula:
        case Not(And(operands)):
            return combine_formulas(schema, Or, (negate_formula(schema, f) for f in operands))
        case Not(Or(operands)):
            return combine_formulas(schema, And, (negate_formula(schema, f) for f in operands))
    return formula


def _get_operands(formula: Formula, connective: type[And | Or]) -> tuple[Formula, ...]:
    return formula.operands if isinstance(formula, connective) else (formula,)
