"""Parsing of a set of hypotheses, as `trace`, people and programs write S or G.

>>> from satvs.model.attributes import Nominal
>>> schema = Schema((Nominal("x", ("a", "b")), Nominal("y", ("a", "b"))))
>>> [len(parse_boundary(text, schema)) for text in ("G3 = {<a, ?>, <?, b>}", "['a' '?']", "{}")]
[2, 1, 0]
"""

import re
from collections.abc import Iterable
from typing import Any

from satvs import limits
from satvs.formulas.binding import FormulaLike, parse_formula_input
from satvs.formulas.lexical import STRING_PATTERN
from satvs.formulas.parser import parse_formula
from satvs.formulas.syntax import (
    FALSE_NODE,
    ConditionNode,
    Lexeme,
    SyntaxNode,
    VectorEntry,
    VectorNode,
    list_disjuncts,
)
from satvs.model.schema import Schema

# `S4 =`, `G[2]:`, `Final Specific_h:`, `The maximally specific hypothesis is:`.
_LABEL_REGEX = re.compile(
    r"(?:(?P<name>[SGh]_?\d*+)(?:\[\d+\])?\s*+[=:]"
    r"|(?i:[\w -]{0,60}(?:specific|general|final)[\w -]{0,60}:))\s*+"
)
# An unterminated string extends to the end. Rescanning from each later quote is quadratic.
_QUOTED_PATTERN = rf"""{STRING_PATTERN}|["'“][\s\S]*+"""
_NUMPY_WRAPPER_REGEX = re.compile(
    rf"np\.\w+\((?P<scalar>{STRING_PATTERN}|[^()]*+)\)"
    rf"|(?P<string>{_QUOTED_PATTERN})"
    r"|\barray\((?=\[)|(?<=\])(?P<end>(?:,\s*+dtype=[^()]{0,60}+)?\))"
)
# Members without a comma between them: adjacent vectors, or lines that no connective joins.
_SEPARATOR_REGEX = re.compile(
    rf"(?P<literal>{_QUOTED_PATTERN}|(?<=['\"])\s++(?=['\"]))"
    r"|(?<=[>⟩\])])\s++(?=[⟨\[(]|<(?![-=]))"
    r"|(?<=[^\s,{\[(<∨∧|&+*^→↔⊕])[^\S\n]*+\n\s*+(?![,}\])>∨∧|&+*^→↔⊕])"
    r"|;"
)
_EMPTY_COLLECTION_REGEX = re.compile(r"|\{\s*\}|\[\s*\]|\(\s*\)|set\(\)")
_NESTED_SEQUENCE_REGEX = re.compile(r"""\[\s*[\[(<⟨]|\(\s*[\[(]\s*['"]""")
_INTERVAL_VECTOR_REGEX = re.compile(r"""\[\s*[\[(][^,'"?\[(]+,[^,'"?]+[\])]""")
# What programs put in every entry of the hypothesis that accepts nothing.
_EMPTY_PLACEHOLDERS = frozenset(["0", "ϕ", "φ", "Φ", "phi", "None", "null", "-", "_", "%", "$"])


def parse_boundary(source: str | Iterable[FormulaLike], schema: Schema) -> list[SyntaxNode]:
    """Return the members of `source`: text, one formula or vector, or a collection of those."""
    if isinstance(source, str):
        trees = _parse_boundary_text(source, schema)
    else:
        trees = list(map(parse_formula_input, _list_members(source)))
    return [FALSE_NODE if _is_placeholder_vector(tree, schema) else tree for tree in trees]


def _list_members(source: Any) -> list[FormulaLike]:
    """Return the elements of `source`, or `[source]` if it is one formula or one vector."""
    items = list(source) if isinstance(source, Iterable) else [source]
    is_vector = bool(items) and all(
        item is None or isinstance(item, int | float) or (isinstance(item, str) and _is_entry(item))
        for item in items
    )
    return [items] if is_vector else items


def _is_entry(text: str) -> bool:
    return not re.search(r"[(\[=≤≥∧∨&|⊤⊥⟨]|<.*[>,]|\S\s*[<>]", text)


def _parse_boundary_text(text: str, schema: Schema) -> list[SyntaxNode]:
    limits.FORMULA_LENGTH.check(len(text), "formula")
    text = text.strip()
    if (label := _LABEL_REGEX.match(text)) and label["name"] not in schema.attribute_indices:
        text = text[label.end() :]
    if _EMPTY_COLLECTION_REGEX.fullmatch(text):
        return []
    text = _SEPARATOR_REGEX.sub(
        lambda match: match["literal"] or ", ", _remove_numpy_wrappers(text)
    )
    has_intervals = schema[0].is_ordered and _INTERVAL_VECTOR_REGEX.match(text)
    if _NESTED_SEQUENCE_REGEX.match(text) and text[-1] in "])" and not has_intervals:
        text = f"{{{text[1:-1]}}}"
    elif not (text.startswith("{") and text.endswith("}")):
        text = f"{{{text}}}"
    members = list_disjuncts(parse_formula(text))
    # `Sunny, ?, High` without brackets parses as several bare names.
    names = [each.name for each in members if isinstance(each, ConditionNode) and not each.items]
    if len(names) == len(members) == len(schema) and not any(
        name.text.casefold() == attribute.name.casefold() for name in names for attribute in schema
    ):
        return [VectorNode(names[0], tuple(VectorEntry(None, False, (name,)) for name in names))]
    return members


def _remove_numpy_wrappers(text: str) -> str:
    """Reduce `np.str_('a')` to `'a'`, and `array([...], dtype=object)` to `[...]`."""
    has_array = "array(" in text

    def unwrap_match(match: re.Match[str]) -> str:
        return match["scalar"] or match["string"] or ("" if has_array else match[0])

    return _NUMPY_WRAPPER_REGEX.sub(unwrap_match, text)


def _is_placeholder_vector(tree: SyntaxNode, schema: Schema) -> bool:
    """Return whether `tree` repeats one placeholder that is not a value of every attribute."""
    if not isinstance(tree, VectorNode):
        return False
    items = [item for entry in tree.entries for item in entry.items]
    texts = {item.text if isinstance(item, Lexeme) else "" for item in items}
    if len(texts) != 1 or not texts <= _EMPTY_PLACEHOLDERS:
        return False
    return not all(texts <= attribute.value_codes.keys() for attribute in schema)
