"""A sympy printer for one condition that preserves operand order and symbol names."""

from collections.abc import Sequence
from typing import Any

from sympy import Basic, Not, Or, Symbol, false
from sympy.printing.printer import Printer


class OrderedPrinter(Printer):  # type: ignore[misc]
    """sympy's built-in printers sort the operands, and subscript names like `a1` or `a_b`."""

    def __init__(self, not_: str, or_: str, true: str, false: str) -> None:
        super().__init__()
        self._not, self._or, self._true, self._false = not_, or_, true, false

    def format_disjunction(self, atoms: Sequence[str], is_negated: bool) -> str:
        """Format the disjunction of `atoms`, or its negation if `is_negated`."""
        symbols = [Symbol(atom) for atom in atoms]
        # `Or(...)` sorts its arguments even with `evaluate=False`.
        expression = Basic.__new__(Or, *symbols) if len(symbols) > 1 else (*symbols, false)[0]
        if is_negated:
            expression = Not(expression, evaluate=not symbols)
        return str(self.doprint(expression))

    def _print_Symbol(self, symbol: Any) -> str:
        return str(symbol.name)

    def _print_Not(self, negation: Any) -> str:
        return f"{self._not}{self._print(negation.args[0])}"

    def _print_Or(self, disjunction: Any) -> str:
        return f"({self._or.join(map(self._print, disjunction._args))})"

    def _print_BooleanTrue(self, _: Any) -> str:
        return self._true

    def _print_BooleanFalse(self, _: Any) -> str:
        return self._false
