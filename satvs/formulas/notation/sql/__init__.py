"""Rules as SQL: `portable` by default, or the `plain` form of one dialect."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from satvs.errors import InputError
from satvs.formulas.notation.base import Notation, memoise_formatter
from satvs.formulas.notation.sql import plain, portable
from satvs.formulas.notation.sql.syntax import CONNECTIVES, quote_literal
from satvs.messages import Option, format_list, format_suggestion
from satvs.model.connectives import FALSE_FORMULA
from satvs.model.formula import Formula
from satvs.model.schema import Schema


def format_sql_predicate(schema: Schema, formula: Formula, dialect: str | None) -> str:
    """Return `formula` as a search condition."""
    return _get_notation(dialect).format_formula(schema, formula)


def format_sql_case(
    schema: Schema, branches: Sequence[tuple[Formula, str]], default_label: str, dialect: str | None
) -> str:
    """Return an expression whose value is the label of the first true formula in `branches`."""
    lines = [
        f"  WHEN {format_sql_predicate(schema, formula, dialect)} THEN {quote_literal(label)}"
        for formula, label in branches or [(FALSE_FORMULA, default_label)]
    ]
    return "\n".join(["CASE", *lines, f"  ELSE {quote_literal(default_label)}", "END"])


@cache
def _get_notation(dialect: str | None) -> Notation:
    if dialect is None:
        return replace(CONNECTIVES, format_condition=memoise_formatter(portable.format_condition))
    if dialect not in plain.DIALECTS:
        raise InputError(
            t"{Option('dialect')} must be one of {format_list(plain.DIALECTS)}, got {dialect!r}"
            t"{format_suggestion(str(dialect), plain.DIALECTS)}"
        )
    format_condition = memoise_formatter(plain.DIALECTS[dialect].format_condition)
    return replace(CONNECTIVES, format_condition=format_condition)
