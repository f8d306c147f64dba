"""Decoding of an instance to concrete values."""

from satvs.model.schema import Instance, Schema


def decode_instance(schema: Schema, instance: Instance) -> dict[str, str | None]:
    """Map each attribute name to its value: None if missing, and a fresh name if unseen."""
    return {
        attribute.name: attribute.get_value(code)
        for attribute, code in zip(schema, instance, strict=True)
    }
