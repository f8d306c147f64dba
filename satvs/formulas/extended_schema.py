"""Conversion between a schema and its extension by the unseen values that formulas name."""

from satvs.model.attributes import Attribute
from satvs.model.connectives import map_conditions
from satvs.model.formula import Condition, Formula
from satvs.model.schema import Schema, Term


def widen_term(term: Term, schema: Schema, extended_schema: Schema) -> Term:
    """Convert `term` from `schema` to `extended_schema`, whose added values were unseen."""
    return tuple(map(_widen_mask, term, schema, extended_schema, strict=True))


def _widen_mask(mask: int, original: Attribute, extended: Attribute) -> int:
    result = mask & original.known_values_mask
    if mask & original.missing_mask:
        result |= extended.missing_mask
    if mask & original.unseen_mask:
        result |= extended.known_values_mask & ~original.known_values_mask | extended.unseen_mask
    return result


def narrow_term(term: Term, extended_schema: Schema, schema: Schema) -> Term:
    """Return the smallest cube over `schema` that contains `term`, a cube of `extended_schema`."""
    return tuple(map(_narrow_mask, term, extended_schema, schema, strict=True))


def _narrow_mask(mask: int, extended: Attribute, original: Attribute) -> int:
    result = mask & original.known_values_mask
    if mask & extended.missing_mask:
        result |= original.missing_mask
    if mask & ~original.known_values_mask & ~extended.missing_mask:
        result |= original.unseen_mask
    return result


def narrow_formula(formula: Formula, extended_schema: Schema, schema: Schema) -> Formula:
    """Restrict `formula` to the instances that have no value added by `extended_schema`."""

    def narrow_condition(condition: Condition) -> Condition:
        index, mask = condition.attribute_index, condition.mask
        # The added codes lie between the original ones and the missing and unseen codes.
        attribute = schema[index]
        special_bits = mask >> len(extended_schema[index].values) << len(attribute.values)
        return Condition(index, mask & attribute.known_values_mask | special_bits)

    return formula if extended_schema == schema else map_conditions(formula, narrow_condition)
