"""The parser of schema files, in which users declare attributes in TOML."""

import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from satvs import limits
from satvs.errors import InputError
from satvs.files import PathLike
from satvs.messages import Option, format_list, format_suggestion
from satvs.model.attributes import (
    Attribute,
    ColumnSource,
    IntegerRange,
    Nominal,
    Numeric,
    Ordered,
    Taxonomy,
    Temporal,
)
from satvs.model.schema import Schema
from satvs.tables.cell_text import clean_text, format_value
from satvs.tables.name_matching import MAX_SUGGESTION_CANDIDATES
from satvs.tables.readers.decoding import open_binary, open_text
from satvs.tables.table import MISSING_TEXTS

FORMAT_VERSION = 1

type Aliases = tuple[tuple[str, str], ...]


def read_schema(declaration: PathLike | Mapping[str, Any], encoding: str | None = None) -> Schema:
    """Parse a schema file, or a mapping with the content of its `[attributes]` table.

    A numeric or date attribute has no values until a table supplies them.
    """
    if isinstance(declaration, Mapping):
        source, entries = "the schema", declaration
    elif isinstance(declaration, str | os.PathLike):
        source, entries = str(declaration), _read_entries(Path(declaration), encoding)
    else:
        raise InputError(
            t"{Option('schema')} must be a file path or a dict, got {type(declaration).__name__}"
        )
    limits.COLUMNS.check(len(entries), source)
    attributes: dict[str, Attribute] = {}
    integer_count = 0
    for key, entry in entries.items():
        name = clean_text(format_value(key))
        try:
            if not name or name in attributes:
                raise InputError("declared twice" if name else "the name is empty")
            attribute = attributes[name] = parse_attribute(name, entry)
            integer_count += len(attribute.values) * attribute.is_integer_range
            limits.DECLARED_INTEGERS.check(integer_count)
        except InputError as error:
            raise type(error)(t"{source}: attribute {name!r}: {error}") from None
    return Schema(tuple(attributes.values()))


def _read_entries(path: Path, encoding: str | None) -> Mapping[str, Any]:
    """Return the `[attributes]` table of the file at `path`."""
    try:
        with open_binary(path) as stream, open_text(stream, str(path), encoding) as text:
            # Numbers keep their source text, so that 3.10 differs from 3.1.
            document = tomllib.loads(text.read(), parse_float=str)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    hint = "; attributes go under [attributes]"
    _check_keys(document, ("attributes", "format"), f"{path}: ", hint)
    if (version := document.get("format", FORMAT_VERSION)) != FORMAT_VERSION:
        raise InputError(
            f"{path}: this satvs reads schemas of format {FORMAT_VERSION} only, got {version!r}"
        )
    entries = document.get("attributes")
    if not isinstance(entries, dict) or not entries:
        raise InputError(f"{path} declares nothing under [attributes]")
    return {name: _spell_booleans(entry) for name, entry in entries.items()}


def _spell_booleans(entry: object) -> object:
    """Replace the Boolean values that `entry` lists by their TOML text, `true` or `false`."""

    def spell_value(value: object) -> object:
        return str(value).lower() if isinstance(value, bool) else value

    if isinstance(entry, list):
        return list(map(spell_value, entry))
    if not isinstance(entry, dict) or "tree" in entry:
        return entry
    entry = {k: list(map(spell_value, v)) if isinstance(v, list) else v for k, v in entry.items()}
    if isinstance(aliases := entry.get("aliases"), dict):
        entry["aliases"] = {alias: spell_value(value) for alias, value in aliases.items()}
    return entry


def _check_keys(
    keys: Iterable[object], valid_keys: Collection[str], prefix: str = "", default_hint: str = ""
) -> None:
    for key in keys:
        if key not in valid_keys:
            hint = format_suggestion(str(key), valid_keys) or default_hint
            hint = hint or f"; the keys are {format_list(valid_keys)}"
            raise InputError(f"{prefix}unknown key {key!r}{hint}")


