"""Learns a short rule list: the procedure behind `fit`, `rules(noise="auto")` and the estimator.

1. Sample the rows of a large table, bin its columns, and merge equal rows. Smooth a small one.
2. Minimise the objective by local search. With two classes, all rules predict the same one, so
   their order does not matter; each class is tried as the default.
3. If many errors remain in a small table, search again with the soft labels of an ensemble.
4. If few errors remain, bins and sampling may have caused them. Repeat once from the list, with
   its thresholds as bin edges and the misclassified rows in the sample. Then let the exact search
   replace the rules by a smaller equivalent set.
5. Re-estimate the thresholds on all rows, unless they are smoothed and many errors remain.

>>> from satvs.api.options import load_dataset
>>> dataset = load_dataset(None, {"example": "playtennis", "language": "sets"})
>>> rule_list, finished = learn_rule_list(dataset, np.ones(len(dataset)), FitSettings())
>>> [str(hypothesis) for hypothesis in rule_list.hypotheses], rule_list.default_label
(['Outlook(Sunny) ∧ Humidity(High)', 'Outlook(Rain) ∧ Wind(Strong)'], 'Yes')
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from satvs.bitset import BoolArray, FloatArray
from satvs.deadline import OutOfTime, run_with_timeout
from satvs.model.dataset import Dataset
from satvs.rule_learning.fitting.binning import BinEncoder, index_rows
from satvs.rule_learning.fitting.conditions import Box
from satvs.rule_learning.fitting.distillation import soften_labels
from satvs.rule_learning.fitting.local_search import BinnedProblem, Solution, iter_solutions
from satvs.rule_learning.fitting.objective import select_objective
from satvs.rule_learning.fitting.sampling import merge_binned_rows, sample_rows
from satvs.rule_learning.fitting.smoothing import jitter_rows
from satvs.rule_learning.fitting.thresholds import refine_thresholds
from satvs.rule_learning.prediction.base import LabelledRule
from satvs.rule_learning.prediction.rule_list import RuleList
from satvs.tuning import TUNING
lazy from satvs.rule_learning.fitting.exact_replacement import find_smaller_cover


@dataclass(frozen=True)
class FitSettings:
    max_rules: int | None = None
    max_conditions: int | None = None
    """The maximum number of conditions in one rule."""
    rule_label: str | None = None
    """Of two classes, the one that the rules predict. None selects the better one."""
    complexity_factor: float = 1.0
    """A factor on the default weight of the rules' size. Lower gives more rules."""
    seed: int = 0


class LearnedList(NamedTuple):
    rule_list: RuleList
    finished: bool
    """Whether the search ended before the deadline. Only then is the result deterministic."""


def learn_rule_list(dataset: Dataset, weights: FloatArray, settings: FitSettings) -> LearnedList:
    """Return the rule list; at the deadline, the best so far. `weights` are in units of rows."""
    learner = _Learner(dataset, weights, settings)
    with suppress(OutOfTime):
        return LearnedList(run_with_timeout(learner.learn), True)
    return LearnedList(learner.incumbent, False)


