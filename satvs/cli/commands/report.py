"""The `report` command."""

from typing import Annotated

from typer import Option

from satvs.cli.options import CommandOptions, Data
from satvs.cli.output import print_line
from satvs.cli.status import ExitStatus
lazy from satvs.api.reports import report


def run_command(
    options: CommandOptions,
    data: Data = None,
    *,
    output: Annotated[str, Option("--output", "-o", metavar="FILE.html", help="The page.")],
) -> ExitStatus:
    """Write one HTML page: the verdict, the picture, the rules and the rows to doubt.

    Example: satvs report --example enjoysport -o enjoysport.html
    """
    page = report(data, output, **options)
    print_line(page.verdict)
    print_line(f"Wrote {output}.")
    if page.partial:
        print_line(
            "Partial: the page marks what is unfinished; --timeout gives more time.", "partial"
        )
        return ExitStatus.TIMEOUT
    return ExitStatus.SUCCESS if page.consistent else ExitStatus.NEGATIVE_ANSWER
