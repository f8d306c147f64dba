"""The `member` command."""

from typing import Annotated

from typer import Argument

from satvs.cli.options import CommandOptions, Json, Limit, resolve_limit, split_operands
from satvs.cli.output import print_document, print_json
from satvs.cli.status import ExitStatus
lazy from satvs.api.spaces import learn
lazy from satvs.version_space.view import build_membership_document


def run_command(
    options: CommandOptions,
    operands: Annotated[list[str] | None, Argument(metavar="[DATA] FORMULA")] = None,
    limit: Limit = None,
    json: Json = False,
) -> ExitStatus:
    """Say whether a formula is in the version space and, if not, why.

    Example: satvs member --example enjoysport "Sky=Sunny & Wind=Strong"
    """
    data, formula = split_operands(options, operands, "FORMULA")
    space = learn(data, **options)
    membership = space.member(formula)
    max_rows = resolve_limit(limit, default=None)
    if json:
        wrong_rows = membership.wrong_rows[:max_rows]
        is_truncated = len(wrong_rows) < len(membership.wrong_rows)
        print_json(membership.to_json() | {"wrong_rows": wrong_rows, "truncated": is_truncated})
    else:
        print_document(build_membership_document(membership, space.problem, max_rows))
    return ExitStatus.SUCCESS if membership.member else ExitStatus.NEGATIVE_ANSWER
