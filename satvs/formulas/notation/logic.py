"""The logic notation: `(Sky(Sunny) ∨ Sky(Cloudy)) ∧ ¬Wind(Weak)`."""

from collections.abc import Callable
from dataclasses import dataclass

from satvs.formulas.lexical import MISSING_KEYWORD, format_name, format_value, quote_string
from satvs.formulas.notation.base import Notation, memoise_formatter
from satvs.model.attributes import Attribute, Bound, MaskPart, ValueRange
lazy from satvs.formulas.notation.sympy_printer import OrderedPrinter

_UNSEEN_LABEL = "(any other)"


@dataclass(frozen=True)
class LogicSymbols:
    """The operator spellings of one variant of the logic notation."""

    not_: str = "¬"
    and_: str = " ∧ "
    or_: str = " ∨ "
    true: str = "⊤"
    false: str = "⊥"
    less_equal: str = "≤"
    greater_equal: str = "≥"
    format_lexeme: Callable[[str], str] = str
    """Adds markup to a name or value that is already quoted where necessary."""

    def make_notation(self) -> Notation:
        formatter = memoise_formatter(self.format_condition)
        return Notation(formatter, self.and_, self.or_, self.true, self.false)

    def format_condition(self, attribute: Attribute, mask: int) -> str:
        is_negated, parts = attribute.describe_mask(mask)
        atoms = [self.format_atom(attribute, part) for part in parts]
        if len(atoms) == 1 and not is_negated:  # There is no connective to import sympy for.
            return atoms[0]
        printer = OrderedPrinter(self.not_, self.or_, self.true, self.false)
        return printer.format_disjunction(atoms, is_negated)

    def format_atom(self, attribute: Attribute, part: MaskPart) -> str:
        """Format the proposition that the value of `attribute` is in `part`."""
        name = self.format_lexeme(format_name(attribute.name, is_standalone=True))
        match part:
            case ValueRange(Bound() as low, Bound() as high):
                left, right = ("<" if bound.strict else self.less_equal for bound in (low, high))
                low_text, high_text = self._format_value(low.value), self._format_value(high.value)
                return f"{low_text} {left} {name} {right} {high_text}"
            case ValueRange(Bound(value, strict), None):
                return f"{name} {'>' if strict else self.greater_equal} {self._format_value(value)}"
            case ValueRange(None, Bound(value, strict)):
                return f"{name} {'<' if strict else self.less_equal} {self._format_value(value)}"
            case str() if attribute.is_numeric or attribute.is_temporal:
                return f"{name} = {self._format_value(part)}"
            case str() if attribute.is_propositional:
                return name
        assert not isinstance(part, ValueRange)
        return f"{self.format_lexeme(format_name(attribute.name))}({self._format_value(part)})"

    def _format_value(self, value: str | None) -> str:
        return self.format_lexeme(MISSING_KEYWORD if value is None else format_value(value))


UNICODE_SYMBOLS = LogicSymbols()
LOGIC = UNICODE_SYMBOLS.make_notation()


def format_condition(attribute: Attribute, mask: int) -> str:
    """Format the condition that the value code of `attribute` is in `mask`."""
    return LOGIC.format_condition(attribute, mask)


def format_value_code(attribute: Attribute, value_code: int) -> str:
    """Format `value_code` for a table cell or a sentence, quoted only if it is ambiguous."""
    if value_code >= len(attribute.values):
        return MISSING_KEYWORD if attribute.missing_mask >> value_code & 1 else _UNSEEN_LABEL
    value = attribute.values[value_code]
    is_unambiguous = value.isprintable() and value not in ("", MISSING_KEYWORD, _UNSEEN_LABEL)
    return value if is_unambiguous else quote_string(value)
