"""The variables of an unknown hypothesis, and the clauses of its language and bias.

encodings/README.md specifies them, and proves that models and hypotheses are in bijection.
"""

from collections.abc import Sequence
from itertools import combinations, pairwise

from satvs import limits
from satvs.bitset import iter_set_bits
from satvs.formulas.instance_variables import InstanceVariables
from satvs.model.problem import Problem
from satvs.model.schema import Schema, Term
from satvs.solvers.cnf import TRUE, Cnf

# An upper estimate of the literals per input variable in the language and ordering clauses.
_LITERALS_PER_INPUT = 20


class TermVariables:
    """One variable per value code, true if the term allows it. All false is an unused term."""

    def __init__(self, cnf: Cnf, schema: Schema, variables: list[int]) -> None:
        self.cnf = cnf
        self.schema = schema
        self.variables = variables
        self.value_variables = [variables[start:stop] for start, stop in pairwise(schema.offsets)]
        """`variables`, indexed by attribute and value code."""
        self.is_used = cnf.define_or(self.value_variables[0])
        for attribute, literals in zip(schema, self.value_variables, strict=True):
            attribute.add_language_clauses(cnf, literals)
        for literals in self.value_variables[1:]:
            cnf.add_clause([-self.is_used, *literals])
            for literal in literals:
                cnf.add_clause([-literal, self.is_used])

    def get_instance_variables(self, instance: Sequence[int]) -> list[int]:
        """Return the variables that are all true if and only if the term accepts `instance`."""
        pairs = zip(self.value_variables, instance, strict=True)
        return [variables[code] for variables, code in pairs]

    def define_condition_literals(self) -> list[int]:
        """Return one literal per attribute, true if and only if the term constrains it."""
        return [
            self.cnf.define_and([self.is_used, -self.cnf.define_and(variables)])
            for variables in self.value_variables
        ]

    def forbid_cube(self, cube: Term) -> None:
        """Require the term to be disjoint from `cube`."""
        columns = zip(self.value_variables, cube, self.schema.top, strict=True)
        intersection_literals = [
            self.cnf.define_or(variables[code] for code in iter_set_bits(mask))
            for variables, mask, full_mask in columns
            if mask != full_mask
        ]
        self.cnf.add_clause([-literal for literal in intersection_literals or [self.is_used]])

    def decode_term(self, model: Sequence[int]) -> Term:
        """Return the term in `model`. Every mask of an unused term is 0."""
        # Setting one bit at a time would take quadratic time on a column of distinct numbers.
        return tuple(
            int("".join(["01"[model[variable - 1] > 0] for variable in reversed(variables)]), 2)
            for variables in self.value_variables
        )


class HypothesisVariables:
    """`problem.terms` terms that satisfy the bias of `problem`. No row is encoded.

    `canonical` adds symmetry breaking, so that each hypothesis has exactly one model. Without it,
    terms may be repeated, nested and permuted, which can be faster for finding one hypothesis.
    """

    def __init__(self, cnf: Cnf, problem: Problem, canonical: bool = True) -> None:
        schema, term_count = problem.schema, problem.terms
        code_count = schema.offsets[-1]
        literals_per_input = _LITERALS_PER_INPUT + 4 * (term_count - 1) * canonical
        limits.LITERALS.check(code_count * term_count * literals_per_input)
        self.cnf = cnf
        self.schema = schema
        inputs = [[cnf.add_variable() for _ in range(code_count)] for _ in range(term_count)]
        self.terms = [TermVariables(cnf, schema, variables) for variables in inputs]
        for term in self.terms:
            if problem.max_attributes is not None:
                cnf.add_at_most(term.define_condition_literals(), problem.max_attributes)
            for cube in problem.forbidden_cubes:
                term.forbid_cube(cube)
        if canonical:
            self._order_terms()
            self._forbid_nesting()

    @property
    def input_variables(self) -> list[int]:
        """The variables of all terms, in term order. They determine all auxiliary variables."""
        return [variable for term in self.terms for variable in term.variables]

    def define_acceptance(self, instance: Sequence[int]) -> int:
        """Return a literal that is true if and only if the hypothesis accepts `instance`."""
        return self.cnf.define_or(self._define_term_acceptances(instance))

    def define_symbolic_acceptance(self, instance: InstanceVariables) -> int:
        """Return the literal of `define_acceptance` for an instance that the solver chooses."""
        value_literals = [literal for literals in instance.value_literals for literal in literals]
        return self.cnf.define_or(
            self.cnf.define_and(
                self.cnf.define_or([-has_value, allows_value])
                for has_value, allows_value in zip(value_literals, term.variables, strict=True)
            )
            for term in self.terms
        )

    def require_label(self, instance: Sequence[int], label: bool, guard: int = TRUE) -> None:
        """Require the hypothesis to predict `label` for `instance` if `guard` is true."""
        if not label:
            for term in self.terms:
                variables = term.get_instance_variables(instance)
                self.cnf.add_clause([-guard, *(-variable for variable in variables)])
        elif len(self.terms) == 1:
            for variable in self.terms[0].get_instance_variables(instance):
                self.cnf.add_clause([-guard, variable])
        else:
            self.cnf.add_clause([-guard, *self._define_term_acceptances(instance)])

    def decode_terms(self, model: Sequence[int]) -> tuple[Term, ...]:
        """Return the used terms in `model`."""
        terms = (variables.decode_term(model) for variables in self.terms)
        return tuple(term for term in terms if term[0])

    def _define_term_acceptances(self, instance: Sequence[int]) -> list[int]:
        return [self.cnf.define_and(term.get_instance_variables(instance)) for term in self.terms]

    def _order_terms(self) -> None:
        """Require descending lexicographic order, which also puts the unused terms last."""
        cnf = self.cnf
        for first, second in pairwise(self.terms):
            is_suffix_ordered = TRUE
            for a, b in zip(first.variables[::-1], second.variables[::-1], strict=True):
                is_not_less = cnf.define_and([cnf.define_or([a, -b]), is_suffix_ordered])
                is_suffix_ordered = cnf.define_or([cnf.define_and([a, -b]), is_not_less])
            cnf.add_clause([is_suffix_ordered])

    def _forbid_nesting(self) -> None:
        """Require that no term subsumes a later used term. The order implies the converse."""
        for earlier, later in combinations(self.terms, 2):
            pairs = zip(earlier.variables, later.variables, strict=True)
            self.cnf.add_clause([-later.is_used, *(self.cnf.define_and([-a, b]) for a, b in pairs)])