def parse_attribute(name: str, entry: object) -> Attribute:
    """Parse one `entry` of the `[attributes]` table."""
    if not isinstance(entry, Mapping):
        entry = {"values": entry}
    _check_keys(entry, [*_PARSERS, "aliases"])
    kinds = [kind for kind in _PARSERS if kind in entry]
    if len(kinds) != 1:
        raise InputError(f"expected exactly one of the keys {format_list(_PARSERS)}")
    alias_table = entry.get("aliases", {})
    if not isinstance(alias_table, Mapping):
        raise InputError('aliases must be a table, such as { Light = "Weak" }')
    aliases = tuple((_parse_value(alias), _parse_value(v)) for alias, v in alias_table.items())
    attribute = _PARSERS[kinds[0]](name, entry[kinds[0]], aliases)
    values = set(attribute.values) if aliases else set()
    for alias, value in aliases:
        if alias in values:
            raise InputError(f"the alias {alias!r} is also a value")
        if value not in values:
            hint = format_suggestion(value, attribute.values[:MAX_SUGGESTION_CANDIDATES])
            raise InputError(f"the alias {alias!r} refers to the undeclared value {value!r}{hint}")
    return attribute


def _parse_value(value: object) -> str:
    if isinstance(value, Mapping | list | tuple):
        raise InputError(f"a value must be a string or a number, got {type(value).__name__}")
    text = clean_text(format_value(value))
    if text in MISSING_TEXTS:
        raise InputError(f"{text!r} denotes a missing value, which cannot be declared")
    return text


def _parse_values(entry: object) -> tuple[str, ...]:
    if not isinstance(entry, list | tuple | range) or not entry:
        raise InputError('expected a non-empty list of values, such as ["Sunny", "Rainy"]')
    limits.VALUES.check(len(entry))
    values = tuple(map(_parse_value, entry))
    _check_distinct(values)
    return values


def _check_distinct(names: Iterable[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise InputError(f"duplicate name {name!r}")
        seen.add(name)


def _parse_integer_range(name: str, entry: object, aliases: Aliases) -> Attribute:
    match entry:
        case [int(low), int(high)] if low <= high and bool not in (type(low), type(high)):
            limits.INTEGER_RANGE.check(high - low + 1)
            if max(-low, high) >= 2**63:
                raise InputError("integers must fit in 64 bits")
            return IntegerRange(name, tuple(map(str, range(low, high + 1))), aliases=aliases)
    raise InputError("integers must be [minimum, maximum], such as [0, 10]")


def _parse_numeric(name: str, entry: object, aliases: Aliases) -> Attribute:
    if entry is not True or aliases:
        raise InputError("a numeric attribute must be { numeric = true }, with no aliases")
    return Numeric(name, ())


def _parse_date(name: str, entry: object, aliases: Aliases) -> Attribute:
    date_format = entry if isinstance(entry, str) and re.search("%[Yy]", entry) else None
    if (entry is not True and date_format is None) or aliases:
        raise InputError(
            "a date attribute must be { date = true }, or a format with a year such as "
            '{ date = "%d/%m/%Y" }, with no aliases'
        )
    return Temporal(name, (), source=ColumnSource(date_format=date_format))


def _parse_taxonomy(name: str, entry: object, aliases: Aliases) -> Attribute:
    leaves: list[str] = []
    nodes: list[tuple[str, int]] = []

    def visit_children(children: object, depth: int) -> None:
        """Visit a table of named nodes, or a list of leaves and such tables."""
        limits.TREE_DEPTH.check(depth)
        if not isinstance(children, Mapping | list | tuple) or not children:
            raise InputError('expected a tree, such as { polygon = ["square", "triangle"] }')
        for child in [children] if isinstance(children, Mapping) else children:
            if not isinstance(child, Mapping):
                leaves.append(_parse_value(child))
                continue
            for node_name, subtree in child.items():
                first_leaf = len(leaves)
                if subtree in ([], {}):
                    leaves.append(_parse_value(node_name))
                else:
                    visit_children(subtree, depth + 1)
                    nodes.append((_parse_value(node_name), (1 << len(leaves)) - (1 << first_leaf)))
        limits.TREE_LEAVES.check(len(leaves))
        if not leaves or (nodes and not nodes[-1][1]):
            raise InputError("the tree has an empty branch")

    visit_children(entry, 0)
    _check_distinct([*leaves, *(node_name for node_name, _ in nodes)])
    return Taxonomy(name, tuple(leaves), nodes=tuple(nodes), aliases=aliases)


_PARSERS: dict[str, Callable[[str, object, Aliases], Attribute]] = {
    "values": lambda name, entry, aliases: Nominal(name, _parse_values(entry), aliases=aliases),
    "order": lambda name, entry, aliases: Ordered(name, _parse_values(entry), aliases=aliases),
    "integers": _parse_integer_range,
    "numeric": _parse_numeric,
    "date": _parse_date,
    "tree": _parse_taxonomy,
}
