"""The exact part of a diagnosis, for one positive class: conflicts, relaxations and repairs.

The heuristic stages have a `WorkBudget` besides their fraction of the remaining time, so they stop
early and deterministically.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from typing import cast

import numpy as np

from satvs.bitset import IndexArray
from satvs.budget import WorkBudget
from satvs.deadline import check_deadline
from satvs.diagnosis.cause import Cause, classify_cause
from satvs.diagnosis.mus import MusEnumerator
from satvs.diagnosis.ranking import LabelRanking
from satvs.diagnosis.record import QuickDiagnosis
from satvs.diagnosis.relaxations import Relaxation, find_bias_relaxations
from satvs.diagnosis.result import Diagnosis
from satvs.diagnosis.stages import try_stage
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import Option
from satvs.model.dataset import Dataset
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.rule_learning.min_error.search import MinErrorSearch, find_misclassified_rows
from satvs.tuning import TUNING

type CorrectionSet = tuple[int, ...]
"""The indices of rows whose removal makes the dataset consistent."""


class ClassRun:
    """One class's diagnosis. Stages store their results as they go, so a timeout loses none."""

    def __init__(self, problem: Problem, stage_ticks: int) -> None:
        self._problem = problem
        self._stage_ticks = stage_ticks + problem.dataset.codes.size // 30
        self._finished = True
        self._relaxations: dict[Relaxation, None] = {}
        self._relaxation_stages: list[Callable[[], None]] = []
        self._repairs: dict[CorrectionSet, tuple[Term, ...]] = {}
        self._has_all_repairs = False
        self._error_search = MinErrorSearch(problem)
        self._run_stage(
            0.3,
            lambda: self._error_search.improve_result(WorkBudget(self._stage_ticks)),
            is_retried=True,
        )
        self._initial_error_count = self._error_search.result.error_count
        self._contradictions = self._find_contradictions()
        self._mus_enumerator = MusEnumerator(problem, self._contradictions)

    def _run_stage(
        self, time_fraction: float, stage: Callable[[], object], *, is_retried: bool = False
    ) -> None:
        """Run `stage` for at most `time_fraction` of the remaining time.

        A timeout marks the diagnosis as partial, unless a later stage repeats it (`is_retried`).
        """
        self._finished &= try_stage(time_fraction, stage) or is_retried

    @property
    def is_consistent(self) -> bool | None:
        """Whether a consistent hypothesis exists; None while that is undecided."""
        result, noise = self._error_search.result, self._problem.noise
        muses = self._mus_enumerator.muses
        if result.error_count <= noise or (self._mus_enumerator.is_complete and not muses):
            return True
        return False if result.lower_bound > noise or muses else None

    @property
    def _forced_errors(self) -> int:
        """The errors beyond `noise` that the contradictions alone force."""
        error_count = self._error_search.coverage.count_contradiction_errors()
        return max(0, error_count - self._problem.noise)

    def find_conflicts(self, limit: int) -> None:
        if self._error_search.result.error_count <= self._problem.noise:
            return
        self._run_stage(
            0.25, lambda: self._mus_enumerator.run(limit, WorkBudget(self._stage_ticks))
        )
        if self._mus_enumerator.muses:
            self._error_search.raise_lower_bound(self._problem.noise + 1)

    def find_relaxations(self, suspects: Sequence[int] = ()) -> None:
        """Find relaxations for the dataset or, if there are `suspects`, for its other rows."""
        problem, ticks = self._problem, self._stage_ticks

        def collect_relaxations() -> None:
            # Additional terms would only overfit label noise.
            for relaxation in find_bias_relaxations(problem, ticks, relax_terms=not suspects):
                self._relaxations[relaxation] = None

        def collect_noisy_relaxations() -> None:
            dataset = problem.dataset.select_rows(~np.isin(problem.dataset.row_numbers, suspects))
            if not dataset.find_contradictions():
                clean_problem = replace(problem, dataset=dataset)
                for relaxation in find_bias_relaxations(clean_problem, ticks // 4):
                    if _get_term_count(relaxation) <= TUNING.relaxation_max_noisy_terms:
                        self._relaxations[*relaxation, Option("noise", noise)] = None

        if self.is_consistent:
            return
        noise = problem.noise + len(suspects)
        if suspects and noise < self._error_search.result.error_count:
            self._relaxation_stages.append(collect_noisy_relaxations)
        if not self._forced_errors:
            self._relaxation_stages.append(collect_relaxations)
        self.run_relaxation_stages(0.4)

    def run_relaxation_stages(self, time_fraction: float) -> None:
        """Run each stage of `find_relaxations` that has not finished, within `time_fraction`."""
        stages = self._relaxation_stages
        self._relaxation_stages = [stage for stage in stages if not try_stage(time_fraction, stage)]

    def prove_repairs(self, limit: int | None) -> None:
        """Find up to `limit` smallest repairs; if None, all of them and all conflicts."""
        self._run_stage(0.9, self._error_search.minimise_errors)
        if not self.is_consistent:
            self._find_repairs(limit)
            if limit is None and not self._mus_enumerator.is_complete:
                # Sorting and printing the MUSes takes longer than enumerating them.
                self._run_stage(0.3, lambda: self._mus_enumerator.run(None, WorkBudget()))

    def classify_cause(self, ranking: LabelRanking) -> Cause | None:
        if self.is_consistent:
            return None
        return classify_cause(ranking, self._forced_errors, self._initial_error_count)

    def _find_repairs(self, limit: int | None) -> None:
        def collect_repairs() -> None:
            for correction_set, terms in self._iter_minimum_repairs():
                self._repairs.setdefault(correction_set, terms)
                if limit is not None and len(self._repairs) > limit:
                    return
            self._has_all_repairs = True

        result = self._error_search.result
        rows = find_misclassified_rows(self._problem, result.terms).tolist()
        self._repairs = {tuple(rows[: len(rows) - self._problem.noise]): result.terms}
        if result.proved:
            self._run_stage(0.5 if limit is None else 1, collect_repairs)

    def _list_relaxations(self) -> list[Relaxation]:
        """Return the bias relaxations, and then `noise`."""
        relaxations = list(self._relaxations)
        result = self._error_search.result
        # The error count of the empty hypothesis is suggested only if it is proved minimal.
        if result.terms or result.proved:
            relaxations.append((Option("noise", result.error_count),))
        return relaxations

    def build_diagnosis(self, ranking: LabelRanking, limit: int | None) -> Diagnosis:
        """Return the results so far. `ranking` is for this run's positive class."""
        consistent = self.is_consistent
        problem, result = self._problem, self._error_search.result
        dataset, enumerator = problem.dataset, self._mus_enumerator
        # A stage that timed out may still be writing to `_repairs`, so iterate over a copy.
        repairs = sorted(islice(dict(self._repairs).items(), limit))
        muses = enumerator.select_shortest(limit)
        is_complete = {
            "conflicts": enumerator.is_complete and len(muses) == len(enumerator.muses),
            "repairs": self._has_all_repairs,
        }
        best_terms = self._error_search.simplify_terms(repairs[0][1] if repairs else result.terms)
        return Diagnosis(
            problem,
            consistent=consistent,
            cause=self.classify_cause(ranking),
            label_ranking=ranking.without_suspects() if consistent else ranking,
            contradictions=_to_row_numbers(dataset, self._contradictions),
            conflicts=_to_row_numbers(dataset, muses),
            repairs=_to_row_numbers(dataset, (rows for rows, _ in repairs)),
            fewest_errors=result.error_count,
            lower_bound=result.lower_bound,
            proved=result.proved,
            best=Hypothesis(problem.schema, best_terms),
            relaxations=[] if consistent else self._list_relaxations(),
            truncated_lists=frozenset(
                name for name in is_complete if not (consistent or is_complete[name])
            ),
            finished=self._finished and not self._relaxation_stages and ranking.finished,
        )

    def build_quick_diagnosis(self) -> QuickDiagnosis:
        conflicts = _to_row_numbers(self._problem.dataset, self._mus_enumerator.select_shortest(1))
        conflict = conflicts[0] if conflicts else None
        return QuickDiagnosis(self._problem, conflict, self._list_relaxations())

    def _find_contradictions(self) -> list[IndexArray]:
        if not self._error_search.result.error_count:
            return []
        coverage = self._error_search.coverage
        has_both_labels = coverage.minority_counts > 0
        rows = np.flatnonzero(has_both_labels[coverage.inverse_indices])
        groups = self._problem.dataset.select_rows(rows).find_contradictions()
        return [rows[group] for group in groups]

    def _iter_minimum_repairs(self) -> Iterator[tuple[CorrectionSet, tuple[Term, ...]]]:
        """Yield the errors of each optimal hypothesis, less any `noise` of them, with its terms."""
        for rows, terms in self._error_search.iter_correction_sets():
            for correction_set in combinations(rows.tolist(), len(rows) - self._problem.noise):
                check_deadline()
                yield correction_set, terms


def _get_term_count(relaxation: Relaxation) -> int:
    """Return the value of the option `terms` in `relaxation`, or 0 if it is absent."""
    return sum(cast(int, option.value) for option in relaxation if option.name == "terms")


def _to_row_numbers(dataset: Dataset, row_sets: Iterable[Iterable[int]]) -> list[list[int]]:
    return [dataset.row_numbers[list(rows)].tolist() for rows in row_sets]
