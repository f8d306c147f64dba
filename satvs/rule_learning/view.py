"""Documents of rule sets, for the terminal, `str()`, notebooks and the report."""

import math
from collections.abc import Iterator, Sequence
lazy from statistics import median

import numpy as np

from satvs.messages import MessageText, Option, format_count, format_list
from satvs.model.dataset import Dataset
from satvs.model.term import count_conditions
from satvs.render.document import (
    BlankLine,
    Block,
    Command,
    Document,
    Formula,
    Indent,
    Omitted,
    Paragraph,
    Section,
    Table,
    Text,
)
from satvs.rule_learning.agreement_view import describe_rule_set_agreement
from satvs.rule_learning.result import EvaluatedRuleSet, Rule
from satvs.tuning import TUNING

NOISY_TABLE_HINT = (
    "Most rules exist for a few rows each, which may be noise. For short rules that predict:"
)
_DEFAULT_MAX_ROWS = 20


def build_document(
    rule_sets: Sequence[EvaluatedRuleSet], max_solutions: int | None = None
) -> Document:
    """Describe each of `rule_sets`, with at most `max_solutions` of its solutions."""
    blocks: list[Block] = []
    for rule_set in rule_sets:
        if blocks:
            blocks.append(BlankLine())
        blocks += [
            Paragraph(format_headline(rule_set), "heading"),
            Paragraph(format_proof_status(rule_set), "good" if rule_set.proved else "partial"),
            *_iter_solution_blocks(rule_set, max_solutions),
            *_iter_error_blocks(rule_set),
        ]
    if is_memorising(rule_sets):
        blocks += [BlankLine(), Paragraph(NOISY_TABLE_HINT, "partial"), Indent([Command("fit")])]
    return Document(blocks)


def is_memorising(rule_sets: Sequence[EvaluatedRuleSet]) -> bool:
    """Return whether most of many rules exist for a few rows each, as on a noisy table."""
    dataset = rule_sets[0].dataset
    if (
        rule_sets[0].minimised == "description"
        or len(dataset) < TUNING.noisy_table_min_rows
        or sum(rule_set.terms for rule_set in rule_sets) < TUNING.noisy_table_min_rules
        or _is_regular_truth_table(dataset)
    ):
        return False
    rows_per_condition = [
        rule.alone / max(1, count_conditions(dataset.schema, rule.hypothesis.terms[0]))
        for rule_set in rule_sets
        for rule in rule_set.rules
    ]
    return median(rows_per_condition) <= TUNING.noisy_rule_rows_per_condition


def _is_regular_truth_table(dataset: Dataset) -> bool:
    """Return whether `dataset` has each combination of nominal values once, and no isolated row.

    A row is isolated if no row of its class differs from it in exactly one attribute. Label noise
    creates such rows, and an intricate concept such as a decision table rarely has one.
    """
    shape = (dataset.codes.max(axis=0).astype(np.intp) + 1).tolist()
    if math.prod(shape) != len(dataset) or any(a.is_ordered for a in dataset.schema):
        return False
    strides = np.array([math.prod(shape[index + 1 :]) for index in range(len(shape))])
    instance_indices = dataset.codes @ strides
    if not np.bincount(instance_indices, minlength=len(dataset)).all():
        return False
    keys = instance_indices + dataset.class_codes.astype(np.intp) * len(dataset)
    has_neighbour = np.zeros(len(dataset), np.bool_)
    for column, stride in zip(dataset.codes.T, strides, strict=True):
        masked_keys = keys - column * stride
        _, groups, sizes = np.unique(masked_keys, return_inverse=True, return_counts=True)
        has_neighbour |= sizes[groups] > 1
    return bool(has_neighbour.all())


def format_headline(rule_set: EvaluatedRuleSet) -> str:
    """Return the class, the size of `rule_set` and its number of errors."""
    dataset = rule_set.dataset
    counts = format_model_counts(rule_set.terms, rule_set.tests, rule_set.errors, len(dataset))
    return f"{dataset.target} = {rule_set.label}: {counts}"


def format_model_counts(
    rule_count: int, condition_count: int, error_count: int, row_count: int
) -> str:
    """Return a phrase such as `2 rules with 4 tests, no errors in 14 rows`."""
    size = f"{format_count(rule_count, 'rule')} with {format_count(condition_count, 'test')}"
    errors = format_count(error_count, "error") if error_count else "no errors"
    return f"{size}, {errors} in {format_count(row_count, 'row')}"


