"""The `apply` command."""

from typing import Annotated, Literal

from typer import Argument, Option

from satvs.cli.options import CommandOptions, Dialect, Json, Limit, resolve_limit, validate_format
from satvs.cli.output import print_document, print_json, print_raw
from satvs.cli.status import ExitStatus
from satvs.errors import InputError
from satvs.messages import log_warning
lazy from satvs.api.predictions import apply, load
lazy from satvs.files import open_atomic


def run_command(
    file_options: CommandOptions,
    rules: Annotated[str, Argument(metavar="RULES", help="A file saved by rules -o or fit -o.")],
    new: Annotated[
        str | None,
        Argument(metavar="[NEW]", help="A table, or - for standard input.", show_default=False),
    ] = None,
    format: Annotated[
        Literal["text", "csv", "sql", "python"],
        Option(help="How to print the rows; without NEW, sql or python prints the rules as code."),
    ] = "text",
    dialect: Dialect = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="Write the rows as CSV, or the code."),
    ] = None,
    limit: Limit = None,
    json: Json = False,
) -> ExitStatus:
    """Use saved rules on new rows, or print them as SQL or Python.

    NEW needs the columns that a rule tests, and keeps the others. With labels, errors are counted.

    Example: satvs rules --example playtennis -o tennis.json, then satvs apply tennis.json new.csv
    """
    max_rows = resolve_limit(limit, None)
    validate_format("apply", format, dialect, json)
    if format in ("sql", "python"):
        if new is not None or max_rows or file_options:
            raise InputError(f"--format {format} prints the rules, and takes no NEW or its options")
        _write_code(rules, format, dialect, output)
        return ExitStatus.SUCCESS
    if new is None:
        raise InputError("apply needs a table NEW, or --format sql or python to print the rules")
    if max_rows and (output is not None or format == "csv"):
        raise InputError("apply does not take --limit when it writes CSV")
    predictions = apply(rules, new, **file_options)
    if output is not None:
        predictions.to_csv(output)
    if json:
        print_json(predictions.to_json(max_rows))
    elif output is not None:
        print_document(predictions.build_summary())
    elif format == "csv":
        for chunk in predictions.iter_csv_chunks():
            print_raw(chunk)
        log_warning(predictions.format_counts())
    else:
        print_document(predictions.to_document(max_rows))
    return ExitStatus.SUCCESS


def _write_code(rules_path: str, language: str, dialect: Dialect, output_path: str | None) -> None:
    predictor = load(rules_path)
    code = predictor.to_sql(dialect) if language == "sql" else predictor.to_python()
    if output_path is None:
        print_raw(f"{code}\n")
    else:
        with open_atomic(output_path, predictor.input_paths) as stream:
            stream.write(f"{code}\n")
