"""The part of the report that leads on a noisy table: fitted rules and their held-out accuracy."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from satvs.api.fitting import DEFAULT_FOLDS, validate_training_data
from satvs.model.problem import Problem
from satvs.rule_learning.fitting.cross_validation import cross_validate
from satvs.rule_learning.fitting.learner import FitSettings
from satvs.rule_learning.fitting.result import FittedModel, fit_model
from satvs.rule_learning.fitting.weighting import Weighting

_MIN_PLOTTED_RULES = 4
_MAX_POINTS = 7
_MAX_TICK_INTERVALS = 6
_TICK_STEPS = (1, 2, 5, 10, 20)
"""Distances between the ticks of the accuracy axis, in percentage points."""


class PlotPoint(NamedTuple):
    """`x` and `y` are fractions of the plot's width and height, from the bottom left."""

    rule_count: int
    accuracy: float
    x: float
    y: float


class AccuracyPlot(NamedTuple):
    points: list[PlotPoint]
    model_point: PlotPoint
    ticks: list[tuple[int, float]]
    """The percentage of each grid line, and its `y`."""


@dataclass(frozen=True)
class FitAnalysis:
    model: FittedModel
    accuracies: dict[int, float]
    """The held-out accuracy with at most n rules, for selected n in ascending order."""
    is_partial: bool

    def lay_out_plot(self) -> AccuracyPlot | None:
        """Return the plot of `accuracies`, or None if there are fewer than two."""
        if self.model.cross_validation is None or len(self.accuracies) < 2:
            return None
        model_accuracy = self.model.cross_validation.accuracy
        percentages = [100 * accuracy for accuracy in (*self.accuracies.values(), model_accuracy)]
        spread = max(percentages) - min(percentages)
        step = next(step for step in _TICK_STEPS if spread <= step * _MAX_TICK_INTERVALS)
        low = step * min(math.floor(min(percentages) / step), 100 // step - 1)
        high = max(low + step, step * math.ceil(max(percentages) / step))
        max_rules = max(*self.accuracies, self.model.terms)

        def make_point(rule_count: int, accuracy: float) -> PlotPoint:
            y = (100 * accuracy - low) / (high - low)
            return PlotPoint(rule_count, accuracy, rule_count / max_rules, y)

        return AccuracyPlot(
            [make_point(*item) for item in self.accuracies.items()],
            make_point(self.model.terms, model_accuracy),
            [(tick, (tick - low) / (high - low)) for tick in range(low, high + 1, step)],
        )


def analyse_fit(problem: Problem) -> FitAnalysis:
    """Fit all classes as `fit` does by default, and then cross-validate with caps on the rules."""
    dataset, weighting = problem.dataset.with_language("sets"), Weighting()
    validate_training_data(dataset, weighting)
    settings = FitSettings(max_conditions=problem.max_attributes)
    model = fit_model(dataset, weighting, settings, DEFAULT_FOLDS, problem.jobs)
    if model.cross_validation is None or not model.finished:
        return FitAnalysis(model, {}, is_partial=True)
    accuracies = {0: model.cross_validation.baseline_accuracy}
    max_rules = max(_MIN_PLOTTED_RULES, model.terms + 1)
    for count in np.unique(np.linspace(1, max_rules, _MAX_POINTS).round()).astype(int).tolist():
        capped = replace(settings, max_rules=count)
        validation = cross_validate(dataset, weighting, capped, DEFAULT_FOLDS, problem.jobs)
        if validation is None or not validation.finished:
            return FitAnalysis(model, accuracies, is_partial=True)
        accuracies[count] = validation.accuracy
    return FitAnalysis(model, accuracies, is_partial=False)
