"""The recursive-descent parser from formula text to a syntax tree.

    formula    unary (CONNECTIVE unary)*
    unary      NOT* (condition | CONSTANT | vector | "(" formula ")" | "{" formulas ","? "}")
    condition  NAME | NAME "(" NAME ")" | NAME (EQUAL | INEQUALITY) NAME
               | NAME INEQUALITY NAME INEQUALITY NAME | NAME (IN | EQUAL) set
    vector     "<" entries? ">" | "(" entries ","? ")" | "[" entries "]" | "[" NAME NAME+ "]"
    entry      (NAME EQUAL)? NOT? (NAME | set)
    set        interval | "{" items? "}"
    item       NAME | interval
    interval   ("(" | "[") NAME "," NAME (")" | "]")

A plural is a comma-separated list. Each rule matches only the terminals that it can accept next, so
`v`, `or` and `in` are operators after a condition, and ordinary names elsewhere.
"""

from collections.abc import Callable, Sequence
from functools import partial

from satvs import limits
from satvs.deadline import check_deadline
from satvs.errors import InputError
from satvs.formulas import scanner
from satvs.formulas.lexical import EMPTY_SET_SYMBOLS
from satvs.formulas.syntax import (
    FALSE_NODE,
    TRUE_NODE,
    ConditionNode,
    IntervalNode,
    Lexeme,
    SetItem,
    SyntaxNode,
    VectorEntry,
    VectorNode,
    make_comparison,
    make_compound,
    make_formula_error,
    make_implication,
    make_negation,
    make_xor,
)

_CONSTANT_NAMES = dict.fromkeys(("true", "True", "TRUE"), TRUE_NODE) | dict.fromkeys(
    ("false", "False", "FALSE", *EMPTY_SET_SYMBOLS), FALSE_NODE
)
_OPERATOR_ALIASES = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "⟨": "<", "⟩": ">"}
# By group of `scanner.CONNECTIVE`: the precedence, and the constructor of a chain of operands.
_CONNECTIVES: dict[str | None, tuple[int, Callable[[Sequence[SyntaxNode]], SyntaxNode]]] = {
    "iff": (1, partial(make_compound, "iff")),
    "implies": (2, make_implication),
    "or": (3, partial(make_compound, "or")),
    "xor": (4, make_xor),
    "and": (5, partial(make_compound, "and")),
}


def parse_formula(text: str) -> SyntaxNode:
    """Parse `text`. A syntax error raises an `InputError` with its position.

    A set of formulas in braces is their disjunction, with one operand for each element.
    """
    limits.FORMULA_LENGTH.check(len(text), "formula")
    if not text.strip():
        raise InputError("the formula is empty")
    return _Parser(text).parse_text()