def format_proof_status(rule_set: EvaluatedRuleSet) -> MessageText:
    """Return a sentence on what is proved about `rule_set`, and what is not."""
    bound, noise = rule_set.lower_bound, Option("noise", rule_set.max_errors)
    if not rule_set.meets_error_bound:
        errors = format_count(rule_set.max_errors or 0, "error")
        return t"No rule set within {errors} was found in time. These rules exceed {noise}."
    if rule_set.minimised == "description":
        suffix = "" if rule_set.finished else " before time ran out"
        return f"Not proved: the best trade of rules against errors that was found{suffix}."
    if rule_set.minimised == "errors":
        if rule_set.proved:
            terms = Option("terms", rule_set.max_terms)
            return t"Proved: no rule set within {terms} makes fewer errors."
        suffix = f" At least {format_count(bound, 'error')} must remain." if bound else ""
        return f"Not proved: the best found in time.{suffix}"
    if rule_set.proved and rule_set.minimised == "terms":
        return "Proved smallest: the fewest rules, and then the fewest tests."
    if rule_set.proved:
        return t"Proved: no fewer rules stay within {noise}."
    if rule_set.is_partial_cover:
        return "Incomplete: time ran out before every positive row had a rule."
    if rule_set.terms_proved and rule_set.enumerates_all:
        return "The number of rules is proved smallest, but the list of solutions is incomplete."
    if rule_set.terms_proved:
        return "The number of rules is proved smallest, but the tests are not."
    return f"Not proved: the best found in time. It takes at least {format_count(bound, 'rule')}."


def iter_rule_warnings(rule: Rule) -> Iterator[str]:
    """Yield the caveats that the report shows under `rule`."""
    if rule.depends_on_missing:
        yield f"Rests on missing values of {format_list(rule.depends_on_missing)}."


def _iter_solution_blocks(rule_set: EvaluatedRuleSet, max_solutions: int | None) -> Iterator[Block]:
    solutions = rule_set.solutions
    if not rule_set.enumerates_all or (len(solutions) == 1 and not rule_set.has_more):
        yield Indent([_tabulate_rules(rule_set.rules)])
        if rule_set.enumerates_all:
            yield Paragraph("No other set of so few prime rules fits.")
        return
    yield from describe_rule_set_agreement(rule_set)
    total = f"{len(solutions):,}{' or more' if rule_set.has_more else ''}"
    shown_solutions = solutions[:max_solutions]
    for number, solution in enumerate(shown_solutions, 1):
        table = _tabulate_rules(rule_set.get_rules(solution))
        yield Section(f"Solution {number:,} of {total}:", [table], None, is_spaced=False)
    yield Omitted(len(solutions) - len(shown_solutions))


def _tabulate_rules(rules: Sequence[Rule]) -> Block:
    if not rules:
        return Paragraph("⊥ (no rule, so no row is accepted)")
    columns = ["covers", "alone"] + ["wrong"] * any(rule.wrong for rule in rules)
    rows = [[*(getattr(rule, name) for name in columns), _format_rule(rule)] for rule in rules]
    return Table(rows, [*columns, "rule"])


def _format_rule(rule: Rule) -> Text:
    names = rule.depends_on_missing
    suffix = f"   (rests on missing values of {format_list(names)})" if names else ""
    return Formula(rule.hypothesis.logic), suffix


def _iter_error_blocks(rule_set: EvaluatedRuleSet) -> Iterator[Block]:
    """Yield the contradictory rows, and the misclassified rows that they do not explain."""
    dataset = rule_set.dataset
    max_rows = _DEFAULT_MAX_ROWS if rule_set.limit is None else rule_set.limit or len(dataset)
    is_exact = rule_set.minimised == "terms"
    if groups := rule_set.contradictory_rows:
        suffix = ", and take the label of most (negative on a tie)" if is_exact else ""
        lines = [_format_rows(dataset, rows.tolist(), max_rows) for rows in groups[:max_rows]]
        if len(groups) > max_rows:
            lines.append(f"and {format_count(len(groups) - max_rows, 'more group')}")
        title = f"Rows with the same attributes contradict each other{suffix}:"
        yield Section(title, map(Paragraph, lines), None, is_spaced=False)
    misclassified_rows, reason = rule_set.misclassified_rows.tolist(), "Errors of the rules"
    if is_exact:
        contradictory_rows = {row for rows in groups for row in rows.tolist()}
        misclassified_rows = [row for row in misclassified_rows if row not in contradictory_rows]
        reason = (
            "Still without a rule" if rule_set.is_partial_cover else "No allowed rule can accept"
        )
    if misclassified_rows:
        yield Paragraph(f"{reason}: {_format_rows(dataset, misclassified_rows, max_rows)}")


def _format_rows(dataset: Dataset, rows: Sequence[int], max_rows: int) -> str:
    suffix = f" and {len(rows) - max_rows:,} more" if len(rows) > max_rows else ""
    return ", ".join(map(dataset.describe_row, rows[:max_rows])) + suffix
