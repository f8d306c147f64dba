"""The `diagnose` command."""

import sys
from typing import Annotated, Literal

from typer import Option

from satvs.cli.options import CommandOptions, Data, Json, Limit, resolve_limit
from satvs.cli.output import print_document, print_json, print_line
from satvs.cli.status import ExitStatus
lazy from satvs.api.diagnoses import diagnose
lazy from satvs.diagnosis.result import Diagnosis
lazy from satvs.diagnosis.run import AnyDiagnosis
lazy from satvs.diagnosis.view import (
    SCREEN_LIMITS,
    build_details,
    build_head,
    build_verdict,
    format_class_summary,
    make_uniform_limits,
)
lazy from satvs.version_space.view import format_dataset_summary


def run_command(
    options: CommandOptions,
    data: Data = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="Write the table with each row's score."),
    ] = None,
    clean: Annotated[
        Literal["drop", "relabel"] | None,
        Option(help="With -o: write the table without the suspects, or with corrected labels."),
    ] = None,
    limit: Limit = None,
    json: Json = False,
) -> ExitStatus:
    """Rank the doubtful rows, and say why nothing fits: which rows clash, which options would fit.

    Without --positive, it answers for all classes at once.

    Example: satvs diagnose --example sky
    """
    view_limits = SCREEN_LIMITS
    if limit is not None:
        view_limits = make_uniform_limits(limit or None)
    is_decided = True

    def print_head(diagnosis: AnyDiagnosis) -> None:
        nonlocal is_decided
        is_decided = diagnosis.consistent is not None
        if isinstance(diagnosis, Diagnosis):
            print_line(format_dataset_summary(diagnosis.problem.dataset))
        else:
            print_line(format_class_summary(diagnosis.label_ranking.dataset))
        print_document(build_head(diagnosis, view_limits), data, options)
        sys.stdout.flush()

    result = diagnose(
        data,
        limit=resolve_limit(limit),
        output=output,
        clean=clean,
        on_ranked=None if json else print_head,
        **options,
    )
    if json:
        print_json((result.truncate_lists(limit) if limit else result).to_json())
    else:
        if not is_decided and result.consistent is not None:
            print_line()
            print_document(build_verdict(result))
        print_document(build_details(result, view_limits), data, options)
    if not result.finished:
        return ExitStatus.TIMEOUT
    return ExitStatus.SUCCESS if result.consistent else ExitStatus.NEGATIVE_ANSWER
