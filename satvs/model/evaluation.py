"""Vectorised evaluation of a formula on coded rows."""

import numpy as np

from satvs.bitset import BoolArray
from satvs.deadline import check_deadline
from satvs.model.dataset import CodeArray
from satvs.model.formula import And, Condition, Formula, Iff, Not, Or
from satvs.model.schema import Schema


def evaluate_formula(formula: Formula, schema: Schema, codes: CodeArray) -> BoolArray:
    """Return whether each row of `codes` satisfies `formula`. Both use the codes of `schema`."""
    check_deadline()
    match formula:
        case Condition(attribute_index, mask):
            return schema[attribute_index].evaluate(mask, codes[:, attribute_index])
        case Not(operand):
            return ~evaluate_formula(operand, schema, codes)
        case Iff(left, right):
            return ~(evaluate_formula(left, schema, codes) ^ evaluate_formula(right, schema, codes))
        case And(operands) | Or(operands):
            combine = np.logical_and if isinstance(formula, And) else np.logical_or
            result = np.full(len(codes), isinstance(formula, And))
            for operand in operands:
                combine(result, evaluate_formula(operand, schema, codes), out=result)
            return result
