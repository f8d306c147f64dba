"""The abstract syntax tree of a formula, before name resolution."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from satvs import limits
from satvs.errors import InputError
from satvs.messages import MessageText

_EXCERPT_RADIUS = 30

type Connective = Literal["not", "and", "or", "iff"]


class Lexeme(NamedTuple):
    """A name, value or number, with its zero-based `position` in the formula text `source`."""

    text: str
    is_quoted: bool
    source: str
    position: int

    def is_keyword(self, *keywords: str) -> bool:
        return not self.is_quoted and self.text in keywords

    def make_error(self, message: MessageText) -> InputError:
        return make_formula_error(self.source, self.position, message)


class IntervalNode(NamedTuple):
    """The values between two bounds. A bound that is None is infinite."""

    low: Lexeme | None
    high: Lexeme | None
    is_low_strict: bool = False
    is_high_strict: bool = False


type SetItem = Lexeme | IntervalNode


class ConditionNode(NamedTuple):
    """The value of attribute `name` is in `items`. `items` is None for a bare name."""

    name: Lexeme
    items: tuple[SetItem, ...] | None
    converse: ConditionNode | None = None
    """The same comparison with the right operand as the attribute, as in `3 < x`."""


class VectorEntry(NamedTuple):
    name: Lexeme | None
    is_negated: bool
    items: tuple[SetItem, ...]


class VectorNode(NamedTuple):
    opening_bracket: Lexeme
    entries: tuple[VectorEntry, ...]


class CompoundNode(NamedTuple):
    connective: Connective
    operands: tuple[SyntaxNode, ...]
    depth: int


type SyntaxNode = ConditionNode | VectorNode | CompoundNode

TRUE_NODE = CompoundNode("and", (), 0)
FALSE_NODE = CompoundNode("or", (), 0)


def make_compound(connective: Connective, operands: Sequence[SyntaxNode]) -> CompoundNode:
    """Build a node within `limits.FORMULA_DEPTH`, so that no traversal overflows the stack."""
    if connective == "iff" and len(operands) > 2:
        # ↔ is associative, so a chain becomes a balanced tree.
        middle = len(operands) // 2
        halves = (operands[:middle], operands[middle:])
        operands = [half[0] if len(half) == 1 else make_compound("iff", half) for half in halves]
    depth = 1
    for operand in operands:
        if isinstance(operand, CompoundNode) and operand.depth >= depth:
            depth = operand.depth + 1
    limits.FORMULA_DEPTH.check(depth, "formula")
    return CompoundNode(connective, tuple(operands), depth)


def make_negation(operand: SyntaxNode) -> CompoundNode:
    return make_compound("not", (operand,))


def make_implication(operands: Sequence[SyntaxNode]) -> CompoundNode:
    """Associate to the right: `a -> b -> c` is `¬a ∨ ¬b ∨ c`."""
    return make_compound("or", [*map(make_negation, operands[:-1]), operands[-1]])


def make_xor(operands: Sequence[SyntaxNode]) -> CompoundNode:
    """A chain of ↔ computes the parity of an odd number of operands, and else its negation."""
    chain = make_compound("iff", operands)
    return chain if len(operands) % 2 else make_negation(chain)


def make_comparison(left: Lexeme, operator: str, right: Lexeme) -> SyntaxNode:
    """Build `left operator right` for one of `= != < <= > >=`. Either side may be the attribute."""
    if operator in ("=", "!="):
        equality = ConditionNode(left, (right,), ConditionNode(right, (left,)))
        return equality if operator == "=" else make_negation(equality)
    is_strict, is_less = len(operator) == 1, operator[0] == "<"

    def make_half_line(bound: Lexeme, is_upper_bound: bool) -> IntervalNode:
        if is_upper_bound:
            return IntervalNode(None, bound, is_high_strict=is_strict)
        return IntervalNode(bound, None, is_low_strict=is_strict)

    converse = ConditionNode(right, (make_half_line(left, not is_less),))
    return ConditionNode(left, (make_half_line(right, is_less),), converse)


def list_disjuncts(tree: SyntaxNode) -> list[SyntaxNode]:
    """Return the operands of `tree` if it is a disjunction, and else `[tree]`."""
    if isinstance(tree, CompoundNode) and tree.connective == "or":
        return list(tree.operands)
    return [tree]


def make_formula_error(source: str, position: int, message: MessageText) -> InputError:
    """Return an error with an excerpt of `source` around `position`, reported one-based."""
    start, end = max(0, position - _EXCERPT_RADIUS), position + _EXCERPT_RADIUS
    excerpt = "…" * (start > 0) + source[start:end] + "…" * (end < len(source))
    return InputError(f"formula {excerpt!r}, position {position + 1:,}: ", message)
