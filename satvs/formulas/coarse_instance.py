"""SAT variables for an unknown instance of a coarsened schema."""

from typing import override

from satvs.bitset import iter_runs
from satvs.formulas.coarsening import Coarsening
from satvs.formulas.instance_variables import InstanceVariables
from satvs.model.formula import Condition, Formula
from satvs.solvers.cnf import Cnf
from satvs.tuning import TUNING


class CoarseInstanceVariables(InstanceVariables):
    """An instance of `coarsening.schema`, with a literal for each of `coarsening.formulas`."""

    def __init__(self, coarsening: Coarsening) -> None:
        super().__init__(Cnf(), coarsening.schema)
        self._order_literals: dict[int, list[int]] = {}
        """By attribute index. Literal `k` is true iff the value code is less than `k`."""
        self.formula_literals = list(map(self.encode_formula, coarsening.formulas))

    @override
    def encode_formula(self, formula: Formula) -> int:
        """Order-encode large domains: an interval of value codes then takes two literals."""
        if not isinstance(formula, Condition):
            return super().encode_formula(formula)
        cnf, attribute_index = self.cnf, formula.attribute_index
        value_literals = self.value_literals[attribute_index]
        if len(value_literals) <= TUNING.direct_encoding_max_values:
            return super().encode_formula(formula)
        if attribute_index not in self._order_literals:
            self._order_literals[attribute_index] = cnf.define_prefix_ors(value_literals)
        less_than = self._order_literals[attribute_index]
        return cnf.define_or(
            value_literals[low]
            if low == high
            else cnf.define_and([-less_than[low], less_than[high + 1]])
            for low, high in iter_runs(formula.mask)
        )
