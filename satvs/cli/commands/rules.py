"""The `rules` command."""

import os
from json import dumps
from typing import Annotated, Literal

from typer import Option

from satvs.cli.options import (
    CommandOptions,
    Data,
    Dialect,
    Json,
    Limit,
    RulesOutput,
    validate_rule_output,
)
from satvs.cli.output import print_document, print_json, print_line, print_raw
from satvs.cli.shell_command import format_command_line
from satvs.cli.status import ExitStatus
from satvs.messages import format_count, log_warning
lazy from satvs.api.rule_sets import rules
lazy from satvs.rule_learning.rule_set import RuleSet
lazy from satvs.rule_learning.view import (
    NOISY_TABLE_HINT,
    build_document,
    format_proof_status,
    is_memorising,
)

# The search multiplies many small matrices, for which BLAS threads only add overhead.
# numpy reads this when it is first imported, which is after this module.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

_OPTIONS_WITHOUT_FIT_MEANING = (
    "positive",
    "terms",
    "noise",
    "tolerance",
    "given",
    "solver",
    "timeout",
)
_COMMENT_PREFIXES = {"logic": "#", "ascii": "#", "latex": "%", "sql": "--", "python": "#"}


def run_command(
    options: CommandOptions,
    data: Data = None,
    all: Annotated[bool, Option("--all", help="List every set of the fewest prime terms.")] = False,
    remainders: Annotated[
        Literal["include", "exclude"],
        Option(help="Whether rules may accept combinations of values that no row has."),
    ] = "include",
    format: Annotated[
        Literal["text", "logic", "ascii", "latex", "sql", "python"],
        Option(help="Anything but text prints the formula alone."),
    ] = "text",
    dialect: Dialect = None,
    output: RulesOutput = None,
    limit: Limit = None,
    json: Json = False,
) -> ExitStatus:
    """Find the fewest rules that explain the table, and prove that none are shorter.

    With --terms K: the fewest errors within K rules. With --noise K: the fewest rules within K
    errors. With --noise auto: rules and errors traded as by satvs fit, for each class.

    Example: satvs rules --example playtennis
    """
    validate_rule_output("rules", format, dialect, output, json)
    result = rules(data, all=all, remainders=remainders, limit=limit, **options)
    rule_sets = result.list_rule_sets()
    fit_options = {k: v for k, v in options.items() if k not in _OPTIONS_WITHOUT_FIT_MEANING}
    if "positive" in options and len(rule_sets[0].dataset.classes) > 2:
        fit_options["positive"] = options["positive"]
    try:
        if output is not None:
            result.save(output)
    finally:  # Print the result of a long search even if `output` cannot be written.
        if json:
            print_json(result.to_json())
        elif format == "text":
            print_document(build_document(rule_sets), data, fit_options)
        else:
            for rule_set in rule_sets:
                _print_formulas(rule_set, format, dialect, show_label=len(rule_sets) > 1)
    if (json or format != "text") and is_memorising(rule_sets):
        log_warning(f"{NOISY_TABLE_HINT} {format_command_line('fit', data, fit_options)}")
    return ExitStatus.SUCCESS if result.finished else ExitStatus.TIMEOUT


def _print_formulas(rule_set: RuleSet, notation: str, dialect: Dialect, show_label: bool) -> None:
    """Print the solutions in `notation` on standard output, and caveats on standard error."""
    if show_label:
        print_raw(f"{_COMMENT_PREFIXES[notation]} {dumps(rule_set.label, ensure_ascii=False)}\n")
    for solution in rule_set.solutions:
        if notation == "logic":
            print_line(solution.logic)
        elif notation == "sql":
            print_raw(solution.to_sql(dialect) + "\n")
        else:
            print_raw(getattr(solution, f"to_{notation}")() + "\n")
    name = f"{rule_set.dataset.target} = {rule_set.label}"
    if not rule_set.proved:
        log_warning(t"{name}: {format_proof_status(rule_set)}")
    elif rule_set.has_more:
        log_warning(f"{name}: there are more solutions than these")
    if rule_set.errors:
        log_warning(f"{name}: the rules misclassify {format_count(rule_set.errors, 'row')}")
    if any(rule.depends_on_missing for rule in rule_set.rules):
        log_warning(f"{name}: a rule depends on a missing value")
