"""The valid instances outside a set of terms, and SAT queries about them."""

import random
from collections.abc import Container, Sequence
from functools import cached_property
from operator import getitem, neg

from satvs.bitset import iter_set_bits
from satvs.formulas.instance_variables import InstanceVariables
from satvs.model.formula import And, Condition, Not, make_dnf
from satvs.model.schema import Instance, Term
from satvs.model.term import covers_instance
from satvs.solvers.cnf import Cnf
from satvs.solvers.sat import Solver
from satvs.version_space.active.query_domain import QueryDomain

# Rejection sampling usually succeeds within this many draws, and then no solver is built.
_MAX_RANDOM_DRAWS = 8


class Region:
    """The instances of `domain` that satisfy none of `excluded_terms`."""

    def __init__(
        self,
        domain: QueryDomain,
        excluded_terms: Sequence[Term],
        solver_name: str,
        rng: random.Random,
    ) -> None:
        self.domain = domain
        self.forbidden_cubes = list(excluded_terms)
        """Cubes that are disjoint from the region. `learn_forbidden_cube` adds to them."""
        self._excluded_terms = excluded_terms
        self._solver_name = solver_name
        self._rng = rng

    def __contains__(self, instance: Instance) -> bool:
        is_excluded = any(covers_instance(term, instance) for term in self._excluded_terms)
        return not is_excluded and self.domain.is_admissible(instance)

    def sample_instance(self, cube: Term, avoided: Container[Instance] = ()) -> Instance | None:
        """Return a random instance of the region in `cube` and not in `avoided`, or None."""
        for _ in range(_MAX_RANDOM_DRAWS):
            instance = tuple(map(self._sample_code, cube, self.domain.cube, strict=True))
            if instance not in avoided and instance in self:
                break
        return self.find_nearest_instance(cube, instance, avoided)

    def find_nearest_instance(
        self, cube: Term, preferred: Instance, avoided: Container[Instance] = ()
    ) -> Instance | None:
        """Return an instance of the region in `cube` and not in `avoided`, or None.

        The values of `preferred` are assumed, and dropped one per unsatisfiable core.
        """
        if covers_instance(cube, preferred) and preferred not in avoided and preferred in self:
            return preferred
        variables, solver = self._encoding
        selector = variables.cnf.add_variable()  # Activates the blocking clauses of this call.
        required = [*self._encode_cube(cube), selector]
        optional = [
            literals[code]
            for literals, code in zip(variables.value_literals, preferred, strict=True)
        ]
        while True:
            if solver.solve([*required, *optional]):
                instance = variables.decode_model(solver.get_model())
                if instance not in avoided:
                    return instance
                minterm = map(getitem, variables.value_literals, instance, strict=True)
                variables.cnf.add_clause(map(neg, [selector, *minterm]))
            elif core := sorted(set(solver.get_core()) & set(optional)):
                optional.remove(self._rng.choice(core))
            else:
                return None

    def learn_forbidden_cube(self, cube: Term) -> None:
        """Add a maximal forbidden superset of `cube`, which must be disjoint from the region."""
        _, solver = self._encoding
        attribute_indices = self._encode_cube(cube)
        solver.solve(attribute_indices)
        core = set(solver.get_core()) & attribute_indices.keys()
        for literal in sorted(core):
            if not solver.solve(core - {literal}):
                core.remove(literal)
        retained_indices = {attribute_indices[literal] for literal in core}
        top = self.domain.schema.top
        self.forbidden_cubes.append(
            tuple(cube[i] if i in retained_indices else top[i] for i in range(len(top)))
        )

    @cached_property
    def _encoding(self) -> tuple[InstanceVariables, Solver]:
        schema = self.domain.schema
        variables = InstanceVariables(Cnf(), schema)
        formula = And((self.domain.formula, Not(make_dnf(schema, self._excluded_terms))))
        variables.cnf.add_clause([variables.encode_formula(formula)])
        return variables, Solver(variables.cnf, self._solver_name)

    def _encode_cube(self, cube: Term) -> dict[int, int]:
        """Map the literal of each condition of `cube` to its attribute index."""
        variables, _ = self._encoding
        return {
            variables.encode_formula(Condition(index, mask)): index
            for index, mask in enumerate(cube)
            if self.domain.cube[index] & ~mask
        }

    def _sample_code(self, mask: int, known_mask: int) -> int:
        return self._rng.choice(list(iter_set_bits(mask & known_mask)))
