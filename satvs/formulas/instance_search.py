"""The search for an instance on which some formulas have given truth values."""

import math
from collections.abc import Sequence
from typing import Protocol

from satvs.bitset import iter_set_bits
from satvs.formulas.coarse_instance import CoarseInstanceVariables
from satvs.formulas.coarsening import Coarsening
from satvs.formulas.minterm_space import MintermSpace, TruthTable
from satvs.model.schema import Instance
from satvs.solvers.sat import Solver
from satvs.tuning import TUNING


class InstanceSearch(Protocol):
    """`polarities` has the required truth value of each formula of a `Coarsening`."""

    method: str
    statistics: dict[str, int]

    def has_instance(self, polarities: Sequence[bool]) -> bool: ...

    def find_instance(self, polarities: Sequence[bool]) -> Instance | None:
        """Return an instance of the coarse schema, preferring known values, or None."""


def make_instance_search(coarsening: Coarsening, solver_name: str) -> InstanceSearch:
    instance_count = math.prod(attribute.size for attribute in coarsening.schema)
    if instance_count <= TUNING.truth_table_max_instances:
        return _TruthTableSearch(coarsening)
    return _SatSearch(coarsening, solver_name)


class _TruthTableSearch:
    method = "truth table"

    def __init__(self, coarsening: Coarsening) -> None:
        self._unknown_masks = coarsening.unknown_masks
        self._space = MintermSpace(coarsening.schema)
        self._tables = list(map(self._space.evaluate_formula, coarsening.formulas))
        self.statistics = {"instances": self._space.strides[-1]}

    def has_instance(self, polarities: Sequence[bool]) -> bool:
        return bool(self._intersect_tables(polarities))

    def find_instance(self, polarities: Sequence[bool]) -> Instance | None:
        if not (candidates := self._intersect_tables(polarities)):
            return None
        for index, mask in enumerate(self._unknown_masks):
            if mask:
                candidates = candidates & ~self._space.evaluate_condition(index, mask) or candidates
        return self._space.decode_minterm(candidates.bit_length() - 1)

    def _intersect_tables(self, polarities: Sequence[bool]) -> TruthTable:
        intersection = self._space.universe
        for table, polarity in zip(self._tables, polarities, strict=True):
            intersection &= table if polarity else ~table
        return intersection


class _SatSearch:
    method = "SAT"

    def __init__(self, coarsening: Coarsening, solver_name: str) -> None:
        self._unknown_masks = coarsening.unknown_masks
        self._instance = CoarseInstanceVariables(coarsening)
        cnf = self._instance.cnf
        self._solver = Solver(cnf, solver_name)
        self.statistics = {"variables": cnf.variable_count, "clauses": len(cnf.clauses)}

    def has_instance(self, polarities: Sequence[bool]) -> bool:
        return self._solver.solve(self._make_assumptions(polarities))

    def find_instance(self, polarities: Sequence[bool]) -> Instance | None:
        instance, solver = self._instance, self._solver
        assumptions = self._make_assumptions(polarities)
        if not solver.solve(assumptions):
            return None
        # Assume that no value is missing or unseen, and drop the assumptions of each UNSAT core.
        soft_assumptions = [
            -instance.value_literals[index][code]
            for index, mask in enumerate(self._unknown_masks)
            for code in iter_set_bits(mask)
        ]
        while soft_assumptions and not solver.solve(assumptions + soft_assumptions):
            core = set(solver.get_core())
            soft_assumptions = [literal for literal in soft_assumptions if literal not in core]
            if not soft_assumptions:
                solver.solve(assumptions)
        return instance.decode_model(solver.get_model())

    def _make_assumptions(self, polarities: Sequence[bool]) -> list[int]:
        pairs = zip(self._instance.formula_literals, polarities, strict=True)
        return [literal if polarity else -literal for literal, polarity in pairs]
