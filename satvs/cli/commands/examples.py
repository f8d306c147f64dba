"""The `examples` command."""

from typing import Annotated

from typer import Argument, Option

from satvs.api.example_tables import list_examples, write_example
from satvs.cli.options import Json
from satvs.cli.output import print_document, print_json, print_line
from satvs.cli.status import ExitStatus
from satvs.errors import InputError
lazy from satvs.render.document import Document, Table

Name = Annotated[
    str | None, Argument(metavar="[NAME]", help="The example to write.", show_default=False)
]
OutputDirectory = Annotated[
    str | None,
    Option("--output", "-o", metavar="DIR", help="Output directory. Default: the current one."),
]


def run_command(
    name: Name = None, output_directory: OutputDirectory = None, json: Json = False
) -> ExitStatus:
    """List the tables that ship with satvs, or write one with its schema.

    Example: satvs examples enjoysport -o lab
    """
    if name is not None:
        files = [str(path) for path in write_example(name, output_directory or ".")]
        if json:
            print_json({"files": files})
        else:
            print_line("\n".join(f"wrote {file}" for file in files))
    elif output_directory is not None:
        raise InputError("-o needs the name of an example; `satvs examples` lists them")
    elif json:
        print_json({"examples": list_examples()})
    else:
        print_document(Document([Table(list_examples().items())]))
    return ExitStatus.SUCCESS
