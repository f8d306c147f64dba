"""Removal of training data from a schema, so that stored rules reveal only what they test."""

from collections.abc import Collection, Sequence

from satvs.bitset import iter_set_bits, make_mask
from satvs.model.attributes import Attribute, Numeric, make_placeholder
from satvs.model.schema import Schema, Term


def redact_schema(schema: Schema, terms: Sequence[Term]) -> tuple[Schema, list[Term]]:
    """Return the least schema under which `terms` keep their meaning, and `terms` under it.

    An untested attribute becomes a placeholder, and a numeric one keeps only its used thresholds.
    """
    redactions = [
        _redact_attribute(attribute, {term[index] for term in terms})
        for index, attribute in enumerate(schema)
    ]
    redacted_terms = [
        tuple(new_masks[mask] for (_, new_masks), mask in zip(redactions, term, strict=True))
        for term in terms
    ]
    return Schema(tuple(attribute for attribute, _ in redactions)), redacted_terms


def _redact_attribute(
    attribute: Attribute, masks: Collection[int]
) -> tuple[Attribute, dict[int, int]]:
    """Return the redacted attribute, and its equivalent of each of `masks`."""
    if all(mask == attribute.full_mask for mask in masks):
        return make_placeholder(attribute.name), {attribute.full_mask: 1}
    if not isinstance(attribute, Numeric):
        return attribute, {mask: mask for mask in masks}
    inner_mask = attribute.known_values_mask >> 1
    cuts = sorted({code for m in masks for code in iter_set_bits((m ^ m >> 1) & inner_mask)})
    # One old code stands for each new one: the last of each interval, then the missing value.
    old_codes = [*cuts, *range(len(attribute.values) - 1, attribute.size)]
    return attribute.keep_thresholds(cuts), {
        mask: make_mask(code for code, old in enumerate(old_codes) if mask >> old & 1)
        for mask in masks
    }
