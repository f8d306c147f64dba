"""Membership of a formula in a version space, up to logical equivalence."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import permutations, product
from typing import Any

import numpy as np

from satvs.bitset import IndexArray, bools_to_mask, mask_to_bools
from satvs.formulas.binding import bind_disjuncts, bind_formulas, bind_formulas_exactly
from satvs.formulas.compare import is_satisfiable
from satvs.formulas.extended_schema import narrow_formula, widen_term
from satvs.formulas.extension import includes_extension, intersects_cube
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.normal_form import expand_to_dnf
from satvs.formulas.term_order import sort_terms
from satvs.messages import format_list, log_warning
from satvs.model.attributes import Numeric
from satvs.model.connectives import combine_formulas
from satvs.model.evaluation import evaluate_formula
from satvs.model.formula import And, Condition, Formula, Iff, Not, Or, make_dnf
from satvs.model.problem import Problem
from satvs.model.schema import Schema, Term
from satvs.model.term import count_conditions, iter_conditions, replace_mask, subsumes_term
from satvs.render.document import Document, Table, Text
from satvs.render.document import Formula as Code
from satvs.render.notebook import NotebookMixin
from satvs.version_space.backends.witnesses import find_equivalent_member

_MAX_LISTED_ROWS = 20


@dataclass(frozen=True, eq=False)
class Membership(NotebookMixin):
    """The result of `VersionSpace.member`."""

    member: bool
    hypothesis: Hypothesis | None
    """A hypothesis within the language and bias that is equivalent to the formula, if any."""
    misclassified_indices: IndexArray
    """The dataset indices of the rows that the formula misclassifies."""
    wrong_rows: list[int]
    """The row numbers of the same rows."""
    submission: tuple[Schema, Formula] = field(repr=False)
    """The formula, and the schema that it is bound to."""

    @property
    def in_language(self) -> bool:
        return self.hypothesis is not None

    def __bool__(self) -> bool:
        return self.member

    def to_json(self) -> dict[str, Any]:
        return {
            "member": self.member,
            "in_language": self.in_language,
            "wrong_rows": self.wrong_rows,
            "hypothesis": None if self.hypothesis is None else self.hypothesis.to_json(),
        }

    def to_hypothesis(self) -> Hypothesis:
        """Return `hypothesis` or, outside the language, the formula as a DNF."""
        schema, formula = self.submission
        return self.hypothesis or Hypothesis(schema, tuple(expand_to_dnf(formula, schema)))

    def to_document(self) -> Document:
        """Return the result as a table."""
        hypothesis = Code(self.hypothesis.logic) if self.hypothesis else "none in this language"
        rows: list[list[Text]] = [
            ["member", "yes" if self.member else "no"],
            ["equivalent hypothesis", hypothesis],
            ["mislabelled rows", format_list(self.wrong_rows, _MAX_LISTED_ROWS) or "none"],
        ]
        return Document([Table(rows)])


def make_membership(
    problem: Problem, schema: Schema, formula: Formula, hypothesis: Hypothesis | None
) -> Membership:
    """Evaluate on the rows `formula`, which is over `schema` and equivalent to `hypothesis`."""
    dataset, narrowed_formula = problem.dataset, narrow_formula(formula, schema, problem.schema)
    predictions = evaluate_formula(narrowed_formula, problem.schema, dataset.codes)
    misclassified = np.flatnonzero(predictions != dataset.labels)
    return Membership(
        member=hypothesis is not None and len(misclassified) <= problem.noise,
        hypothesis=hypothesis,
        misclassified_indices=misclassified,
        wrong_rows=dataset.row_numbers[misclassified].tolist(),
        submission=(schema, formula),
    )


def check_membership(problem: Problem, source: Any) -> Membership:
    """Test whether the formula `source`, as text or an object, is equivalent to a member."""
    schema = problem.schema
    extended_schema, disjuncts = bind_disjuncts(source, schema)
    extended_formula = combine_formulas(extended_schema, Or, disjuncts)
    terms = _read_typed_terms(problem, disjuncts) if extended_schema == schema else None
    if terms is None:
        terms = _find_equivalent_terms(
            problem, narrow_formula(extended_formula, extended_schema, schema)
        )
    # No hypothesis distinguishes unseen values, which `extended_schema` can name individually.
    if (
        terms is not None
        and extended_schema != schema
        and not _are_equivalent(terms, schema, extended_formula, extended_schema, problem.solver)
    ):
        terms = None
    if terms is not None and not _is_equivalent_outside_range(problem, terms, source):
        log_warning("a hypothesis cannot have a bound outside the range of the table's numbers")
        terms = None
    hypothesis = None if terms is None else Hypothesis(schema, terms)
    return make_membership(problem, extended_schema, extended_formula, hypothesis)


def _read_typed_terms(problem: Problem, disjuncts: list[Formula]) -> tuple[Term, ...] | None:
    """Return `disjuncts` as terms, if they are a hypothesis of the language and bias as written."""
    schema, terms = problem.schema, []
    if len(disjuncts) > problem.terms:
        return None
    for disjunct in disjuncts:
        operands = disjunct.operands if isinstance(disjunct, And) else (disjunct,)
        masks = {
            each.attribute_index: each.mask for each in operands if isinstance(each, Condition)
        }
        if len(masks) < len(operands) or any(
            schema[i].compute_lgg(m) != m for i, m in masks.items()
        ):
            return None
        terms.append(tuple(masks.get(index, mask) for index, mask in enumerate(schema.top)))
    max_conditions = len(schema) if problem.max_attributes is None else problem.max_attributes
    is_excluded = (
        any(count_conditions(schema, term) > max_conditions for term in terms)
        or any(intersects_cube(*pair) for pair in product(terms, problem.forbidden_cubes))
        or any(subsumes_term(*pair) for pair in permutations(terms, 2))
    )
    return None if is_excluded else tuple(terms)


def _find_equivalent_terms(problem: Problem, formula: Formula) -> tuple[Term, ...] | None:
    """Return a hypothesis equivalent to `formula`, without redundant conditions or terms."""
    schema = problem.schema
    # Equivalent hypotheses misclassify the same rows, so the search needs no row.
    empty_problem = replace(problem, dataset=problem.dataset.select_rows(slice(0)))
    terms = find_equivalent_member(empty_problem, formula)
    if terms is None or len(terms) < 2:
        return terms
    widened_terms = []
    for term in terms:
        for index, _ in iter_conditions(schema, term):
            wider_term = replace_mask(term, index, schema.top[index])
            term = wider_term if includes_extension(terms, [wider_term]) else term
        widened_terms.append(term)
    for term in widened_terms.copy():
        widened_terms.remove(term)
        if not includes_extension(widened_terms, [term]):
            widened_terms.append(term)
    return sort_terms(schema, widened_terms)


def _is_equivalent_outside_range(problem: Problem, terms: tuple[Term, ...], source: Any) -> bool:
    """Return whether `terms` and `source` also agree outside the observed range of numbers.

    The first and last intervals of a numeric attribute are unbounded, so the formula must be
    constant on them.
    """
    schema = problem.schema
    if not any(attribute.is_continuous for attribute in schema):
        return True
    attributes, term_masks = list(schema), [list(term) for term in terms]
    for index, exact_attribute in enumerate(bind_formulas_exactly([source], schema)[0]):
        if not (exact_attribute.is_continuous and isinstance(attribute := schema[index], Numeric)):
            continue
        minimum, maximum = attribute.get_number(0), attribute.get_number(-1)
        below = [
            value for value in exact_attribute.values if attribute.parse_number(value) < minimum
        ]
        above = [
            value for value in exact_attribute.values if attribute.parse_number(value) > maximum
        ]
        attributes[index] = replace(attribute, values=(*below, *attribute.values, *above))
        # For each new value code, the original code whose interval contains it.
        last_code = len(attribute.values) - 1
        original_codes = [0] * len(below) + [*range(last_code + 1)] + [last_code] * len(above)
        original_codes += [last_code + 1] * attribute.has_missing
        for masks in term_masks:
            masks[index] = bools_to_mask(
                mask_to_bools(masks[index], attribute.size)[original_codes]
            )
    refined_schema = Schema(tuple(attributes))
    extended_schema, (formula,) = bind_formulas([source], refined_schema)
    refined_terms = map(tuple, term_masks)
    return _are_equivalent(refined_terms, refined_schema, formula, extended_schema, problem.solver)


def _are_equivalent(
    terms: Iterable[Term], schema: Schema, formula: Formula, extended_schema: Schema, solver: str
) -> bool:
    """Compare `terms` over `schema` with `formula` over `extended_schema`, by one SAT call."""
    dnf = make_dnf(extended_schema, (widen_term(term, schema, extended_schema) for term in terms))
    return not is_satisfiable(extended_schema, Not(Iff(dnf, formula)), solver)
