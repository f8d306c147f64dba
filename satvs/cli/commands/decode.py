"""The `decode` command."""

from typing import Annotated, Literal

from typer import Argument, Option

from satvs.cli.options import Json, Limit, resolve_limit
from satvs.cli.output import print_json, print_line
from satvs.cli.status import ExitStatus
from satvs.messages import log_warning
from satvs.render.document import format_omitted
lazy from satvs.api.spaces import decode


def run_command(
    cnf: Annotated[str, Argument(metavar="CNF", help="A file from `satvs export`.")],
    models: Annotated[
        str, Argument(metavar="MODELS", help="A solver's output, or - for standard input.")
    ],
    format: Annotated[
        Literal["logic", "vector"], Option(help="Several terms have no vector, and print as logic.")
    ] = "logic",
    limit: Limit = None,
    json: Json = False,
) -> ExitStatus:
    """Turn a solver's models of an exported file back into hypotheses, after checking them.

    Example: picosat --all enjoysport.cnf | satvs decode enjoysport.cnf -
    """
    hypotheses = decode(cnf, models)
    listed = hypotheses[: resolve_limit(limit, default=None)]
    if json:
        print_json(
            {
                "hypotheses": [h.to_json() for h in listed],
                "truncated": len(listed) < len(hypotheses),
            }
        )
    else:
        for hypothesis in listed:
            print_line(getattr(hypothesis, format) or hypothesis.logic)
        if omitted_count := len(hypotheses) - len(listed):
            print_line(format_omitted(omitted_count))
    if not hypotheses:
        log_warning("the solver reports UNSATISFIABLE: no hypothesis fits")
    return ExitStatus.SUCCESS if hypotheses else ExitStatus.NEGATIVE_ANSWER
