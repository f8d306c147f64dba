"""The `teach` command."""

import sys
from functools import partial
from typing import Annotated, Literal

from typer import Argument, Option

from satvs import messages
from satvs.cli.commands.learn import print_space
from satvs.cli.options import CommandOptions, Json, Limit, resolve_limit
from satvs.cli.output import print_document, print_json, print_line, print_stderr
from satvs.cli.progress import stop_progress
from satvs.cli.status import ExitStatus
from satvs.errors import InputError
from satvs.formulas.notation.plain_text import format_integer
lazy from satvs.api.active_learning import GRACE_PERIOD_SECONDS, teach
lazy from satvs.deadline import extend_deadline, limit_time, run_with_timeout
lazy from satvs.formulas.hypothesis import Hypothesis
lazy from satvs.tuning import TUNING
lazy from satvs.version_space.active.oracles import Answer, MembershipQuery
lazy from satvs.version_space.active.view import build_causes_document, build_session_document


def run_command(
    options: CommandOptions,
    data: Annotated[
        str | None, Argument(metavar="DATA", help="The table. With --schema, it may be new.")
    ] = None,
    program: Annotated[
        list[str] | None,
        Argument(metavar="[-- COMMAND...]", help="Exits 0 for yes, 1 for no, 125 to skip."),
    ] = None,
    strength: Annotated[
        int | None,
        Option(metavar="N", help="Cover every combination of N settings. Default: 3."),
    ] = None,
    verify: Annotated[
        int | None, Option(metavar="N", help="At most N runs that look for another cause.")
    ] = None,
    max_runs: Annotated[
        int | None, Option(metavar="N", help="Stop after N runs, with status 3.")
    ] = None,
    valid: Annotated[
        str | None, Option(metavar="FORMULA", help="Ask only instances that satisfy this.")
    ] = None,
    yes_on: Annotated[
        Literal["success", "failure"] | None,
        Option(help="With failure, a failure or crash of the command is yes, and 0 is no."),
    ] = None,
    limit: Limit = None,
    json: Json = False,
) -> ExitStatus:
    """Find every cause of a program's failure, or ask you. Each answer is appended to DATA.

    Example: satvs teach builds.csv --schema flags.toml --yes-on failure -- ./build.sh
    """
    stop_progress()
    if strength is not None and not program:
        raise InputError(t"{messages.Option('strength')} requires a command after --")
    result = teach(
        data,
        program or _prompt_for_answer,
        strength=strength,
        verify=verify,
        max_runs=max_runs,
        valid=valid,
        yes_on=yes_on,
        watch=_print_answer if program else None,
        watch_causes=partial(_print_cause_changes, []),
        **options,
    )
    if result.causes is not None:
        if json:
            with extend_deadline(GRACE_PERIOD_SECONDS), limit_time(TUNING.cause_report_seconds):
                summary = result.space.summary(resolve_limit(limit))
            print_json(summary.to_json() | result.to_json())
        else:
            print_document(build_causes_document(result, data))
        return ExitStatus.SUCCESS if result.finished else ExitStatus.TIMEOUT
    if not json:
        print_document(build_session_document(result, data))
    with extend_deadline(GRACE_PERIOD_SECONDS):
        status = print_space(result.space, data, options, limit, json, result.to_json())
    if valid is not None and not json and status != ExitStatus.NEGATIVE_ANSWER:
        print_line(t"Only the instances that satisfy {messages.Option('valid')} are compared.")
    if result.surprise or (status == ExitStatus.NEGATIVE_ANSWER and result.questions):
        term_count = result.space.problem.terms + 1
        remedy = "without --terms, or " if program else ""
        print_stderr(
            "satvs: the concept lies outside the language, as with two separate causes; "
            f"run again {remedy}with --terms {term_count} and a small --max-attributes"
        )
    return ExitStatus.TIMEOUT if result.timed_out or result.reached_max_runs else status


def _print_cause_changes(printed: list[Hypothesis], causes: list[Hypothesis]) -> None:
    """Print how `causes` differ from `printed`, and update that."""
    for cause in printed:
        if cause not in causes:
            print_stderr(f"Cause withdrawn: {cause.logic}")
    for number, cause in enumerate(causes, 1):
        if cause not in printed:
            print_stderr(f"Cause {number}: {cause.logic}")
    printed[:] = causes


def _format_query_title(query: MembershipQuery) -> str:
    title = f"{query.kind.capitalize()} {query.number}"
    if query.total is None:
        return title
    noun = "hypothesis" if query.total == 1 else "hypotheses"
    return f"{title} ({format_integer(query.total)} {noun} left)"


def _format_instance(query: MembershipQuery) -> str:
    return ", ".join(f"{name}={value}" for name, value in query.instance.items())


def _print_answer(query: MembershipQuery, answer: Answer) -> None:
    print_stderr(f"{_format_query_title(query)}: {answer} for {_format_instance(query)}")


def _prompt_for_answer(query: MembershipQuery) -> Answer:
    """Prompt until stdin gives an `Answer` or its initial. End of file means quit."""
    print_stderr(f"{_format_query_title(query)}: {_format_instance(query)}")
    while True:
        print_stderr("Positive? [y]es, [n]o, [s]kip, [u]ndo, [q]uit: ", end="")
        line = run_with_timeout(sys.stdin.readline)
        if not line or not sys.stdin.isatty():
            print_stderr(line.strip())
        if not line:
            return Answer.QUIT
        for answer in Answer:
            if line.strip().lower() in (answer, answer[0]):
                return answer
