"""The set of instances from which membership queries are selected."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from satvs.bitset import BoolArray, iter_set_bits
from satvs.errors import InputError
from satvs.formulas.compare import is_satisfiable
from satvs.formulas.extended_schema import narrow_formula
from satvs.messages import Option, format_list, log_warning
from satvs.model.connectives import TRUE_FORMULA
from satvs.model.dataset import CodeArray
from satvs.model.evaluation import evaluate_formula
from satvs.model.formula import And, Condition, Formula, Not, make_dnf
from satvs.model.problem import Problem
from satvs.model.schema import Instance, Schema
from satvs.model.term import make_minterm
lazy from satvs.formulas.binding import bind_formulas


class QueryDomain(NamedTuple):
    """The instances in `cube` that satisfy `constraint`, except `excluded_instances`."""

    schema: Schema
    cube: Sequence[int]
    constraint: Formula = TRUE_FORMULA
    excluded_instances: frozenset[Instance] = frozenset()

    @property
    def is_cube(self) -> bool:
        """Whether the domain contains every instance in `cube`."""
        return self.constraint == TRUE_FORMULA and not self.excluded_instances

    @property
    def value_codes(self) -> list[list[int]]:
        """For each attribute, the value codes that `cube` allows."""
        return [list(iter_set_bits(mask)) for mask in self.cube]

    @property
    def formula(self) -> Formula:
        """The formula whose models are the domain."""
        minterms = map(make_minterm, sorted(self.excluded_instances))
        conditions = (Condition(index, mask) for index, mask in enumerate(self.cube))
        return And((*conditions, self.constraint, Not(make_dnf(self.schema, minterms))))

    def exclude_instances(self, instances: Iterable[Instance]) -> QueryDomain:
        """Return a copy without `instances`."""
        return self._replace(excluded_instances=self.excluded_instances.union(instances))

    def evaluate_rows(self, codes: CodeArray) -> BoolArray:
        """Return whether each row of `codes` belongs to the domain."""
        return evaluate_formula(self.formula, self.schema, codes)

    def is_admissible(self, instance: Instance) -> bool:
        """Return whether `instance`, which must lie in `cube`, belongs to the domain."""
        if instance in self.excluded_instances:
            return False
        return self.constraint == TRUE_FORMULA or bool(
            evaluate_formula(self.constraint, self.schema, np.array([instance]))[0]
        )


def make_known_domain(problem: Problem, valid: str | None) -> QueryDomain:
    """Return the instances of known values that satisfy the formula `valid`."""
    schema = problem.schema
    _validate_known_values(schema)
    known_cube = tuple(attribute.known_values_mask for attribute in schema)
    return QueryDomain(schema, known_cube, parse_validity_constraint(valid, problem))


def parse_validity_constraint(valid: str | None, problem: Problem) -> Formula:
    """Return the option `valid` as a satisfiable formula over `problem.schema`; ⊤ for None."""
    if valid is None:
        return TRUE_FORMULA
    extended_schema, (formula,) = bind_formulas([valid], problem.schema)
    constraint = narrow_formula(formula, extended_schema, problem.schema)
    if not is_satisfiable(problem.schema, constraint, problem.solver):
        raise InputError(t"no instance satisfies {Option('valid', valid)}")
    return constraint


def _validate_known_values(schema: Schema) -> None:
    """Reject attributes without known values, and warn about open ones with only one."""
    if empty_names := [attribute.name for attribute in schema if not attribute.values]:
        raise InputError(
            t"no value is known for {format_list(empty_names)}; "
            t"declare the values with {Option('schema')}"
        )
    constant_names = [
        attribute.name for attribute in schema if attribute.is_open and len(attribute.values) == 1
    ]
    if constant_names:
        log_warning(
            t"only one value is known for {format_list(constant_names)}, so it cannot be varied; "
            t"declare the other values with {Option('schema')}"
        )
