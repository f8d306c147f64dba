"""The order of a diagnosis: the ranking first, and the proof of the smallest repairs last."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from satvs.budget import allot_time
from satvs.deadline import limit_time
from satvs.diagnosis.class_run import ClassRun
from satvs.diagnosis.ranking import rank_labels
from satvs.diagnosis.record import QuickDiagnosis
from satvs.diagnosis.result import Diagnosis, MulticlassDiagnosis
from satvs.model.problem import Problem
from satvs.tuning import TUNING

DEFAULT_LIMIT = 20

type AnyDiagnosis = Diagnosis | MulticlassDiagnosis


def compute_proof_seconds(timeout: float | None) -> float | None:
    """Return the `proof_seconds` of a diagnosis that has `timeout` seconds. None is unlimited.

    >>> [compute_proof_seconds(timeout) for timeout in (59, 60, 600, None)]
    [10.0, 10.0, 100.0, None]
    """
    if timeout is None:
        return None
    return max(TUNING.diagnosis_min_proof_seconds, TUNING.diagnosis_proof_fraction * timeout)


def run_diagnosis(
    problem: Problem,
    limit: int | None = DEFAULT_LIMIT,
    *,
    proof_seconds: float | None = None,
    on_ranked: Callable[[AnyDiagnosis], None] | None = None,
) -> AnyDiagnosis:
    """Diagnose `problem`, one-vs-rest if it has no positive class. The result may be partial.

    `limit` caps the ranking, the conflicts and the repairs; None requests all. If there are
    suspects, `proof_seconds` caps the search for repairs. `on_ranked` receives a preliminary
    result, without relaxations and repairs, as soon as the ranking and the cause are known.
    """
    dataset = problem.dataset
    ranking = rank_labels(dataset, limit)
    labels = dataset.classes if dataset.positive is None else (dataset.positive,)
    class_rankings = {label: ranking.select_class(label) for label in labels}
    runs: dict[str, ClassRun] = {}

    def iter_labels() -> Iterator[tuple[str, float]]:
        """Yield each label with its fraction of the time that then remains."""
        return ((label, 1 / (len(labels) - index)) for index, label in enumerate(labels))

    def build_result() -> AnyDiagnosis:
        classes = {
            label: run.build_diagnosis(class_rankings[label], limit) for label, run in runs.items()
        }
        if dataset.positive is not None:
            return classes[dataset.positive]
        is_consistent = all(diagnosis.consistent for diagnosis in classes.values())
        return MulticlassDiagnosis(
            ranking.without_suspects() if is_consistent else ranking, classes
        )

    for label, time_fraction in iter_labels():
        with allot_time(time_fraction):
            class_problem = replace(problem, dataset=dataset.with_positive_class(label))
            runs[label] = ClassRun(class_problem, TUNING.diagnosis_stage_ticks)
            runs[label].find_conflicts(DEFAULT_LIMIT if limit is None else limit)
    if on_ranked is not None:
        on_ranked(build_result())
    for label, time_fraction in iter_labels():
        run, class_ranking = runs[label], class_rankings[label]
        is_noisy = run.classify_cause(class_ranking) in ("labels", "contradiction")
        with allot_time(time_fraction):
            run.find_relaxations(class_ranking.suspects if is_noisy else ())
    with limit_time(proof_seconds if ranking.suspects else None):
        for label, time_fraction in iter_labels():
            with allot_time(time_fraction):
                runs[label].prove_repairs(limit)
    # A search for relaxations that exceeded its fraction is retried in the time that is left.
    for run in runs.values():
        run.run_relaxation_stages(0.9)
    return build_result()


def diagnose_problem(problem: Problem, limit: int | None = DEFAULT_LIMIT) -> Diagnosis:
    """Return `run_diagnosis` of a `problem` that has a positive class."""
    diagnosis = run_diagnosis(problem, limit)
    assert isinstance(diagnosis, Diagnosis)
    return diagnosis


def diagnose_quickly(problem: Problem) -> QuickDiagnosis:
    """Find one conflict and the relaxations of an inconsistent `problem`, on a small budget."""
    run = ClassRun(problem, TUNING.quick_diagnosis_stage_ticks)
    run.find_conflicts(0)
    run.find_relaxations()
    return run.build_quick_diagnosis()
