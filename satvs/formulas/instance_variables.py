"""SAT variables for an unknown instance, and the Tseitin encoding of formulas over it."""

from collections.abc import Sequence

from satvs.bitset import iter_set_bits
from satvs.model.formula import And, Condition, Formula, Iff, Not, Or
from satvs.model.schema import Instance, Schema
from satvs.solvers.cnf import Cnf
from satvs.solvers.sat import is_true_in_model


class InstanceVariables:
    """A one-hot encoding: `value_literals[attribute_index][value_code]`, exactly one true each."""

    def __init__(self, cnf: Cnf, schema: Schema) -> None:
        self.cnf = cnf
        self.schema = schema
        self.value_literals = [self._add_one_hot_literals(attribute.size) for attribute in schema]

    def encode_formula(self, formula: Formula) -> int:
        """Return a literal that is true iff the instance satisfies `formula`."""
        cnf = self.cnf
        match formula:
            case Condition(attribute_index, mask):
                literals = self.value_literals[attribute_index]
                complement = self.schema[attribute_index].full_mask & ~mask
                if complement.bit_count() < mask.bit_count():
                    return -cnf.define_or(literals[code] for code in iter_set_bits(complement))
                return cnf.define_or(literals[code] for code in iter_set_bits(mask))
            case Not(operand):
                return -self.encode_formula(operand)
            case And(operands):
                return cnf.define_and([self.encode_formula(operand) for operand in operands])
            case Or(operands):
                return cnf.define_or([self.encode_formula(operand) for operand in operands])
            case Iff(left, right):
                return cnf.define_iff(self.encode_formula(left), self.encode_formula(right))

    def decode_model(self, model: Sequence[int]) -> Instance:
        """Return the value code that `model` assigns to each attribute."""
        return tuple(
            next(code for code, literal in enumerate(literals) if is_true_in_model(literal, model))
            for literals in self.value_literals
        )

    def _add_one_hot_literals(self, size: int) -> list[int]:
        if size == 2:
            variable = self.cnf.add_variable()
            return [-variable, variable]
        literals = [self.cnf.add_variable() for _ in range(size)]
        self.cnf.add_clause(literals)
        self.cnf.add_at_most(literals, 1)
        return literals
