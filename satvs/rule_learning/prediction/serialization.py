"""Writing of saved rules, in the format that docs/applying-rules.md specifies."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from satvs.files import PathLike, open_atomic
from satvs.model.attributes import Attribute, Numeric, RealLine, Temporal
from satvs.model.schema import Schema
from satvs.tables.schema_io.json import serialize_schema

FORMAT_NAME = "satvs rules"
FORMAT_VERSION = 2


def save_rules(
    model_keys: dict[str, Any], schema: Schema, path: PathLike, input_paths: Iterable[Path]
) -> None:
    """Write `model_keys` and the redacted `schema` to `path`, atomically."""
    tested_attributes = tuple(_make_storable(a) for a in schema if not a.is_placeholder)
    document = {
        "format": FORMAT_NAME,
        "version": FORMAT_VERSION,
        **model_keys,
        "columns": [None if a.is_placeholder else a.name for a in schema],
        "schema": serialize_schema(Schema(tested_attributes)),
    }
    with open_atomic(path, input_paths) as stream:
        json.dump(document, stream, ensure_ascii=False, indent=2)
        stream.write("\n")


def _make_storable(attribute: Attribute) -> Attribute:
    """Convert the real line of loaded rules back to thresholds. The formulas keep the operators."""
    if not isinstance(attribute, RealLine):
        return attribute
    kind = Temporal if attribute.is_temporal else Numeric
    template = kind(attribute.name, (), has_missing=attribute.has_missing, source=attribute.source)
    return template.with_thresholds(attribute.points)
