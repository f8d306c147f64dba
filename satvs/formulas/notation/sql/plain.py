"""The plain SQL of one database, for typed columns: NULL is missing, and nothing is parsed."""

from dataclasses import dataclass
from decimal import Decimal

from satvs.formulas.notation.row_predicate import (
    MembershipPredicate,
    RangePredicate,
    build_value_predicate,
)
from satvs.formulas.notation.sql.syntax import (
    CONNECTIVES,
    format_membership,
    format_number_comparison,
    join_memberships,
    list_storable_texts,
    quote_identifier,
    quote_literal,
)
from satvs.model.attributes import Attribute, format_number
from satvs.tables.value_spellings import BLANK


@dataclass(frozen=True)
class PlainDialect:
    """The syntax of one database. The defaults are those of PostgreSQL and DuckDB."""

    identifier_quote: str = '"'
    text_operand: str = "{}"
    """The template of a column that is compared with text, character by character."""
    boolean_digit: str | None = None
    """The template of 1 or 0 as a Boolean; None if a word such as `'yes'` converts to one."""
    date_function: str | None = None
    """The function that makes dates comparable, if they are stored as text."""
    has_timestamptz: bool = True

    def format_condition(self, attribute: Attribute, mask: int) -> str:
        predicate = build_value_predicate(attribute, mask)
        column = quote_identifier(attribute.column_name, self.identifier_quote)
        if isinstance(predicate, RangePredicate):
            test = self._format_range(attribute, column, predicate)
        else:
            tests = self._format_memberships(attribute, column, predicate)
            test = join_memberships(tests, predicate.is_negated)
        if test == CONNECTIVES.true and not predicate.accepts_blank:
            return f"{column} IS NOT NULL"
        tests = [test] * (test != CONNECTIVES.false)
        return CONNECTIVES.format_disjunction(
            tests + [f"{column} IS NULL"] * predicate.accepts_blank
        )

    def _format_range(self, attribute: Attribute, column: str, predicate: RangePredicate) -> str:
        def format_comparison(operator: str, bound: str) -> str:
            if not attribute.is_temporal:
                return format_number_comparison(column, operator, bound)
            if function := self.date_function:
                return f"{function}({column}) {operator} {function}('{bound}')"
            return f"{column} {operator} {self._format_date(attribute, bound)}"

        test = predicate.format_intervals(CONNECTIVES, format_comparison)
        if attribute.is_temporal:
            return test
        # A marker of missing values, such as -999, may be stored as a number.
        if rejected := _format_number_membership(column, predicate.rejected_texts.numbers, True):
            test = CONNECTIVES.format_conjunction([test, *rejected])
        accepted = _format_number_membership(column, predicate.accepted_texts.numbers, False)
        return CONNECTIVES.format_disjunction([test, *accepted])

    def _format_date(self, attribute: Attribute, bound: str) -> str:
        date, _, time = bound.partition("T")
        if attribute.source.has_utc_offsets and self.has_timestamptz:
            return f"TIMESTAMPTZ '{date} {time or '00:00:00'}+00'"
        return f"TIMESTAMP '{date} {time}'" if time else f"DATE '{date}'"

    def _format_memberships(
        self, attribute: Attribute, column: str, predicate: MembershipPredicate
    ) -> list[str]:
        spellings, codes, is_negated = predicate
        if attribute.number_codes and not spellings.is_boolean:
            return _format_number_membership(column, predicate.texts.numbers, is_negated)
        if spellings.is_boolean or not attribute.has_missing:
            codes -= {BLANK}
        if spellings.is_boolean:
            items = [
                item for code in sorted(codes) for item in self._list_booleans(predicate, code)
            ]
            return format_membership(self.text_operand.format(column), items, is_negated)
        texts = list_storable_texts(t for t, code in spellings.table_codes.items() if code in codes)
        operand = self.text_operand.format(column)
        return format_membership(operand, map(quote_literal, texts), is_negated)

    def _list_booleans(self, predicate: MembershipPredicate, code: int) -> list[str]:
        """Return the literals that equal the value `code` in a Boolean or a text column."""
        texts = [text for text, other in predicate.spellings.table_codes.items() if other == code]
        digit = "1" if predicate.spellings.is_true(code) else "0"
        if self.boolean_digit is None:
            # Any other spelling is an error in a Boolean or integer column.
            words = [text for text in texts if text.isascii() and text.isalpha()]
            return list(map(quote_literal, words or [digit]))
        return [*map(quote_literal, list_storable_texts(texts)), self.boolean_digit.format(digit)]


def _format_number_membership(
    column: str, numbers: tuple[Decimal, ...], is_negated: bool
) -> list[str]:
    return format_membership(column, map(format_number, numbers), is_negated)


DIALECTS = {
    "sqlite": PlainDialect(boolean_digit="{}", date_function="julianday"),
    "duckdb": PlainDialect(),
    "postgres": PlainDialect(),
    # The default collations ignore letter case and accents.
    "mysql": PlainDialect(
        identifier_quote="`",
        text_operand="CONVERT({} USING utf8mb4) COLLATE utf8mb4_bin",
        boolean_digit="'{}'",
        has_timestamptz=False,
    ),
}
