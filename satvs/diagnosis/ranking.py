"""The rows in order of doubt, each with a proposed label and the rule that it breaks."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from satvs.deadline import check_deadline
from satvs.diagnosis.label_scores import LabelScores, iter_label_scores
from satvs.diagnosis.rare_rules import clear_rare_rules
from satvs.diagnosis.row_rules import RowRule, RowRuleFinder
from satvs.diagnosis.stages import try_stage
from satvs.formulas.hypothesis import Hypothesis
from satvs.model.condition_matrix import ConditionMatrix
from satvs.model.coverage import RowBitmapIndex
from satvs.model.dataset import Dataset
from satvs.rule_learning.grow import build_candidate_matrix

SCORE_DIGITS = 4


class RankedRow(NamedTuple):
    row: int
    """The 1-based row number."""
    label: str
    proposed_label: str
    """The predicted label, which equals `label` if the models agree with that."""
    score: float
    """The estimated probability that `label` is wrong."""
    rule: Hypothesis | None = None
    """A short rule that covers the row and predicts a different `proposed_label`."""
    covers: int | None = None
    """The rows that `rule` covers, including this one."""
    correct: int | None = None
    """How many of those have `proposed_label`."""

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"rule": None if self.rule is None else self.rule.logic}


@dataclass(frozen=True, eq=False)
class LabelRanking:
    dataset: Dataset
    scores: LabelScores | None
    """None if the timeout expired first."""
    rows: list[RankedRow]
    """The head of the ranking."""
    finished: bool
    has_final_scores: bool
    """False if the timeout expired before the last scoring model was trained."""

    @cached_property
    def suspects(self) -> list[int]:
        if self.scores is None:
            return []
        row_numbers: list[int] = self.dataset.row_numbers[self.scores.is_suspect].tolist()
        return row_numbers

    def __repr__(self) -> str:
        return f"LabelRanking(suspects={self.suspects})"

    def without_suspects(self) -> Self:
        if self.scores is None:
            return self
        is_suspect = np.zeros_like(self.scores.is_suspect)
        return replace(self, scores=replace(self.scores, is_suspect=is_suspect))

    def select_class(self, label: str) -> Self:
        """Return the ranking in which only the proposals from or to `label` remain."""
        if self.scores is None or label == self.dataset.positive:
            return self
        scores, class_codes = self.scores, self.dataset.class_codes
        code = self.dataset.classes.index(label)
        is_involved = (class_codes == code) | (scores.proposed_codes == code)
        scores = replace(
            scores,
            proposed_codes=np.where(is_involved, scores.proposed_codes, class_codes),
            is_suspect=scores.is_suspect & is_involved,
        )
        rows = [row for row in self.rows if label in (row.label, row.proposed_label)]
        return replace(self, scores=scores, rows=rows)

    def to_json(self) -> dict[str, Any]:
        return {"suspects": self.suspects, "ranking": [row.to_json() for row in self.rows]}


class RankingMixin:
    """The attributes of a result that has a `label_ranking`."""

    label_ranking: LabelRanking

    @property
    def ranking(self) -> list[RankedRow]:
        """The most doubtful rows, in descending order of score."""
        return self.label_ranking.rows

    @property
    def suspects(self) -> list[int]:
        """The rows whose labels deserve a check, in ascending order. No limit truncates them."""
        return self.label_ranking.suspects


def rank_labels(dataset: Dataset, limit: int | None) -> LabelRanking:
    """Score all rows, and list the first `limit` (all if None). The result may be partial."""
    # The explanations use the richer language, whatever that of the hypotheses is.
    dataset = dataset.unbinned.with_language("sets")
    scores_so_far: list[LabelScores] = []
    rules: dict[int, RowRule | None] = {}

    @cache
    def get_matrix() -> ConditionMatrix:
        return build_candidate_matrix(RowBitmapIndex(dataset.schema, dataset.codes))

    def collect_scores() -> None:
        for scores in iter_label_scores(dataset):
            scores_so_far[:] = [scores]
        if scores.is_suspect.any():
            scores_so_far[:] = [clear_rare_rules(dataset, scores, get_matrix())]

    def collect_rules() -> None:
        finder = RowRuleFinder(dataset, get_matrix())
        for row in misclassified_rows.tolist():
            check_deadline()
            rules[row] = finder.find_rule(row, int(scores.proposed_codes[row]))

    finished = has_final_scores = try_stage(0.6, collect_scores)
    if not scores_so_far:
        return LabelRanking(dataset, None, [], finished, has_final_scores)
    [scores] = scores_so_far
    head = scores.order[:limit]
    misclassified_rows = head[scores.proposed_codes[head] != dataset.class_codes[head]]
    if len(misclassified_rows):
        finished &= try_stage(0.5, collect_rules)
    rows = [_build_row(dataset, scores, row, rules.get(row)) for row in head.tolist()]
    return LabelRanking(dataset, scores, rows, finished, has_final_scores)


def _build_row(dataset: Dataset, scores: LabelScores, row: int, rule: RowRule | None) -> RankedRow:
    ranked_row = RankedRow(
        int(dataset.row_numbers[row]),
        dataset.classes[int(dataset.class_codes[row])],
        dataset.classes[int(scores.proposed_codes[row])],
        round(float(scores.scores[row]), SCORE_DIGITS),
    )
    if rule is None:
        return ranked_row
    hypothesis = Hypothesis(dataset.schema, (rule.term,))
    return ranked_row._replace(rule=hypothesis, covers=rule.covers, correct=rule.correct)
