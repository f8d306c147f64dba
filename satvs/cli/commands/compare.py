"""The `compare` command."""

from typing import Annotated

from typer import Argument, Option

from satvs.cli.options import CommandOptions, Json, Limit, resolve_limit
from satvs.cli.output import print_document, print_json, print_json_on_timeout
from satvs.cli.status import ExitStatus
lazy from satvs.api.formulas import compare

FormulaArgument = Annotated[
    str, Argument(metavar="FORMULA", help="Logic or a vector.", show_default=False)
]
DataOption = Annotated[
    str | None, Option("--data", metavar="DATA", help="A table that gives the domains.")
]
TableFlag = Annotated[
    bool, Option("--table", help="Print the truth table of the instances on which they differ.")
]


def run_command(
    first: FormulaArgument,
    second: FormulaArgument,
    options: CommandOptions,
    data: DataOption = None,
    table: TableFlag = False,
    limit: Limit = None,
    json: Json = False,
) -> ExitStatus:
    """Tell how two formulas relate, with an instance that shows each difference.

    The exit status is 0 if they are equivalent, and 1 if not.

    Example: satvs compare "Sky(Sunny) | Sky(Cloudy)" "~Sky(Rainy)" --example enjoysport
    """
    with print_json_on_timeout(
        {"relation": None, "only_first": None, "only_second": None}, is_enabled=json
    ):
        comparison = compare(first, second, data, table=table, **options)
    max_rows = resolve_limit(limit, default=None)
    if json:
        print_json(comparison.to_json(max_rows))
    else:
        print_document(comparison.to_terminal_document(max_rows))
    return ExitStatus.SUCCESS if comparison.relation == "equivalent" else ExitStatus.NEGATIVE_ANSWER
