"""The public conversions of a formula to each notation."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

from satvs.formulas.notation.latex import LATEX
from satvs.formulas.notation.logic import LOGIC
from satvs.formulas.notation.plain_text import transliterate_symbols
from satvs.model.formula import Formula
from satvs.model.schema import Schema
lazy from satvs.formulas.notation.python import format_python_predicate
lazy from satvs.formulas.notation.sql import format_sql_predicate
lazy from satvs.formulas.notation.sympy import build_sympy_expression
lazy from satvs.formulas.row_evaluator import RowEvaluator

type Dialect = Literal["sqlite", "duckdb", "postgres", "mysql"]


class FormulaExportMixin(ABC):
    """Adds the conversions to an immutable class with a `schema` and a DNF or CNF `formula`."""

    schema: Schema

    @property
    @abstractmethod
    def formula(self) -> Formula: ...

    @property
    def logic(self) -> str:
        """The logic notation in column order, such as `Sky(Sunny) ∧ ¬Wind(Weak)`."""
        return LOGIC.format_formula(self.schema, self.formula)

    def __str__(self) -> str:
        return self.logic

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.logic!r})"

    def _repr_latex_(self) -> str:
        return f"${self.to_latex()}$"

    def to_ascii(self) -> str:
        """Return `logic` with ASCII operators, such as `Sky(Sunny) & ~Wind(Weak)`."""
        return transliterate_symbols(self.logic)

    def to_latex(self) -> str:
        """Return LaTeX for math mode. `\\text` requires amsmath."""
        return LATEX.format_formula(self.schema, self.formula)

    def to_sql(self, dialect: Dialect | None = None) -> str:
        """Return a predicate for a WHERE clause.

        By default it is valid in SQLite, DuckDB and PostgreSQL, on typed and on text columns.
        A `dialect` selects the plain form of one database, for typed columns.
        """
        return format_sql_predicate(self.schema, self.formula, dialect)

    def to_python(self) -> str:
        """Return the source of a self-contained lambda on a row that is indexed by column name."""
        return format_python_predicate(self.schema, self.formula)

    def to_sympy(self) -> Any:
        """Return a sympy Boolean, with one symbol such as `Sky(Sunny)` per value."""
        return build_sympy_expression(self.schema, self.formula)

    def accepts(self, row: Mapping[str, object]) -> bool:
        """Return whether `row`, a mapping from column name to value, satisfies the formula."""
        return self._row_evaluator.evaluate_row(row)

    @cached_property
    def _row_evaluator(self) -> RowEvaluator:
        return RowEvaluator(self.schema, self.formula)

    def __getstate__(self) -> dict[str, Any]:
        """Exclude the cached evaluator from pickles."""
        return {name: value for name, value in vars(self).items() if name != "_row_evaluator"}
