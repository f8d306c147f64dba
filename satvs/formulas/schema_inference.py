"""Inference of a schema from formulas alone, when no schema or table is supplied."""

from collections.abc import Iterable, Iterator

from satvs.formulas.lexical import (
    EMPTY_SET_SYMBOLS,
    MISSING_KEYWORD,
    WILDCARD,
    format_name,
    is_number,
)
from satvs.formulas.syntax import (
    CompoundNode,
    ConditionNode,
    IntervalNode,
    Lexeme,
    SyntaxNode,
    VectorNode,
)
from satvs.model.attributes import (
    Attribute,
    RealLine,
    TimeLine,
    UndeclaredNominal,
    is_timestamp,
    make_proposition,
)
from satvs.model.schema import Schema

_ELLIPSES = ("…", "...")


def infer_formula_schema(trees: Iterable[SyntaxNode]) -> Schema:
    """Infer one attribute per name in `trees`, in order of first occurrence.

    A bare name is a proposition, a name in an inequality is a number or a date, and any other is
    an open nominal attribute. The entries of a positional vector are named x1, x2, ...
    """
    occurrences: dict[str, list[ConditionNode]] = {}
    for tree in trees:
        for condition in _iter_conditions(tree):
            occurrences.setdefault(condition.name.text, []).append(condition)
    return Schema(tuple(_infer_attribute(name, nodes) for name, nodes in occurrences.items()))


def orient_condition(condition: ConditionNode) -> ConditionNode:
    """Return the converse of `condition` if its left operand is a literal, as in `3 < x`."""
    name, converse = condition.name, condition.converse
    if converse is None or name.is_quoted:
        return condition
    return converse if is_number(name.text) or is_timestamp(name.text) else condition


def is_empty_vector(vector: VectorNode) -> bool:
    """Return whether `vector` is `<Ø, Ø, …>`, which denotes ⊥ at any length."""
    return bool(vector.entries) and all(
        not entry.is_negated
        and entry.name is None
        and all(
            isinstance(item, Lexeme)
            and item.is_keyword(*EMPTY_SET_SYMBOLS, *(_ELLIPSES if index else ()))
            for item in entry.items
        )
        for index, entry in enumerate(vector.entries)
    )


def _iter_conditions(tree: SyntaxNode) -> Iterator[ConditionNode]:
    """Yield the conditions and vector entries of `tree` from left to right."""
    stack = [tree]
    while stack:
        if isinstance(node := stack.pop(), ConditionNode):
            yield orient_condition(node)
        elif isinstance(node, CompoundNode):
            stack += reversed(node.operands)
        elif not is_empty_vector(node):
            for number, entry in enumerate(node.entries, 1):
                name = entry.name or node.opening_bracket._replace(text=f"x{number}")
                yield ConditionNode(name, entry.items)


def _infer_attribute(name: str, conditions: list[ConditionNode]) -> Attribute:
    items = [item for condition in conditions for item in condition.items or ()]
    bare_name = next((condition.name for condition in conditions if condition.items is None), None)
    intervals = [item for item in items if isinstance(item, IntervalNode)]
    if bare_name is None:
        if not intervals:
            return UndeclaredNominal(name, (), is_open=True)
        bounds = (b.text for node in intervals for b in (node.low, node.high) if b is not None)
        return (TimeLine if any(map(is_timestamp, bounds)) else RealLine)(name, ())
    if bare_name.is_keyword(WILDCARD) or (not bare_name.is_quoted and is_number(name)):
        raise bare_name.make_error(
            f"{name} is not a valid attribute name; the constants are true and false"
        )
    values = {
        item.text.casefold()
        for item in items
        if isinstance(item, Lexeme) and not item.is_keyword(WILDCARD, MISSING_KEYWORD)
    }
    proposition = make_proposition(name)
    if not intervals and all(value in proposition.value_codes for value in values):
        return proposition
    raise bare_name.make_error(
        f"{format_name(name)} has non-Boolean values elsewhere, so it needs a value here"
    )