class _Parser(scanner.Scanner):
    """Each `_parse_` method consumes one rule of the grammar. `depth` counts the open brackets."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._connective_positions: dict[str, int] = {}
        """The first position of each connective, by its first character."""

    def parse_text(self) -> SyntaxNode:
        tree = self._parse_formula(0)
        if self.peek_character() == ")":
            raise make_formula_error(self.text, self.position, "unmatched ')'")
        if self.peek_character():
            raise self.make_syntax_error(scanner.CONNECTIVE)
        if self._connective_positions.keys() >= {"^", "&"}:
            raise make_formula_error(
                self.text,
                self._connective_positions["^"],
                "'^' is ambiguous beside '&': write '&' for conjunction, or 'xor' for exclusive or",
            )
        return tree

    def _parse_formula(self, depth: int) -> SyntaxNode:
        """Parse by operator precedence. The stack holds the unfinished chains, loosest first."""
        limits.FORMULA_DEPTH.check(depth, "formula")
        stack: list[tuple[int, Callable[[Sequence[SyntaxNode]], SyntaxNode], list[SyntaxNode]]] = []
        node = self._parse_unary(depth)
        while token := self.accept_token(scanner.CONNECTIVE):
            self._connective_positions.setdefault(token[0][0], token.start())
            precedence, make_chain = _CONNECTIVES[token.lastgroup]
            while stack and stack[-1][0] > precedence:
                _, make_inner_chain, operands = stack.pop()
                node = make_inner_chain([*operands, node])
            if stack and stack[-1][0] == precedence:
                stack[-1][2].append(node)
            else:
                stack.append((precedence, make_chain, [node]))
            node = self._parse_unary(depth)
        for _, make_chain, operands in reversed(stack):
            node = make_chain([*operands, node])
        return node

    def _parse_unary(self, depth: int) -> SyntaxNode:
        check_deadline()
        negation_count = 0
        while self.accept_token(scanner.NOT):
            negation_count += 1
            limits.FORMULA_DEPTH.check(negation_count, "formula")
        name = self.accept_name()
        node = self._parse_condition(name) if name else self._parse_bracketed(depth)
        for _ in range(negation_count):
            node = make_negation(node)
        return node

    def _parse_bracketed(self, depth: int) -> SyntaxNode:
        """Parse an operand that starts with no name: a constant, vector, group or set."""
        if token := self.accept_token(scanner.CONSTANT):
            return TRUE_NODE if token[0][0] == "⊤" else FALSE_NODE
        bracket = Lexeme(self.peek_character(), False, self.text, self.position)
        if self.accept_token(scanner.LANGLE):
            entries = self._parse_list(self._parse_entry, scanner.RANGLE, allows_empty=True)
            return VectorNode(bracket, entries)
        if self.accept_token(scanner.LBRACKET):
            return _make_sequence_vector(bracket, self._parse_array())
        if self.accept_token(scanner.LTUPLE):
            entries = self._parse_list(self._parse_entry, scanner.RPAREN, allows_final_comma=True)
            return _make_sequence_vector(bracket, entries)
        if self.accept_token(scanner.LPAREN):
            node = self._parse_formula(depth + 1)
            self._require_formula_end(scanner.RPAREN)
            self.expect_token(scanner.RPAREN)
            return node
        if self.accept_token(scanner.LBRACE):
            return self._parse_formula_set(depth + 1)
        raise self.make_syntax_error(scanner.NAME)

    def _parse_formula_set(self, depth: int) -> SyntaxNode:
        def parse_element(*_: scanner.Terminal) -> SyntaxNode:
            element = self._parse_formula(depth)
            self._require_formula_end()
            return element

        elements = self._parse_list(parse_element, scanner.RBRACE, allows_final_comma=True)
        return make_compound("or", elements)

    def _require_formula_end(self, *alternatives: scanner.Terminal) -> None:
        """Report a missing connective, unless a delimiter or the end of the text follows."""
        if self.peek_character() not in ("", ",", ")", "}"):
            raise self.make_syntax_error(scanner.CONNECTIVE, *alternatives)

    def _parse_list[T](
        self,
        parse_element: Callable[..., T],
        closing_bracket: scanner.Terminal,
        *,
        allows_empty: bool = False,
        allows_final_comma: bool = False,
    ) -> tuple[T, ...]:
        """Parse comma-separated elements and `closing_bracket`.

        `parse_element` receives the terminals that are valid in its place, for its error message.
        """
        elements: list[T] = []
        while True:
            check_deadline()
            may_close = allows_final_comma if elements else allows_empty
            if may_close and self.accept_token(closing_bracket):
                return tuple(elements)
            elements.append(parse_element(closing_bracket) if may_close else parse_element())
            if not self.accept_token(scanner.COMMA):
                self.expect_token(closing_bracket, scanner.COMMA)
                return tuple(elements)

    def _parse_condition(self, name: Lexeme) -> SyntaxNode:
        """Parse the remainder of a condition that starts with `name`."""
        if not (token := self.accept_token(scanner.RELATION)):
            if name.text in _CONSTANT_NAMES and not name.is_quoted:
                return _CONSTANT_NAMES[name.text]
            return ConditionNode(name, None)
        operator = _normalise_operator(token)
        if token.lastgroup == "call":
            value = self.expect_name()
            self.expect_token(scanner.RPAREN)
            return ConditionNode(name, (value,))
        if token.lastgroup == "inequality":
            return self._parse_inequality(name, operator)
        is_equality = token.lastgroup == "equal"
        if is_equality and (right := self.accept_name()):
            return make_comparison(name, operator, right)
        items = self._parse_set(scanner.NAME) if is_equality else self._parse_set()
        condition = ConditionNode(name, items)
        return condition if operator.casefold() in ("in", "∈", "=") else make_negation(condition)

    def _parse_inequality(self, left: Lexeme, operator: str) -> SyntaxNode:
        """Parse the remainder of `left < middle` or `left < middle < right`."""
        middle = self.expect_name()
        if not (token := self.accept_token(scanner.INEQUALITY)):
            return make_comparison(left, operator, middle)
        right_operator, right = _normalise_operator(token), self.expect_name()
        if operator[0] != right_operator[0]:
            raise make_formula_error(
                self.text,
                token.start(),
                "both operators of a range must have the same direction, as in 3 <= x <= 8",
            )
        if operator[0] == ">":
            left, right, operator, right_operator = right, left, right_operator, operator
        interval = IntervalNode(left, right, len(operator) == 1, len(right_operator) == 1)
        return ConditionNode(middle, (interval,))

    def _parse_array(self) -> Sequence[VectorEntry]:
        """Parse the entries after `[`. numpy prints an array without commas."""
        start, names = self.position, []
        if not self.accept_token(scanner.NOT):
            while name := self.accept_name():
                check_deadline()
                names.append(name)
        if len(names) > 1:
            self.expect_token(scanner.RBRACKET, scanner.NAME)
            return [VectorEntry(None, False, (name,)) for name in names]
        self.position = start
        return self._parse_list(self._parse_entry, scanner.RBRACKET)

    def _parse_entry(self, *alternatives: scanner.Terminal) -> VectorEntry:
        name, is_negated = None, bool(self.accept_token(scanner.NOT))
        if is_negated:
            alternatives = ()
        elif name := self.accept_name():
            if not (token := self.accept_token(scanner.EQUAL)):
                return VectorEntry(None, False, (name,))
            is_negated = (_normalise_operator(token) == "!=") ^ bool(self.accept_token(scanner.NOT))
            alternatives = ()
        value = self.accept_name()
        items = (value,) if value else self._parse_set(scanner.NAME, *alternatives)
        return VectorEntry(name, is_negated, items)

    def _parse_set(self, *alternatives: scanner.Terminal) -> tuple[SetItem, ...]:
        if self.accept_token(scanner.LBRACE):
            return self._parse_list(self._parse_item, scanner.RBRACE, allows_empty=True)
        return (self._parse_interval(scanner.LBRACE, *alternatives),)

    def _parse_item(self, *alternatives: scanner.Terminal) -> SetItem:
        return self.accept_name() or self._parse_interval(scanner.NAME, *alternatives)

    def _parse_interval(self, *alternatives: scanner.Terminal) -> IntervalNode:
        is_low_strict = bool(self.accept_token(scanner.LPAREN))
        if not is_low_strict and not self.accept_token(scanner.LBRACKET):
            raise self.make_syntax_error(*alternatives)
        low = self.expect_name()
        self.expect_token(scanner.COMMA)
        high = self.expect_name()
        is_high_strict = bool(self.accept_token(scanner.RPAREN))
        if not is_high_strict:
            self.expect_token(scanner.RBRACKET, scanner.RPAREN)
        return IntervalNode(low, high, is_low_strict, is_high_strict)


def _normalise_operator(token: scanner.Token) -> str:
    operator = token[0].rstrip()
    return _OPERATOR_ALIASES.get(operator, operator)


def _make_sequence_vector(opening_bracket: Lexeme, entries: Sequence[VectorEntry]) -> VectorNode:
    """Programs print every entry of a list in quotes, so `'?'` is the wildcard here."""

    def remove_quotes(item: SetItem) -> SetItem:
        if isinstance(item, Lexeme):
            return item._replace(text=item.text.strip(), is_quoted=False)
        return item

    unquoted = (entry._replace(items=tuple(map(remove_quotes, entry.items))) for entry in entries)
    return VectorNode(opening_bracket, tuple(unquoted))
