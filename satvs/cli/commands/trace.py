"""The `trace` command."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from satvs.cli.options import CommandOptions, Data, Json, Limit, Output
from satvs.cli.output import format_json, print_line, sanitise_text
from satvs.cli.shell_command import make_shell_syntax
from satvs.cli.status import ExitStatus
from satvs.errors import InputError
from satvs.files import open_atomic
from satvs.messages import log_warning
lazy from satvs.api.traces import trace
lazy from satvs.deadline import extend_deadline, run_with_timeout
lazy from satvs.render.document import OptionSyntax
lazy from satvs.render.writers import to_latex, to_markdown, to_text
lazy from satvs.textbook.trace import Trace

Algorithm = Annotated[
    Literal["find-s", "list-then-eliminate", "candidate-elimination", "current-best"],
    Option("--algorithm", help="The algorithm to follow."),
]
Start = Annotated[
    str | None, Option("--start", metavar="FORMULA", help="Where current-best search begins.")
]
Order = Annotated[
    str | None,
    Option("--order", metavar="reverse|ROWS", help="Replay in reverse, or rows like 4,2,3 first."),
]
Format = Annotated[
    Literal["text", "markdown", "latex", "json"] | None,
    Option("--format", help="Default: by the ending of -o (.md, .tex, .json), or text."),
]
_FORMAT_BY_SUFFIX = {".md": "markdown", ".tex": "latex", ".json": "json"}
_FORMATTING_GRACE_SECONDS = 0.3
_MAX_STEPS_AFTER_TIMEOUT = 5


def run_command(
    options: CommandOptions,
    data: Data = None,
    algorithm: Algorithm = "candidate-elimination",
    start: Start = None,
    order: Order = None,
    format: Format = None,
    output: Output = None,
    limit: Limit = None,
    json: Json = False,
) -> ExitStatus:
    """Follow a textbook algorithm row by row: what each row changes, and why.

    Example: satvs trace --example enjoysport --algorithm candidate-elimination
    """
    if json and format not in (None, "json"):
        raise InputError(f"--json and --format {format} are mutually exclusive")
    suffix = Path(output or "").suffix.lower()
    output_format = "json" if json else format or _FORMAT_BY_SUFFIX.get(suffix, "text")
    result = trace(data, algorithm, start=start, order=order, limit=limit, **options)
    syntax = make_shell_syntax(data, options)
    # Formatting all the steps can take longer than computing them.
    try:
        with extend_deadline(_FORMATTING_GRACE_SECONDS):
            text = run_with_timeout(lambda: _format_trace(result, output_format, syntax))
    except TimeoutError:
        if len(result.steps) > _MAX_STEPS_AFTER_TIMEOUT:
            log_warning("out of time while formatting the steps; increase --timeout to see all")
            result = replace(result, max_steps=_MAX_STEPS_AFTER_TIMEOUT)
        with extend_deadline(math.inf):
            text = _format_trace(result, output_format, syntax)
    if output is None:
        print_line(text)
    else:
        with open_atomic(output, result.dataset.input_paths) as file:
            file.write(text + "\n")
    if result.partial or result.max_steps:
        return ExitStatus.TIMEOUT
    return ExitStatus.SUCCESS if result.consistent else ExitStatus.NEGATIVE_ANSWER


def _format_trace(result: Trace, output_format: str, syntax: OptionSyntax) -> str:
    match output_format:
        case "json":
            return format_json(result.to_json())
        case "latex":
            return to_latex(result.to_document(), syntax)
        case "markdown":
            return sanitise_text(to_markdown(result.to_document(), syntax))
        case _:
            return sanitise_text(to_text(result.to_document(), syntax))
