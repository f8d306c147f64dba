"""`compare` and `simplify`: queries on formulas, which need no examples."""

from collections.abc import Sequence
from typing import Unpack

from satvs.api.options import (
    Options,
    get_timeout,
    load_dataset,
    reject_options,
    select_read_options,
)
from satvs.deadline import limit_time, run_with_timeout
from satvs.errors import InputError
from satvs.formulas.binding import FormulaLike, bind_formulas_exactly
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import Option
from satvs.model.attributes import Attribute
from satvs.model.problem import validate_solver
from satvs.model.schema import Schema
from satvs.solvers.sat_names import DEFAULT_SOLVER
from satvs.tables.options import TableSource
lazy from satvs.api.comparison import Comparison
lazy from satvs.formulas.compare import compare_formulas
lazy from satvs.formulas.simplify import NormalForm, Simplified, simplify_formula
lazy from satvs.formulas.truth_table import list_differences
lazy from satvs.tables.schema_io.toml import read_schema


def compare(
    first: FormulaLike,
    second: FormulaLike,
    data: TableSource = None,
    *,
    table: bool = False,
    **options: Unpack[Options],
) -> Comparison:
    """Return the relation of `first` to `second`, with a witness instance for each difference.

    A formula is a string, a `Hypothesis` or a sympy expression. The domains come from `data`,
    `example` or `schema`; otherwise from a `Hypothesis` argument; otherwise they are inferred.
    With `table`, the result also lists every combination of values on which the formulas differ.

    >>> compare("Sky(Sunny)", "Sky(Sunny) ∧ Wind(Strong)").relation
    'more-general'
    """
    with limit_time(get_timeout(options)):
        solver_name = validate_solver(options.get("solver", DEFAULT_SOLVER))
        domains = _find_schema("compare", [first, second], data, options)

        def run_comparison() -> Comparison:
            schema, (left, right) = bind_formulas_exactly([first, second], domains)
            rows = list_differences(schema, left, right) if table else None
            result = compare_formulas(schema, left, right, solver_name)
            return Comparison(result.relation, result.only_first, result.only_second, rows)

        return run_with_timeout(run_comparison)


def simplify(
    formula: FormulaLike,
    data: TableSource = None,
    *,
    to: NormalForm = "dnf",
    **options: Unpack[Options],
) -> Simplified:
    """Return an equivalent DNF or CNF with the fewest terms or clauses, then fewest conditions.

    `formula` and its domains are as for `compare`. After a timeout, `proved` is False.

    >>> simplify("(a & b) | (a & ~b) | (b & c)").logic
    'a ∨ (b ∧ c)'
    """
    if to not in ("dnf", "cnf"):
        raise InputError(t"{Option('to')} must be 'dnf' or 'cnf', got {to!r}")
    with limit_time(get_timeout(options)):
        solver_name = validate_solver(options.get("solver", DEFAULT_SOLVER))
        domains = _find_schema("simplify", [formula], data, options)
        return simplify_formula(formula, domains, to, solver_name)


def _find_schema(
    command: str, formulas: Sequence[FormulaLike], data: TableSource, options: Options
) -> Schema | None:
    """Return the schema of the table, the `schema` option or the hypotheses, or else None."""
    reject_options(
        options, command, language="sets", terms=None, noise=0, max_attributes=None, given=None
    )
    reject_options(options, command, bins=None, jobs=1, tolerance=None)
    if data is not None or options.get("example") is not None:
        return load_dataset(data, options).schema
    table_options = dict.fromkeys(sorted(select_read_options(options).keys() - {"schema"}), False)
    reject_options(options, t"{command} without {Option('data')}", **table_options)
    if (schema_source := options.get("schema")) is not None:
        return read_schema(schema_source)
    attributes: dict[str, Attribute] = {}
    for formula in formulas:
        for attribute in formula.schema if isinstance(formula, Hypothesis) else ():
            attributes.setdefault(attribute.name, attribute)
    return Schema(tuple(attributes.values())) if attributes else None
