"""The `fit` command."""

from typing import Annotated, Literal

from typer import Option

from satvs.cli.options import CommandOptions, Data, Dialect, Json, RulesOutput, validate_rule_output
from satvs.cli.output import print_document, print_json, print_raw
from satvs.cli.status import ExitStatus
from satvs.errors import InputError
from satvs.messages import log_warning
lazy from satvs.api.fitting import fit
lazy from satvs.rule_learning.fitting.view import iter_summary_lines
lazy from satvs.rule_learning.fitting.weighting import ClassWeight


def run_command(
    options: CommandOptions,
    data: Data = None,
    class_weight: Annotated[
        list[str] | None,
        Option(
            metavar="LABEL=W",
            help="The cost of misclassifying a row of LABEL, repeatable; or balanced.",
        ),
    ] = None,
    weight: Annotated[
        str | None, Option(metavar="COLUMN", help="The cost of misclassifying each row.")
    ] = None,
    folds: Annotated[int, Option(metavar="N", help="Cross-validation folds; 0 for none.")] = 5,
    seed: Annotated[int, Option(metavar="S", help="The seed of the folds and the search.")] = 0,
    format: Annotated[
        Literal["text", "sql", "python"], Option(help="Anything but text prints the model alone.")
    ] = "text",
    dialect: Dialect = None,
    output: RulesOutput = None,
    json: Json = False,
) -> ExitStatus:
    """Learn a short rule list that predicts a noisy table, and its held-out accuracy.

    --terms caps the rules, and --max-attributes the tests in a rule. Here --language is sets
    by default.

    Example: satvs fit --example playtennis
    """
    validate_rule_output("fit", format, dialect, output, json)
    class_weights = _parse_class_weights(class_weight)
    model = fit(data, class_weight=class_weights, weight=weight, folds=folds, seed=seed, **options)
    try:
        if output is not None:
            model.save(output)
    finally:  # Print the result of a long search even if `output` cannot be written.
        if json:
            print_json(model.to_json())
        elif format == "text":
            print_document(model.to_document())
        else:
            print_raw(f"{model.to_sql(dialect) if format == 'sql' else model.to_python()}\n")
            for message, _ in iter_summary_lines(model):
                log_warning(message)
    return ExitStatus.SUCCESS if model.finished else ExitStatus.TIMEOUT


def _parse_class_weights(arguments: list[str] | None) -> ClassWeight:
    """Parse the arguments of `--class-weight`. A label may contain `=`, as in `<=50K=2`."""
    if not arguments:
        return None
    if arguments == ["balanced"]:
        return "balanced"
    weights: dict[str, float] = {}
    for argument in arguments:
        label, _, number = argument.rpartition("=")
        try:
            weight = float(number if label else "")
        except ValueError:
            raise InputError(
                f"--class-weight must be LABEL=W, or balanced alone, got {argument!r}"
            ) from None
        if label in weights:
            raise InputError(f"--class-weight has two weights for {label!r}")
        weights[label] = weight
    return weights