class _Learner:
    def __init__(self, dataset: Dataset, weights: FloatArray, settings: FitSettings) -> None:
        self._dataset, self._weights, self._settings = dataset, weights, settings
        self._generator = np.random.default_rng(settings.seed)
        totals = np.bincount(dataset.class_codes, weights, len(dataset.classes))
        self._default_classes: list[int] = np.argsort(-totals, kind="stable").tolist()
        if settings.rule_label is not None:
            self._default_classes = [1 - dataset.classes.index(settings.rule_label)]
        del self._default_classes[TUNING.fit_default_class_count :]
        default_label = dataset.classes[self._default_classes[0]]
        self.incumbent = RuleList(
            dataset.schema,
            dataset.target,
            dataset.classes,
            (),
            default_label,
            input_paths=dataset.input_paths,
        )

    def learn(self) -> RuleList:
        dataset, weights = self._dataset, self._weights
        if len(dataset.classes) < 2 or not len(dataset.schema) or not weights.any():
            return self.incumbent
        binning, problem = self._encode_sample(None)
        solution = self._search(binning, problem, self._default_classes, [])
        refined = refine_thresholds(self.incumbent, dataset, weights)
        is_misclassified = self._find_errors(refined)
        if weights[is_misclassified].sum() > TUNING.fit_exact_error_rate * weights.sum():
            is_distilled = self._distil_ensemble(binning, problem, solution)
            if problem.copy_count > 1:
                return self.incumbent
            return refine_thresholds(self.incumbent, dataset, weights) if is_distilled else refined
        self.incumbent = refined
        # Even if refinement removed every error, some rules may only correct quantisation error.
        if solution.errors or is_misclassified.any():
            binning, problem = self._encode_sample(is_misclassified)
            labels = dataset.classes
            rules = [(binning.encode_term(t), labels.index(label)) for t, label in refined.rules]
            self._search(binning, problem, [solution.default_class], rules)
            self.incumbent = refine_thresholds(self.incumbent, dataset, weights)
        if len(dataset.classes) == 2 and dataset.codes.size <= TUNING.fit_exact_max_cells:
            correct_rows = dataset.select_rows(~self._find_errors(self.incumbent) & (weights > 0))
            cover = find_smaller_cover(self.incumbent, correct_rows, self._settings.max_conditions)
            if cover is not None:
                self.incumbent = refine_thresholds(cover, dataset, weights)
        return self.incumbent

    def _distil_ensemble(
        self, binning: BinEncoder, problem: BinnedProblem, start: Solution
    ) -> bool:
        """Continue from `start` with soft labels, if it has rules. Return whether that ran."""
        rules = [(rule.box, rule.class_index) for rule in start.rules]
        soft_problem = rules and soften_labels(problem, self._default_classes, self._generator)
        if not soft_problem:
            return False
        default_classes = dict.fromkeys([start.default_class, *self._default_classes])
        self._search(binning, soft_problem, list(default_classes), rules)
        return True

    def _find_errors(self, rule_list: RuleList) -> BoolArray:
        predictions = rule_list.predict_codes(self._dataset.codes)
        is_misclassified: BoolArray = predictions != self._dataset.class_codes
        return is_misclassified

    def _encode_sample(
        self, is_misclassified: BoolArray | None
    ) -> tuple[BinEncoder, BinnedProblem]:
        """Bin a sample at the incumbent's thresholds. Smooth it if `is_misclassified` is None."""
        dataset, settings = self._dataset, self._settings
        rows, weights = sample_rows(dataset, self._weights, is_misclassified, self._generator)
        codes, terms = dataset.codes[rows], [rule.term for rule in self.incumbent.rules]
        binning = BinEncoder(dataset.schema, codes, weights, terms)
        bins, class_weights = merge_binned_rows(
            binning.encode_rows(codes), dataset.class_codes[rows], weights, len(dataset.classes)
        )
        row_count, attribute_count = bins.shape
        if is_misclassified is None:
            bins, class_weights = jitter_rows(binning.space, bins, class_weights, self._generator)
        return binning, BinnedProblem(
            binning.space,
            index_rows(binning.space, bins),
            class_weights,
            select_objective(class_weights.sum(axis=1), settings.complexity_factor),
            min(settings.max_rules or TUNING.fit_max_rules, TUNING.fit_max_rules),
            attribute_count if settings.max_conditions is None else settings.max_conditions,
            copy_count=len(bins) // row_count,
        )

    def _search(
        self,
        binning: BinEncoder,
        problem: BinnedProblem,
        default_classes: list[int],
        initial_rules: list[tuple[Box, int]],
    ) -> Solution:
        """Return the best of `iter_solutions`. Each better list becomes the incumbent."""
        best = None
        for solution in iter_solutions(problem, default_classes, initial_rules, self._generator):
            if best is None or solution.objective < best.objective:
                best = solution
                self.incumbent = _decode_solution(solution, binning, self.incumbent)
        assert best is not None
        return best


def _decode_solution(solution: Solution, binning: BinEncoder, template: RuleList) -> RuleList:
    """Return `template` with the rules of `solution`, each run of one class by falling coverage."""
    rules = [
        LabelledRule(binning.decode_box(rule.box), template.labels[class_index])
        for class_index, run in groupby(solution.rules, lambda rule: rule.class_index)
        for rule in sorted(run, key=lambda rule: -int(np.bitwise_count(rule.cover).sum()))
    ]
    default_label = template.labels[solution.default_class]
    return replace(template, rules=tuple(rules), default_label=default_label)
