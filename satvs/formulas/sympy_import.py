"""Conversion of sympy Boolean expressions to syntax trees, without evaluating them."""

import re
from contextlib import suppress
from decimal import Context, Inexact
from typing import Any

import sympy
from sympy.logic import boolalg

from satvs import limits
from satvs.errors import InputError
from satvs.formulas.parser import parse_formula
from satvs.formulas.syntax import (
    FALSE_NODE,
    TRUE_NODE,
    ConditionNode,
    Lexeme,
    SyntaxNode,
    make_comparison,
    make_compound,
    make_implication,
    make_negation,
    make_xor,
)

CALL_REGEX = re.compile(r".+\(.+\)")


def parse_sympy(expression: Any) -> SyntaxNode:
    return _SympyConverter().convert_expression(expression, 0)


class _SympyConverter:
    def __init__(self) -> None:
        self._node_count = 0

    def convert_expression(self, expression: Any, depth: int) -> SyntaxNode:
        # An expression is a DAG, so its tree can be exponentially larger.
        self._node_count += 1
        limits.FORMULA_LENGTH.check(self._node_count, "formula")
        limits.FORMULA_DEPTH.check(depth, "formula")

        def convert_operands(*operands: Any) -> list[SyntaxNode]:
            return [self.convert_expression(operand, depth + 1) for operand in operands]

        match expression:
            case bool() | boolalg.BooleanAtom():
                return TRUE_NODE if expression else FALSE_NODE
            case sympy.Symbol():
                return _convert_symbol(expression)
            case sympy.Rel():
                operator = "=" if expression.rel_op == "==" else expression.rel_op
                left, right = _make_lexeme(expression.lhs), _make_lexeme(expression.rhs)
                return make_comparison(left, operator, right)
            case boolalg.ITE(args=(condition, if_true, if_false)):
                branches = [(condition, if_true), (sympy.Not(condition, evaluate=False), if_false)]
                terms = [make_compound("and", convert_operands(*branch)) for branch in branches]
                return make_compound("or", terms)
            case boolalg.Equivalent(args=(first, *others)):
                pairs = [make_compound("iff", convert_operands(first, other)) for other in others]
                return make_compound("and", pairs)
            case sympy.And():
                return make_compound("and", convert_operands(*expression.args))
            case sympy.Or():
                return make_compound("or", convert_operands(*expression.args))
            case sympy.Not():
                return make_negation(*convert_operands(*expression.args))
            case sympy.Implies():
                return make_implication(convert_operands(*expression.args))
            case sympy.Xor():
                return make_xor(convert_operands(*expression.args))
        raise InputError(f"expected a Boolean sympy expression, got {type(expression).__name__}")


def _convert_symbol(symbol: Any) -> SyntaxNode:
    """Parse a name such as `Sky(Sunny)` as a condition. Any other name is a proposition."""
    if getattr(symbol, "is_condition", False) or CALL_REGEX.fullmatch(symbol.name):
        return parse_formula(symbol.name)
    return ConditionNode(_make_lexeme(symbol), None)


def _make_lexeme(expression: Any) -> Lexeme:
    if isinstance(expression, sympy.Symbol):
        return Lexeme(expression.name, True, expression.name, 0)
    if expression.is_Float and expression == sympy.Float(number := float(expression)):
        # sympy prints 15 digits of a double, which can have 17.
        return Lexeme(repr(number), False, repr(number), 0)
    if expression.is_Float or expression.is_Integer:
        return Lexeme(str(expression), False, str(expression), 0)
    if expression.is_Rational:
        with suppress(Inexact):
            context = Context(prec=limits.NUMBER_DIGITS.maximum, traps=[Inexact])
            text = str(context.divide(expression.p, expression.q))
            return Lexeme(text, False, text, 0)
    raise InputError(f"a comparison operand must be a symbol or a decimal number, got {expression}")
