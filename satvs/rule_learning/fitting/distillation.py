"""Soft labels from a bagged ensemble of rule lists, to which the final list is fitted.

Many lists fit a small noisy table almost equally well, and the best of them overfits. The vote of
lists that were fitted to randomly reweighted rows has less variance.
"""

from collections.abc import Sequence

import numpy as np

from satvs.messages import log_work
from satvs.rule_learning.fitting.binning import index_rows
from satvs.rule_learning.fitting.local_search import BinnedProblem, ListSearch
from satvs.rule_learning.fitting.objective import Objective
from satvs.rule_learning.fitting.sampling import round_weights
from satvs.tuning import TUNING

_PROHIBITIVE_COST = 1e6


def soften_labels(
    problem: BinnedProblem, default_classes: Sequence[int], generator: np.random.Generator
) -> BinnedProblem | None:
    """Return `problem` with the votes mixed into its labels, or None if it is too large."""
    bins, class_weights = problem.rows.bins, problem.class_weights
    if class_weights.sum() > TUNING.fit_max_ensemble_rows:
        return None
    votes, ticks = np.zeros_like(class_weights), 0.0
    for index in range(TUNING.fit_member_count):
        default_class = default_classes[index % len(default_classes)]
        search = ListSearch(_resample_problem(problem, generator), default_class, generator)
        member = search.find_solution(TUNING.fit_member_ticks)
        if not index and search.ticks > TUNING.fit_max_member_ticks:
            return None
        votes[member.predict_classes(bins), np.arange(len(bins))] += 1
        ticks += search.ticks
    log_work("rule list ensemble", members=TUNING.fit_member_count, ticks=round(ticks))
    voted_weights = votes * (class_weights.sum(axis=0) / TUNING.fit_member_count)
    soft_weights = class_weights + TUNING.fit_vote_fraction * (voted_weights - class_weights)
    complexity_weight = problem.objective.complexity_weight * TUNING.fit_soft_complexity_factor
    return problem._replace(
        class_weights=round_weights(soft_weights), objective=Objective(complexity_weight)
    )


def _resample_problem(problem: BinnedProblem, generator: np.random.Generator) -> BinnedProblem:
    """Return a Bayesian bootstrap of `problem`, with fewer copies and without some attributes."""
    space, bins = problem.space, problem.rows.bins
    row_count, attribute_count = len(bins) // problem.copy_count, bins.shape[1]
    copy_count = min(problem.copy_count, max(1, TUNING.fit_member_rows // row_count))
    copies = generator.integers(problem.copy_count, size=(copy_count, row_count))
    rows = (copies * row_count + np.arange(row_count)).ravel()
    class_weights = generator.gamma(problem.class_weights[:, :row_count] * problem.copy_count)
    exclusion_rate = min(TUNING.fit_max_exclusion_rate, TUNING.fit_exclusion_rate * attribute_count)
    is_excluded = generator.random(attribute_count) < exclusion_rate
    return problem._replace(
        space=space._replace(part_costs=space.part_costs + _PROHIBITIVE_COST * is_excluded),
        rows=index_rows(space, bins[rows]),
        class_weights=round_weights(np.tile(class_weights / copy_count, copy_count)),
        max_rules=TUNING.fit_max_rules,
        copy_count=copy_count,
    )
