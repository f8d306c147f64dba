"""Mitchell's vector notation: `<Sunny, ?, {a, b}, ¬{c}, (2.45, 4.75]>`."""

from satvs.formulas.lexical import EMPTY_SET_SYMBOLS, MISSING_KEYWORD, WILDCARD, format_value
from satvs.formulas.notation.base import memoise_formatter
from satvs.model.attributes import Attribute, Bound, MaskPart, ValueRange
from satvs.model.schema import Schema, Term
from satvs.model.term import iter_conditions


def format_vector(schema: Schema, term: Term | None) -> str:
    """Format `term`, or the empty hypothesis `<Ø, Ø>` if it is None."""
    if term is None:
        return f"<{', '.join([EMPTY_SET_SYMBOLS[0]] * max(1, len(schema)))}>"
    entries = [WILDCARD] * len(schema)
    for attribute_index, mask in iter_conditions(schema, term):
        entries[attribute_index] = format_vector_entry(schema[attribute_index], mask)
    return f"<{', '.join(entries)}>"


@memoise_formatter
def format_vector_entry(attribute: Attribute, mask: int) -> str:
    """Format the vector entry that allows the value codes of `attribute` in `mask`."""
    is_negated, parts = attribute.describe_mask(mask)
    if not parts:
        return WILDCARD if is_negated else EMPTY_SET_SYMBOLS[0]
    items = ", ".join(_format_part(attribute, part) for part in parts)
    return items if len(parts) == 1 and not is_negated else f"{'¬' * is_negated}{{{items}}}"


def _format_part(attribute: Attribute, part: MaskPart) -> str:
    if not isinstance(part, ValueRange):
        return MISSING_KEYWORD if part is None else format_value(part)
    low, high = part
    if not attribute.is_continuous:
        low, high = low or Bound(attribute.values[0]), high or Bound(attribute.values[-1])
    left = "(-∞" if low is None else ("(" if low.strict else "[") + format_value(low.value)
    right = "∞)" if high is None else format_value(high.value) + (")" if high.strict else "]")
    return f"{left}, {right}"
