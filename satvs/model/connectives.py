"""Formula constructors that fold constants and merge the conditions on one attribute."""

from collections.abc import Callable, Iterable
from operator import and_, or_

from satvs.model.formula import And, Condition, Formula, Iff, Not, Or
from satvs.model.schema import Schema

TRUE_FORMULA = And(())
FALSE_FORMULA = Or(())


def make_condition(schema: Schema, attribute_index: int, mask: int) -> Formula:
    if mask == schema.top[attribute_index]:
        return TRUE_FORMULA
    return Condition(attribute_index, mask) if mask else FALSE_FORMULA


def negate_formula(schema: Schema, formula: Formula) -> Formula:
    if isinstance(formula, Condition):
        index = formula.attribute_index
        return Condition(index, schema.top[index] & ~formula.mask)
    match formula:
        case Not(operand):
            return operand
        case And(()):
            return FALSE_FORMULA
        case Or(()):
            return TRUE_FORMULA
    return Not(formula)


def combine_formulas(
    schema: Schema, connective: type[And | Or], formulas: Iterable[Formula]
) -> Formula:
    """Return the flattened conjunction or disjunction of `formulas`."""
    is_conjunction = connective is And
    annihilator = FALSE_FORMULA if is_conjunction else TRUE_FORMULA
    conditions: dict[int, Condition] = {}
    compound_operands: list[Formula] = []
    for formula in formulas:
        for operand in formula.operands if isinstance(formula, connective) else (formula,):
            if not isinstance(operand, Condition):
                compound_operands.append(operand)
            elif previous := conditions.get(index := operand.attribute_index):
                merge_masks = and_ if is_conjunction else or_
                conditions[index] = Condition(index, merge_masks(previous.mask, operand.mask))
            else:
                conditions[index] = operand
    operands: list[Formula] = []
    for index, condition in conditions.items():
        if 0 != condition.mask != schema.top[index]:
            operands.append(condition)
        elif bool(condition.mask) != is_conjunction:
            return annihilator
    for operand in compound_operands:
        if not isinstance(operand, And | Or) or operand.operands:
            operands.append(operand)
        elif not isinstance(operand, connective):
            return annihilator
    return operands[0] if len(operands) == 1 else connective(tuple(operands))


def map_conditions(formula: Formula, convert: Callable[[Condition], Formula]) -> Formula:
    """Return `formula` with `convert` applied to each condition. Nothing is folded or merged."""
    if isinstance(formula, Condition):
        return convert(formula)
    if isinstance(formula, Not):
        return Not(map_conditions(formula.operand, convert))
    if isinstance(formula, Iff):
        return Iff(map_conditions(formula.left, convert), map_conditions(formula.right, convert))
    return type(formula)(tuple([map_conditions(item, convert) for item in formula.operands]))


def collect_conditions(formula: Formula) -> list[Condition]:
    """Return every occurrence of a condition in `formula`."""
    conditions, stack = [], [formula]
    while stack:
        if isinstance(node := stack.pop(), Condition):
            conditions.append(node)
        elif isinstance(node, Not):
            stack.append(node.operand)
        elif isinstance(node, Iff):
            stack += (node.left, node.right)
        else:
            stack += node.operands
    return conditions
