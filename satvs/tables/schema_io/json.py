"""JSON serialization of a schema, for the files that are read without their table."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from itertools import pairwise
from typing import Any

lazy import msgspec

from satvs import limits
from satvs.bitset import make_mask
from satvs.errors import InputError
from satvs.model.attributes import (
    ATTRIBUTE_KINDS,
    Attribute,
    ColumnSource,
    Numeric,
    Taxonomy,
    Temporal,
)
from satvs.model.schema import Schema
from satvs.tables.schema_io.toml import parse_attribute

FORMAT_VERSION = 1

# Thresholds use exact arithmetic, in which 1e999999999 would have a billion digits.
_MAX_EXPONENT = 2_000


def serialize_schema(schema: Schema) -> dict[str, Any]:
    return {"format": FORMAT_VERSION, "attributes": [attribute.to_json() for attribute in schema]}


def deserialize_schema(document: object) -> Schema:
    """Invert `serialize_schema`. Raise `InputError` for any other `document`."""
    match document:
        case {"format": int(version)} if version > FORMAT_VERSION:
            raise InputError(f"the stored schema has format {version}, which needs a newer satvs")
        case {"format": 1, "attributes": list(entries)}:
            limits.COLUMNS.check(len(entries))
            attributes, integer_count = [], 0
            for entry in entries:
                attributes.append(attribute := _deserialize_attribute(entry))
                integer_count += len(attribute.values) * attribute.is_integer_range
                limits.DECLARED_INTEGERS.check(integer_count)
            schema = Schema(tuple(attributes))
            _require(len(schema.attribute_indices) == len(schema), "duplicate attribute name")
            return schema
    raise _make_error("missing or invalid key 'format' or 'attributes'")


def _make_error(reason: str) -> InputError:
    return InputError(f"the stored schema is invalid: {reason}")


def _require(condition: object, reason: str) -> None:
    if not condition:
        raise _make_error(reason)


def _deserialize_attribute(entry: Any) -> Attribute:
    match entry:
        case {"name": str(name), "kind": "integers", "range": bounds}:
            attribute = parse_attribute(name, {"integers": bounds})
        case {"name": str(name), "kind": "numeric" | "date" as kind, "thresholds": list(texts)}:
            template = (Temporal if kind == "date" else Numeric)(name, ())
            attribute = template.with_thresholds(_parse_ascending(template, texts, "thresholds"))
        case {"name": str(name), "kind": str(kind), "values": list(values)} if (
            kind in ATTRIBUTE_KINDS and kind != "integers"
        ):
            _require(
                all(isinstance(value, str) for value in values) and len(set(values)) == len(values),
                f"'values' of {name!r} must be distinct strings",
            )
            attribute = ATTRIBUTE_KINDS[kind](name, tuple(values))
        case _:
            raise _make_error("missing or invalid key 'name', 'kind' or 'values' in an attribute")
    has_missing, is_open = entry.get("missing", False), entry.get("open", False)
    _require(
        type(has_missing) is type(is_open) is bool,
        f"'missing' and 'open' of {name!r} must be Booleans",
    )
    _require(attribute.is_nominal or not is_open, f"{name!r} is not nominal, so it cannot be open")
    aliases = entry.get("aliases", {})
    _require(
        isinstance(aliases, dict)
        and all(isinstance(v, str) and v in attribute.value_codes for v in aliases.values()),
        f"'aliases' of {name!r} must map strings to its values",
    )
    attribute = replace(
        attribute,
        has_missing=has_missing,
        is_open=is_open,
        aliases=tuple(aliases.items()),
        source=_deserialize_source(attribute, entry.get("source", {})),
    )
    if isinstance(attribute, Numeric):
        _parse_ascending(attribute, attribute.values, "values")
    else:
        _require(attribute.size, f"{name!r} has no values")
    if isinstance(attribute, Taxonomy):
        return replace(attribute, nodes=_deserialize_nodes(attribute, entry.get("nodes", {})))
    return attribute


def _parse_ascending(attribute: Numeric, texts: Sequence[Any], key: str) -> list[Decimal]:
    """Convert `texts`, the entry `key` of `attribute`, to numbers, which must be ascending."""
    noun = "dates" if attribute.is_temporal else "numbers"
    reason = f"{key!r} of {attribute.name!r} must be ascending {noun}"
    _require(all(isinstance(text, str) for text in texts), reason)
    try:
        numbers = list(map(attribute.parse_number, texts))
    except InvalidOperation, ValueError:
        raise _make_error(reason) from None
    _require(all(n.is_finite() and abs(n.adjusted()) < _MAX_EXPONENT for n in numbers), reason)
    _require(all(lower < higher for lower, higher in pairwise(numbers)), reason)
    return numbers


def _deserialize_source(attribute: Attribute, entry: Any) -> ColumnSource:
    """Invert `ColumnSource.to_json`."""
    if entry == {}:
        return ColumnSource()
    reason = f"invalid key 'source' in {attribute.name!r}"
    _require(isinstance(entry, dict) and isinstance(entry.get("spellings", {}), dict), reason)
    spellings = list(entry.get("spellings", {}).items())
    try:
        source = msgspec.convert(entry | {"spellings": spellings}, ColumnSource)
    except msgspec.ValidationError as error:
        raise _make_error(f"{reason}: {error}") from None
    _require({value for _, value in source.spellings} <= set(attribute.values), reason)
    return source


def _deserialize_nodes(taxonomy: Taxonomy, nodes: Any) -> tuple[tuple[str, int], ...]:
    """Convert `nodes`, which maps node names to lists of leaf codes, to names and masks."""
    reason = (
        f"'nodes' of {taxonomy.name!r} must map names to nested or disjoint lists of leaf codes"
    )
    leaf_count = len(taxonomy.values)
    _require(isinstance(nodes, dict), reason)
    limits.TREE_LEAVES.check(leaf_count)
    for leaves in nodes.values():
        _require(isinstance(leaves, list) and leaves, reason)
        _require(all(type(leaf) is int and 0 <= leaf < leaf_count for leaf in leaves), reason)
    # In order of decreasing size, all leaves of a node must have the same latest ancestor.
    ancestors = [-1] * leaf_count
    for node_index, leaves in enumerate(sorted(map(set, nodes.values()), key=len, reverse=True)):
        _require(len({ancestors[leaf] for leaf in leaves}) == 1, reason)
        for leaf in leaves:
            ancestors[leaf] = node_index
    return tuple((name, make_mask(leaves)) for name, leaves in nodes.items())
