"""Conversion of formulas to sympy Boolean expressions."""

from decimal import Decimal
from typing import Any

import sympy

from satvs.formulas.notation.latex import escape_latex
from satvs.formulas.notation.logic import UNICODE_SYMBOLS
from satvs.formulas.notation.row_predicate import list_intervals
from satvs.formulas.sympy_import import CALL_REGEX
from satvs.model.attributes import Attribute
from satvs.model.formula import And, Condition, Formula, Or
from satvs.model.schema import Schema


class VerbatimSymbol(sympy.Symbol):  # type: ignore[misc]
    """A symbol that prints its name literally. sympy would subscript `a1` or `a_b`."""

    def _pretty(self, printer: Any) -> Any:
        return printer.emptyPrinter(self.name)

    def _latex(self, printer: Any) -> str:
        return rf"\text{{{escape_latex(self.name)}}}"

    def _eval_subs(self, old: Any, new: Any) -> Any:
        """Let `subs` match any symbol or string with the same name."""
        return new if old.is_Symbol and old.name == self.name else None


class ConditionSymbol(VerbatimSymbol):
    """A symbol whose name is a condition in logic notation, which `parse_sympy` parses back."""

    is_condition = True


def build_sympy_expression(schema: Schema, formula: Formula) -> Any:
    """Convert the DNF or CNF `formula` to a sympy Boolean."""
    if isinstance(formula, Condition):
        return _build_condition(schema[formula.attribute_index], formula.mask)
    assert isinstance(formula, And | Or)
    connective = sympy.And if isinstance(formula, And) else sympy.Or
    return connective(*(build_sympy_expression(schema, operand) for operand in formula.operands))


def _build_condition(attribute: Attribute, mask: int) -> Any:
    name = attribute.name
    # sympy rewrites ¬(x ≤ 1) to x > 1, which is unsound if x can be missing.
    if attribute.is_numeric and not attribute.has_missing:
        symbol = sympy.Symbol(name)
        if sympy.pretty(symbol) != name:
            symbol = VerbatimSymbol(name)
        return sympy.Or(
            *(
                sympy.And(*(_build_relation(symbol, *comparison) for comparison in interval))
                for interval in list_intervals(attribute, mask)
            )
        )
    is_negated, parts = attribute.describe_mask(mask)
    if attribute.is_propositional and parts == ("true",) and not CALL_REGEX.fullmatch(name):
        expression = sympy.Symbol(name)
    else:
        atoms = (UNICODE_SYMBOLS.format_atom(attribute, part) for part in parts)
        expression = sympy.Or(*map(ConditionSymbol, atoms))
    return sympy.Not(expression) if is_negated else expression


def _build_relation(symbol: Any, operator: str, bound: str) -> Any:
    value = Decimal(bound)
    number = sympy.Integer(int(value)) if value == int(value) else sympy.Float(bound)
    return sympy.Rel(symbol, number, "==" if operator == "=" else operator)
