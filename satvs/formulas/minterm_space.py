"""Bit-parallel truth tables: sets of instances of a small schema, as one `int` each.

>>> from satvs.model.attributes import Nominal
>>> space = MintermSpace(Schema((Nominal("a", ("0", "1")), Nominal("b", ("0", "1", "2")))))
>>> table = space.evaluate_formula(And((Condition(0, 0b10), Condition(1, 0b110))))
>>> bin(table), space.decode_minterm(3)
('0b101000', (1, 1))
"""

from functools import reduce
from itertools import accumulate
from operator import and_, mul, or_

from satvs.bitset import iter_runs
from satvs.deadline import check_deadline
from satvs.model.formula import And, Condition, Formula, Not, Or
from satvs.model.schema import Instance, Schema

type TruthTable = int
"""Bit `i` is set if the set has the instance whose mixed-radix number is `i`."""


class MintermSpace:
    """The instances of `schema`, numbered with attribute 0 as the least significant digit."""

    def __init__(self, schema: Schema) -> None:
        self.sizes = [attribute.size for attribute in schema]
        self.strides = list(accumulate(self.sizes, mul, initial=1))
        """The weight of each attribute's digit, followed by the number of instances."""
        self.universe: TruthTable = (1 << self.strides[-1]) - 1
        self._condition_tables: dict[tuple[int, int], TruthTable] = {}

    def evaluate_formula(self, formula: Formula) -> TruthTable:
        if isinstance(formula, Condition):
            return self.evaluate_condition(formula.attribute_index, formula.mask)
        check_deadline()
        if isinstance(formula, And):
            return reduce(and_, map(self.evaluate_formula, formula.operands), self.universe)
        if isinstance(formula, Or):
            return reduce(or_, map(self.evaluate_formula, formula.operands), 0)
        if isinstance(formula, Not):
            return self.universe ^ self.evaluate_formula(formula.operand)
        left, right = self.evaluate_formula(formula.left), self.evaluate_formula(formula.right)
        return self.universe ^ left ^ right

    def evaluate_condition(self, attribute_index: int, mask: int) -> TruthTable:
        """Return the instances whose value code of `attribute_index` is in `mask`."""
        if (table := self._condition_tables.get((attribute_index, mask))) is None:
            check_deadline()
            stride, period = self.strides[attribute_index : attribute_index + 2]
            table = 0
            for low, high in iter_runs(mask):
                table |= (1 << (high + 1) * stride) - (1 << low * stride)
            while period < self.strides[-1]:
                table |= table << period
                period *= 2
            table = self._condition_tables[attribute_index, mask] = table & self.universe
        return table

    def decode_minterm(self, minterm_index: int) -> Instance:
        digits = zip(self.strides, self.sizes, strict=False)
        return tuple(minterm_index // stride % size for stride, size in digits)
