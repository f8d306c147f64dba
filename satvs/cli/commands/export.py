"""The `export` command."""

from typing import Annotated, Literal

from typer import Option

from satvs.cli.options import CommandOptions, Data, Json, Output
from satvs.cli.output import print_json, print_raw
from satvs.cli.status import ExitStatus
from satvs.errors import InputError
lazy from satvs.api.spaces import learn


def run_command(
    options: CommandOptions,
    data: Data = None,
    output: Output = None,
    format: Annotated[
        Literal["dimacs", "wcnf"], Option(help="wcnf is MaxSAT: the fewest mislabelled rows.")
    ] = "dimacs",
    json: Json = False,
) -> ExitStatus:
    """Write the CNF, with one model for each hypothesis that fits, for any solver or counter.

    Example: satvs export --example enjoysport -o enjoysport.cnf
    """
    if json and output is None:
        raise InputError("--json needs -o FILE, as the CNF would go to standard output too")
    space = learn(data, **options)
    if output is None:
        for text in space.iter_dimacs_chunks(format):
            print_raw(text)
    else:
        space.to_dimacs(output, format)
    if json:
        print_json({"file": output, "format": format})
    return ExitStatus.SUCCESS
