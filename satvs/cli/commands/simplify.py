"""The `simplify` command."""

from typing import Annotated, Literal

from typer import Option

from satvs.cli.commands.compare import DataOption, FormulaArgument
from satvs.cli.options import CommandOptions, Dialect, Json, check_dialect
from satvs.cli.output import print_json, print_json_on_timeout, print_line, print_raw
from satvs.cli.status import ExitStatus
from satvs.messages import log_warning
lazy from satvs.api.formulas import simplify


def run_command(
    formula: FormulaArgument,
    options: CommandOptions,
    to: Annotated[Literal["dnf", "cnf"], Option(help="The normal form.")] = "dnf",
    format: Annotated[
        Literal["logic", "ascii", "latex", "sql", "python"], Option(help="The notation.")
    ] = "logic",
    dialect: Dialect = None,
    data: DataOption = None,
    json: Json = False,
) -> ExitStatus:
    """Find a shortest equivalent DNF or CNF: the fewest terms or clauses, then the fewest tests.

    Example: satvs simplify "(a & b) | (a & ~b) | (b & c)" --to cnf
    """
    check_dialect(format, dialect)
    with print_json_on_timeout({"logic": None, "proved": False}, is_enabled=json):
        result = simplify(formula, data, to=to, **options)
    if format == "sql":
        text = result.to_sql(dialect)
    else:
        text = result.logic if format == "logic" else getattr(result, f"to_{format}")()
    if json:
        print_json(result.to_json() | {format: text})
    elif format in ("logic", "ascii"):
        print_line(text)
    else:
        print_raw(text + "\n")
    if result.proved:
        return ExitStatus.SUCCESS
    log_warning("out of time: this form is equivalent, but not proved minimum; increase --timeout")
    return ExitStatus.TIMEOUT
