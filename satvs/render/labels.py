"""Short labels for hypotheses and counts, in diagrams and traces."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.negated_hypothesis import NegatedHypothesis
from satvs.formulas.notation.logic import LOGIC
from satvs.formulas.notation.plain_text import escape_control_characters, format_integer
from satvs.formulas.notation.vector import format_vector
from satvs.model.formula import make_dnf
from satvs.model.schema import Schema, Term
from satvs.render.diagram import Label

# After a comma, unless it is in a short set or an interval; and before a connective.
_LINE_BREAK_PATTERN = re.compile(r"(?<=,) (?![^{\[(]{0,16}[)\]}])| (?=[∧∨] )")
_MIN_ROUNDED_COUNT = 10**30
# In a longer vector, the entries are too hard to match with their attributes.
_MAX_VECTOR_LENGTH = 8


def format_terms(schema: Schema, terms: Sequence[Term], as_logic: bool = False) -> tuple[str, ...]:
    """Format each of `terms`, or Ø: as logic if `as_logic` or `schema` is wide, else as vectors."""
    if as_logic or len(schema) > _MAX_VECTOR_LENGTH:
        term_groups = [[term] for term in terms] or [[]]
        return tuple(LOGIC.format_formula(schema, make_dnf(schema, group)) for group in term_groups)
    return tuple(format_vector(schema, term) for term in terms) or (format_vector(schema, None),)


def format_legend(schema: Schema) -> str:
    """Return the attribute order of the vectors, or an empty string if `schema` is too wide."""
    names = ", ".join(attribute.name for attribute in schema)
    return "" if len(schema) > _MAX_VECTOR_LENGTH else escape_line(f"Attributes: {names}.")


def format_hypothesis_terms(hypothesis: Hypothesis) -> tuple[str, ...]:
    """Format the terms of `hypothesis` like `format_terms`. A negation is a single text."""
    if isinstance(hypothesis, NegatedHypothesis):
        return (f"¬({format_hypothesis(hypothesis.operand)})",)
    return format_terms(hypothesis.schema, hypothesis.terms)


def format_hypothesis(hypothesis: Hypothesis) -> str:
    """Format `hypothesis` on one line, which the parser reads back."""
    if len(hypothesis.schema) > _MAX_VECTOR_LENGTH:
        return hypothesis.logic
    return " ∨ ".join(format_hypothesis_terms(hypothesis))


def format_hypothesis_count(count: int | None) -> str:
    """Return the note on a concept that `count` hypotheses spell; empty for one, or if unknown."""
    return "" if count in (None, 1) else f"({count:,} hypotheses)"


def wrap_label(label: Label, width: int) -> list[str]:
    """Return a line per term of `label`, wrapped between conditions at `width` characters."""
    lines = []
    for term_index, term in enumerate(label.terms):
        first_part, *remaining_parts = _LINE_BREAK_PATTERN.split(escape_line(term))
        lines.append("∨ " * bool(term_index) + first_part)
        for part in remaining_parts:
            if len(lines[-1]) + len(part) < width:
                lines[-1] += " " + part
            else:
                lines.append(part)
    note = format_hypothesis_count(label.hypothesis_count)
    return [*lines, note] if note else lines


def escape_line(text: str) -> str:
    """Escape the line breaks in `text`, and the characters that XML forbids."""
    return escape_control_characters(text).translate(
        {0x0A: "\\n", 0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}
    )


def abbreviate_count(count: int) -> str:
    """Return `count` exactly or, above 30 digits, rounded as in `≈ 4.25e+40`."""
    return format_integer(count) if count < _MIN_ROUNDED_COUNT else f"≈ {Decimal(count):.2e}"


def compute_bar_fraction(count: int, max_count: int) -> float:
    """Map `count` to [0, 1] on a logarithmic scale that ends at `max_count`."""
    return math.log(count + 1) / math.log(max_count + 1) if count else 0.0
