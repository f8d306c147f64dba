"""The `learn` command."""

from contextlib import suppress
from dataclasses import replace

from satvs.cli.options import CommandOptions, Data, Json, Limit, resolve_limit
from satvs.cli.output import print_document, print_json
from satvs.cli.status import ExitStatus
lazy from satvs.api.spaces import learn
lazy from satvs.diagnosis.run import diagnose_quickly
lazy from satvs.diagnosis.view import build_quick_document
lazy from satvs.version_space.mildest_relaxation import find_mildest_relaxation
lazy from satvs.version_space.summary import make_unknown_summary
lazy from satvs.version_space.tolerance import UnprovedMinimumError
lazy from satvs.version_space.version_space import VersionSpace
lazy from satvs.version_space.view import (
    build_mildest_document,
    build_summary_document,
    build_unproved_minimum_document,
)


def run_command(
    options: CommandOptions, data: Data = None, limit: Limit = None, json: Json = False
) -> ExitStatus:
    """Show the version space: how many hypotheses fit, S and G, and whether it has converged.

    Example: satvs learn --example enjoysport
    """
    try:
        space = learn(data, **options)
    except UnprovedMinimumError as error:
        if json:
            best = {"best": error.best.to_json(), "best_errors": error.error_count}
            print_json(make_unknown_summary(error.problem).to_json() | best)
        else:
            print_document(build_unproved_minimum_document(error))
        return ExitStatus.TIMEOUT
    return print_space(space, data, options, limit, json)


def print_space(
    space: VersionSpace,
    data: str | None,
    options: CommandOptions,
    limit: int | None,
    json: bool,
    extra: dict[str, object] | None = None,
) -> ExitStatus:
    """Print the summary of `space` and, if it is empty, a quick diagnosis.

    `extra` holds additional keys for the JSON object.
    """
    summary = space.summary(resolve_limit(limit))
    is_empty = summary.status == "inconsistent"
    diagnosis = mildest = None
    if is_empty and options.get("language") != "unbiased":
        with suppress(TimeoutError):
            diagnosis = diagnose_quickly(space.problem)
            mildest = find_mildest_relaxation(space.problem, diagnosis.relaxations)
    if diagnosis and mildest:
        # The text has a section of its own for the mildest options.
        relaxations = [mildest.options] * json + mildest.alternatives
        diagnosis = replace(diagnosis, relaxations=relaxations)
    if json:
        print_json(summary.to_json() | (diagnosis.to_json() if diagnosis else {}) | (extra or {}))
    else:
        print_document(build_summary_document(summary, space.problem))
        if mildest:
            print_document(build_mildest_document(mildest.options), data, options)
        if diagnosis:
            print_document(build_quick_document(diagnosis), data, options)
    if is_empty:
        return ExitStatus.NEGATIVE_ANSWER
    return ExitStatus.TIMEOUT if summary.is_partial else ExitStatus.SUCCESS
