"""The `suggest` command."""

from typing import Annotated

from typer import Option

from satvs.cli.options import CommandOptions, Data, Json
from satvs.cli.output import print_document, print_json
from satvs.cli.status import ExitStatus
from satvs.errors import EmptySpaceError
lazy from satvs.api.spaces import learn


def run_command(
    options: CommandOptions,
    data: Data = None,
    pool: Annotated[
        str | None, Option(metavar="FILE", help="Choose among the rows of this table.")
    ] = None,
    valid: Annotated[
        str | None, Option(metavar="FORMULA", help="Suggest only an instance that satisfies this.")
    ] = None,
    json: Json = False,
) -> ExitStatus:
    """Find the experiment whose answer best halves the version space.

    Example: satvs suggest --example enjoysport
    """
    try:
        suggestion = learn(data, **options).suggest(pool, valid=valid)
    except EmptySpaceError:
        if json:
            print_json({"instance": None, "yes": None, "total": 0})
        raise
    if json:
        print_json(suggestion.to_json())
    else:
        print_document(suggestion.to_document(pool, valid is not None))
    return ExitStatus.SUCCESS
