"""`rules(noise="auto")`: the fitted rules of one class against the rest, as a disjunction."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from satvs.budget import allot_time
from satvs.deadline import OutOfTime, run_with_timeout
from satvs.model.problem import Problem
from satvs.model.term import evaluate_terms
from satvs.rule_learning.exact.minimum_cover import MinimumCoverSearch
from satvs.rule_learning.fitting.learner import FitSettings, learn_rule_list
from satvs.rule_learning.result import SearchResult
from satvs.tuning import TUNING


def fit_positive_class(problem: Problem) -> SearchResult:
    """Return the learner's rules for the positive class. They are never proved.

    The learner knows forbidden cubes only as negative rows. So if there are any, the exact search
    then covers the rows that the learner classifies correctly, with terms outside the cubes.
    """
    dataset, cubes = problem.dataset, problem.forbidden_cubes
    labels = dataset.labels & ~evaluate_terms(dataset.schema, cubes, dataset.codes)
    binary = replace(
        dataset, classes=("no", "yes"), class_codes=labels.view(np.uint8), positive="yes"
    )
    settings = FitSettings(max_conditions=problem.max_attributes, rule_label="yes")
    with allot_time(TUNING.fit_forbidden_cubes_time_fraction if cubes else 1):
        rule_list, finished = learn_rule_list(binary, np.ones(len(dataset)), settings)
    terms = tuple(rule.term for rule in rule_list.rules)
    if cubes:
        is_correct = evaluate_terms(dataset.schema, terms, dataset.codes) == labels
        search = MinimumCoverSearch(replace(problem, dataset=binary.select_rows(is_correct)))
        is_learned, finished = finished, False
        with suppress(OutOfTime):
            run_with_timeout(lambda: search.run(TUNING.auxiliary_cover_ticks))
            finished = is_learned
        terms = search.best_terms
    return SearchResult(terms, "description", 0, proved=False, finished=finished)
