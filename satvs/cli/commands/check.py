"""The `check` command."""

from typing import Annotated

from typer import Option

from satvs.cli.commands.trace import Order
from satvs.cli.options import CommandOptions, Data, Json, Limit, resolve_limit
from satvs.cli.output import print_document, print_json, print_json_on_timeout
from satvs.cli.status import ExitStatus
lazy from satvs.api.checks import check


def run_command(
    options: CommandOptions,
    data: Data = None,
    specific: Annotated[
        str | None, Option(metavar="SET", help="The submitted S: vectors or logic.")
    ] = None,
    general: Annotated[str | None, Option(metavar="SET", help="The submitted G.")] = None,
    after: Annotated[
        int | None,
        Option(min=0, metavar="ROW", help="The step to check; 0 for the start. Default: the last."),
    ] = None,
    order: Order = None,
    limit: Limit = None,
    json: Json = False,
) -> ExitStatus:
    """Mark a submitted S or G by meaning: what is wrong and why, and what is missing.

    The exit status is 0 if the submission is correct, and 1 if not.

    Example: satvs check --example enjoysport --general "<Sunny,?,?,?,?,?>, <?,Warm,?,?,?,?>"
    """
    with print_json_on_timeout({"correct": None}, is_enabled=json):
        result = check(
            data,
            specific=specific,
            general=general,
            after=after,
            order=order,
            limit=resolve_limit(limit),
            **options,
        )
    if json:
        print_json(result.to_json())
    else:
        print_document(result.to_document())
    return ExitStatus.SUCCESS if result.correct else ExitStatus.NEGATIVE_ANSWER
