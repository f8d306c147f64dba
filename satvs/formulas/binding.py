"""Name binding: convert user-supplied formulas to formulas over the value codes of a schema."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from satvs.deadline import check_deadline
from satvs.errors import InputError
from satvs.formulas.lexical import WILDCARD, format_name, format_value, quote_string
from satvs.formulas.schema_inference import infer_formula_schema, is_empty_vector, orient_condition
from satvs.formulas.syntax import (
    CompoundNode,
    ConditionNode,
    Connective,
    Lexeme,
    SetItem,
    SyntaxNode,
    VectorNode,
    list_disjuncts,
)
from satvs.formulas.value_resolver import ResolvedValues, ValueResolver, casefold_keys
from satvs.messages import format_count, format_list, format_suggestion
from satvs.model.connectives import combine_formulas, make_condition, negate_formula
from satvs.model.formula import And, Formula, Iff, Or
from satvs.model.schema import Schema
lazy from satvs.formulas.parser import parse_formula
lazy from satvs.formulas.sympy_import import parse_sympy

type FormulaLike = Any
"""Formula text, a `Hypothesis`, a result of `simplify`, a sympy Boolean, or a vector as a list."""


def bind_formulas(formulas: Iterable[FormulaLike], schema: Schema) -> tuple[Schema, list[Formula]]:
    """Bind `formulas` to a table's `schema`, rounding each numeric bound to a table threshold.

    Return `schema`, extended with the unseen values that `formulas` name, and the bound formulas.
    """
    formulas = list(formulas)
    if all(getattr(formula, "schema", None) == schema for formula in formulas):
        return schema, [formula.formula for formula in formulas]
    return _Binder(schema, is_exact=False).bind_trees(list(map(parse_formula_input, formulas)))


def bind_disjuncts(formula: FormulaLike, schema: Schema) -> tuple[Schema, list[Formula]]:
    """Like `bind_formulas`, but return the outermost disjuncts of `formula`, as written."""
    if getattr(formula, "schema", None) == schema:
        bound = formula.formula
        return schema, list(bound.operands) if isinstance(bound, Or) else [bound]
    return _Binder(schema, is_exact=False).bind_trees(list_disjuncts(parse_formula_input(formula)))


def bind_formulas_exactly(
    formulas: Iterable[FormulaLike], schema: Schema | None
) -> tuple[Schema, list[Formula]]:
    """Bind `formulas` with numeric attributes as real lines. If `schema` is None, infer it."""
    trees = list(map(parse_formula_input, formulas))
    if schema is None:
        schema = infer_formula_schema(trees)
    return _Binder(schema, is_exact=True).bind_trees(trees)


def parse_formula_input(formula: FormulaLike) -> SyntaxNode:
    """Return the syntax tree of `formula`, which may be one already."""
    if isinstance(formula, ConditionNode | VectorNode | CompoundNode):
        return formula
    if isinstance(formula, str):
        return parse_formula(formula)
    if isinstance(formula, list | tuple | np.ndarray):
        return parse_formula(f"[{', '.join(quote_string(str(entry)) for entry in formula)}]")
    if hasattr(formula, "free_symbols") or isinstance(formula, bool):
        return parse_sympy(formula)
    if isinstance(getattr(formula, "logic", None), str):
        return parse_formula(formula.logic)
    raise InputError(
        "a formula must be a string, a Hypothesis or a sympy expression, "
        f"got {type(formula).__name__}"
    )


class _ResolvedCondition(NamedTuple):
    attribute_index: int
    values: tuple[ResolvedValues, ...]


class _ResolvedCompound(NamedTuple):
    connective: Connective
    operands: list[_ResolvedNode]


type _ResolvedNode = _ResolvedCondition | _ResolvedCompound


class _Binder:
    """Binds in two passes: resolve all names, which fixes the value codes, then build masks."""

    def __init__(self, schema: Schema, is_exact: bool) -> None:
        self._schema = schema
        self._resolvers = [ValueResolver(attribute, is_exact) for attribute in schema]
        self._bare_names: dict[str, _ResolvedCondition] = {}
        self._conditions: dict[_ResolvedCondition, Formula] = {}

    def bind_trees(self, trees: list[SyntaxNode]) -> tuple[Schema, list[Formula]]:
        nodes = [self._resolve_node(tree) for tree in trees]
        extended_schema = Schema(tuple(resolver.extended_attribute for resolver in self._resolvers))
        schema = self._schema if extended_schema == self._schema else extended_schema
        return schema, [self._build_formula(schema, node) for node in nodes]

    def _build_formula(self, schema: Schema, node: _ResolvedNode) -> Formula:
        if isinstance(node, _ResolvedCondition):
            return self._conditions.get(node) or self._build_condition(schema, node)
        connective, children = node
        if connective == "not":
            return negate_formula(schema, self._build_formula(schema, children[0]))
        check_deadline()
        operands = [self._build_formula(schema, child) for child in children]
        if connective == "iff":
            return Iff(*operands)
        return combine_formulas(schema, And if connective == "and" else Or, operands)

    def _build_condition(self, schema: Schema, node: _ResolvedCondition) -> Formula:
        check_deadline()
        mask = self._resolvers[node.attribute_index].compute_mask(node.values)
        self._conditions[node] = make_condition(schema, node.attribute_index, mask)
        return self._conditions[node]

    def _resolve_node(self, node: SyntaxNode) -> _ResolvedNode:
        if isinstance(node, ConditionNode):
            if node.items is None:
                return self._bare_names.get(node.name.text) or self._resolve_bare_name(node.name)
            return self._resolve_condition(node)
        check_deadline()
        if isinstance(node, VectorNode):
            return self._resolve_vector(node)
        if node.connective == "not" and (resolved := self._resolve_attribute_named_not(node)):
            return resolved
        return _ResolvedCompound(node.connective, list(map(self._resolve_node, node.operands)))

    def _resolve_condition(self, node: ConditionNode) -> _ResolvedNode:
        if node.converse is not None:
            options = (orient_condition(node), node, node.converse)
            node = next(
                (option for option in options if self._find_attribute(option.name) is not None),
                options[0],
            )
        assert node.items is not None
        return self._resolve_items(self._get_attribute_index(node.name), node.items)

    def _resolve_attribute_named_not(self, negation: CompoundNode) -> _ResolvedNode | None:
        """Resolve `not(yes)` as a condition if the schema has an attribute `not` and no `yes`."""
        (operand,) = negation.operands
        if not isinstance(operand, ConditionNode) or operand.items is not None:
            return None
        value = operand.name
        prefix = value.source[max(0, value.position - len("not(")) : value.position]
        if prefix.casefold() != "not(" or self._find_attribute(value) is not None:
            return None
        index = self._find_attribute(value._replace(text=prefix.removesuffix("(")))
        return None if index is None else self._resolve_items(index, (value,))

    def _resolve_items(self, attribute_index: int, items: tuple[SetItem, ...]) -> _ResolvedNode:
        check_deadline()
        if any(isinstance(item, Lexeme) and item.is_keyword(WILDCARD) for item in items):
            return _ResolvedCompound("and", [])
        resolver = self._resolvers[attribute_index]
        return _ResolvedCondition(attribute_index, tuple(map(resolver.resolve_item, items)))

    def _resolve_bare_name(self, lexeme: Lexeme) -> _ResolvedCondition:
        check_deadline()
        attribute_index = self._get_attribute_index(lexeme)
        attribute = self._schema[attribute_index]
        if attribute.true_code is None:
            name, value = format_name(attribute.name), format_value((*attribute.values, "1")[0])
            raise lexeme.make_error(f"{name} is not yes/no, so it needs a value: {name}({value})")
        resolved = _ResolvedCondition(attribute_index, (1 << attribute.true_code,))
        self._bare_names[lexeme.text] = resolved
        return resolved

    def _resolve_vector(self, vector: VectorNode) -> _ResolvedCompound:
        if is_empty_vector(vector):
            return _ResolvedCompound("or", [])
        entries, names = vector.entries, self._schema.attribute_indices
        if any(entry.name is None for entry in entries) and len(entries) != len(names):
            raise vector.opening_bracket.make_error(
                f"the vector has {format_count(len(entries), 'entry', 'entries')} for "
                f"{format_count(len(names), 'attribute')}: {format_list(map(format_name, names))}"
            )
        operands = []
        for entry_index, (name, is_negated, items) in enumerate(entries):
            attribute_index = entry_index if name is None else self._get_attribute_index(name)
            resolved = self._resolve_items(attribute_index, items)
            operands.append(_ResolvedCompound("not", [resolved]) if is_negated else resolved)
        return _ResolvedCompound("and", operands)

    @cached_property
    def _casefolded_indices(self) -> dict[str, int]:
        return casefold_keys(self._schema.attribute_indices)

    def _find_attribute(self, name: Lexeme) -> int | None:
        """Return the index of attribute `name`, matched exactly or else case-insensitively."""
        index = self._schema.attribute_indices.get(name.text)
        return self._casefolded_indices.get(name.text.casefold()) if index is None else index

    def _get_attribute_index(self, name: Lexeme) -> int:
        if (index := self._find_attribute(name)) is not None:
            return index
        names = self._schema.attribute_indices
        value_hints = (
            f"; did you mean {format_name(attribute.name)}({format_value(name.text)})?"
            for attribute in self._schema
            if name.text in attribute.values
        )
        hint = next(value_hints, "") or format_suggestion(name.text, names)
        hint = hint or f", only {format_list(map(format_name, names))}"
        raise name.make_error(f"there is no attribute {name.text[:100]!r}{hint}")
