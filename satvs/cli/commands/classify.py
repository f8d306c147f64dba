"""The `classify` command."""

from typing import Annotated, Literal

from typer import Argument, Option

from satvs.cli.options import (
    FILE_OPTIONS,
    CommandOptions,
    Json,
    Limit,
    Output,
    split_operands,
)
from satvs.cli.output import print_document, print_json, print_raw
from satvs.cli.status import ExitStatus
from satvs.errors import EmptySpaceError, InputError
lazy from satvs.api.spaces import learn


def run_command(
    options: CommandOptions,
    operands: Annotated[list[str] | None, Argument(metavar="[DATA] NEW")] = None,
    format: Annotated[
        Literal["text", "csv"] | None, Option(help="Default: text, or csv with -o.")
    ] = None,
    output: Output = None,
    limit: Limit = None,
    json: Json = False,
) -> ExitStatus:
    """Let all hypotheses that fit vote on each row of a new table.

    Example: satvs classify --example enjoysport days.csv -o votes.csv
    """
    if json and format:
        raise InputError("--json does not take --format")
    if output and format == "text":
        raise InputError("-o writes CSV, and does not take --format text")
    if limit and not json and (output or format == "csv"):
        raise InputError("CSV keeps every row, and does not take --limit")
    data, new_table = split_operands(options, operands, "NEW")
    # The file options describe DATA or, with --example, NEW.
    file_options = {} if data else {key: options.pop(key) for key in FILE_OPTIONS if key in options}
    try:
        classification = learn(data, **options).classify(new_table, **file_options)
    except EmptySpaceError:
        if json:
            print_json({"rows": [], "truncated": False})
        raise
    row_count = min(limit or len(classification), len(classification))
    if output:
        classification.to_csv(output)
    if json:
        rows = classification.to_json()["rows"][:row_count]
        print_json({"rows": rows, "truncated": row_count < len(classification)})
    elif format == "csv" and not output:
        for chunk in classification.iter_csv_chunks():
            print_raw(chunk)
    else:
        print_document(classification.to_document(0 if output else row_count))
    return ExitStatus.SUCCESS
