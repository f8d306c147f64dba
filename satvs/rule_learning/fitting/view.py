"""The document of a fitted rule list, for the terminal, `str()`, notebooks and the report."""

from collections.abc import Iterator

from satvs.messages import MessageText, Option
from satvs.render.document import (
    BlankLine,
    Block,
    Document,
    Formula,
    Indent,
    Paragraph,
    Style,
    Table,
    Text,
)
from satvs.rule_learning.fitting.record import FitRecord, FittedRule
from satvs.rule_learning.prediction.confusion import ConfusionMatrix, tabulate_confusion
from satvs.rule_learning.view import format_model_counts

_MAX_MATRIX_CLASSES = 8


def build_document(model: FitRecord) -> Document:
    """Show the rules in order, and then their held-out accuracy and confusion matrix."""
    counts = format_model_counts(model.terms, model.tests, model.errors, model.row_count)
    rows = [_format_rule(rule, Formula(rule.hypothesis.logic)) for rule in model.rules]
    rows.append(_format_rule(model.default_rule, "otherwise" if rows else "always"))
    blocks: list[Block] = [
        Paragraph(f"{model.target}: {counts}", "heading"),
        Indent([Table(rows, ["covers", "precision", "class", "first rule that fires"])]),
    ]
    if summary := [Paragraph(*line) for line in iter_summary_lines(model)]:
        blocks += [BlankLine(), *summary]
    if model.cross_validation is not None:
        blocks.append(Indent([_tabulate_errors(model.cross_validation.confusion)]))
    return Document(blocks)


def iter_summary_lines(model: FitRecord) -> Iterator[tuple[MessageText, Style]]:
    """Yield the held-out figures, and the caveats: a timeout, or no gain over the baseline."""
    validation, timeout = model.cross_validation, Option("timeout")
    if not model.is_search_finished:
        yield (t"Unfinished: the best rules found in time; raise {timeout}.", "partial")
    if validation is None:
        if model.is_search_finished and not model.finished:
            yield (t"Not cross-validated: time ran out; raise {timeout}.", "partial")
        return
    yield (
        f"Held-out accuracy: {validation.accuracy:.1%} in {validation.folds} folds "
        f"(majority baseline {validation.baseline_accuracy:.1%}, "
        f"balanced accuracy {validation.balanced_accuracy:.1%})",
        "heading",
    )
    baseline = f"always predicting {validation.baseline_class}"
    if model.is_weighted:
        costs = f"{validation.cost:.3g} per row ({baseline}: {validation.baseline_cost:.3g})"
        yield (f"Held-out cost: {costs}", "heading")
    if not validation.finished:
        text = t"Time ran out in a fold, so these figures may be pessimistic; raise {timeout}."
        yield (text, "partial")
    if not validation.beats_baseline:
        suffix = ", within sampling error" * (validation.cost < validation.baseline_cost)
        yield (f"The model is no better than the baseline of {baseline}{suffix}.", "bad")


def _format_rule(rule: FittedRule, condition: Text) -> list[Text | int]:
    precision = f"{rule.correct / rule.covers:9.1%}" if rule.covers else ""
    return [rule.covers, precision, rule.label, condition]


def _tabulate_errors(confusion: ConfusionMatrix) -> Table:
    """Return the confusion matrix or, if that is too wide, each class's most frequent error."""
    if len(confusion) <= _MAX_MATRIX_CLASSES:
        return tabulate_confusion(confusion)
    rows: list[list[Text | int]] = []
    for label, counts in confusion.items():
        count, other = max((count, other) for other, count in counts.items() if other != label)
        error = f"{other} ({count:,})" if count else ""
        rows.append([label, sum(counts.values()), counts[label], error])
    return Table(rows, ["label", "rows", "correct", "most often mistaken for"])
