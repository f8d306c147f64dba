"""Serialization of schemas."""
