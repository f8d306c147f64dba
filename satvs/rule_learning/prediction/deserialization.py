"""Reading of saved rules, in every released format version."""

import json
from collections.abc import Sequence
from itertools import count, filterfalse
from pathlib import Path
from typing import Any, Literal

import msgspec

from satvs import limits
from satvs.errors import InputError
from satvs.files import PathLike
from satvs.model.attributes import make_placeholder
from satvs.model.schema import Schema
from satvs.rule_learning.prediction.base import LabelledRule, RulePredictor
from satvs.rule_learning.prediction.rule_list import RuleList
from satvs.rule_learning.prediction.rule_model import ClassRecord, RuleModel
from satvs.rule_learning.prediction.serialization import FORMAT_NAME, FORMAT_VERSION
from satvs.tables.readers.json import build_json_object
from satvs.tables.schema_io.json import deserialize_schema
lazy from satvs.formulas.binding import bind_formulas, bind_formulas_exactly
lazy from satvs.formulas.normal_form import expand_to_dnf


class _SavedRules(msgspec.Struct):
    """The keys that every file has. Unknown keys are ignored."""

    version: Literal[1, 2]
    target: str
    labels: list[str]
    schema: dict[str, Any]
    columns: list[str | None] = []
    """The training attributes in order, with None for an untested one."""


class _SavedRuleSets(msgspec.Struct):
    classes: dict[str, Any]


class _SavedClass(msgspec.Struct):
    rules: list[str]


class _SavedListRule(msgspec.Struct):
    logic: str
    label: str = msgspec.field(name="class")


class _SavedRuleList(msgspec.Struct):
    rules: list[_SavedListRule]
    default_class: str


def load_rules(path: PathLike) -> RulePredictor:
    """Read the saved rules at `path`. Raise `InputError` if the file is unreadable or invalid."""
    try:
        document = json.loads(Path(path).read_bytes(), object_pairs_hook=build_json_object)
        json.dumps(document, ensure_ascii=False).encode()  # Fails on a lone surrogate.
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a saved rules file: invalid JSON: {error}") from error
    try:
        return _parse_predictor(document, Path(path))
    except InputError as error:
        raise type(error)(t"{path}: {error}") from error


def _parse_predictor(document: object, path: Path) -> RulePredictor:
    if not isinstance(document, dict) or document.get("format") != FORMAT_NAME:
        raise InputError(f"not a saved rules file: expected the key 'format' to be {FORMAT_NAME!r}")
    if isinstance(version := document.get("version"), int) and version > FORMAT_VERSION:
        raise InputError(f"format version {version} requires a newer satvs")
    saved = _validate_object(document, _SavedRules)
    if saved.version == 1 or "classes" in document:
        return _parse_rule_sets(saved, _validate_object(document, _SavedRuleSets), path)
    rule_list = _validate_object(document, _SavedRuleList)
    schema, rules = _bind_rules(saved, rule_list.rules)
    used_labels = [*(rule.label for rule in rules), rule_list.default_class]
    labels = tuple(dict.fromkeys([*saved.labels, *used_labels]))
    return RuleList(
        schema, saved.target, labels, rules, rule_list.default_class, input_paths=(path,)
    )


def _parse_rule_sets(saved: _SavedRules, rule_sets: _SavedRuleSets, path: Path) -> RuleModel:
    if not rule_sets.classes:
        raise InputError("missing or invalid key: 'classes' must not be empty")
    saved_rules = [
        _SavedListRule(text, label)
        for label, entry in rule_sets.classes.items()
        for text in _validate_object(entry, _SavedClass, f"invalid rules of {label!r}").rules
    ]
    schema, rules = _bind_rules(saved, saved_rules)
    labels = tuple(dict.fromkeys([*saved.labels, *rule_sets.classes]))
    classes = tuple(map(ClassRecord, rule_sets.classes))
    return RuleModel(schema, saved.target, labels, rules, classes, input_paths=(path,))


def _restore_schema(saved: _SavedRules) -> Schema:
    """Return the stored attributes at their training positions, with placeholders between them."""
    limits.COLUMNS.check(len(saved.columns))
    remaining = {attribute.name: attribute for attribute in deserialize_schema(saved.schema)}
    used_names = {saved.target, *remaining}
    # A table without a header has such names, by which its columns then match.
    names = filterfalse(used_names.__contains__, map("column{}".format, count(1)))
    attributes = [
        remaining.pop(name) if name in remaining else make_placeholder(next(names))
        for name in saved.columns
    ]
    return Schema((*attributes, *remaining.values()))


def _bind_rules(
    saved: _SavedRules, rules: Sequence[_SavedListRule]
) -> tuple[Schema, tuple[LabelledRule, ...]]:
    """Return the stored schema, extended by the values that an edit has added, and the terms."""
    texts = [rule.logic for rule in rules]
    # In version 1, a bound stands for the threshold of its gap between the stored values.
    bind = bind_formulas if saved.version == 1 else bind_formulas_exactly
    schema, formulas = bind(texts, _restore_schema(saved))
    return schema, tuple(
        LabelledRule(term, rule.label)
        for rule, formula in zip(rules, formulas, strict=True)
        for term in expand_to_dnf(formula, schema)
    )


def _validate_object[T](
    value: object, struct_type: type[T], context: str = "missing or invalid key"
) -> T:
    try:
        return msgspec.convert(value, struct_type)
    except msgspec.ValidationError as error:
        raise InputError(f"{context}: {error}") from error
