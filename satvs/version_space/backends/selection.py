"""Backend selection: the first applicable backend, from the most specialised to the most general.

| backend                    | applies to                                                       |
|----------------------------|------------------------------------------------------------------|
| `HittingSetBackend`        | one term, no noise, a positive row, and no effective bias        |
| `BiasedConjunctionBackend` | the same with `max_attributes` or forbidden cubes                |
| `PartitionBackend`         | one term with noise, if its members have few distinct extents    |
| `ExtentBackend`            | noise, two terms, several short ones, or three on a short table  |
| `CnfBackend`               | every problem                                                    |

The extent backend precedes the partition backend if the language has few terms. On wide tables only
the partition backend applies, since it needs no diagram of all terms.
"""

from functools import partial

from satvs.messages import log_work
from satvs.model.problem import Problem
from satvs.tuning import TUNING
from satvs.version_space.backends.base import Backend
from satvs.version_space.backends.hitting_set import make_hitting_set_backend
lazy from satvs.rule_learning.term_extents import count_candidate_terms
lazy from satvs.version_space.backends.biased_conjunction import make_biased_conjunction_backend
lazy from satvs.version_space.backends.cnf import CnfBackend, has_few_thresholds
lazy from satvs.version_space.backends.extent import ExtentBackend, has_small_counter
lazy from satvs.version_space.backends.partition import make_partition_backend


def select_backend(problem: Problem) -> Backend:
    """Return the fastest backend that supports `problem`, and log the selection."""
    backend = _make_backend(problem, is_nested=False)
    log_work(
        "backend selection",
        backend=type(backend).__name__,
        rows=len(problem.dataset),
        terms=problem.terms,
        noise=problem.noise,
    )
    return backend


def _make_backend(problem: Problem, *, is_nested: bool) -> Backend:
    """Create the backend. A nested one solves a subproblem of another, and logs no work."""
    backend: Backend | None = None
    prefers_extents = not is_nested and _prefers_extents_to_bdd(problem)
    if not problem.noise:
        backend = make_hitting_set_backend(problem, is_nested=is_nested)
        if backend is None and not is_nested:
            backend = make_biased_conjunction_backend(problem)
    elif not prefers_extents or count_candidate_terms(problem) > TUNING.partition_min_terms:
        backend = make_partition_backend(problem, _make_nested_backend)
    if backend is None and prefers_extents:
        backend = ExtentBackend(problem, partial(_make_fallback_backend, problem))
    return backend or CnfBackend(problem, is_nested=is_nested)


def _prefers_extents_to_bdd(problem: Problem) -> bool:
    """The BDD is faster for few rows, and for exact covers by one term or by many long ones."""
    size = len(problem.dataset) * (problem.noise + 1)
    if size <= TUNING.extent_min_problem_size or problem.terms > TUNING.extent_max_terms:
        return False
    has_short_terms = problem.max_attributes is not None and problem.terms > 1
    if problem.noise > 0 or has_short_terms:
        return True
    is_short_table = len(problem.dataset) <= TUNING.extent_max_three_term_rows
    if problem.terms != 2 and not (problem.terms == 3 and is_short_table):
        return False
    # The extent backend lists the members with fewer terms, of which a wide table has many.
    is_wide = count_candidate_terms(problem) > TUNING.extent_max_exact_candidates
    return not (is_wide and has_few_thresholds(problem))


def _make_fallback_backend(problem: Problem) -> Backend | None:
    """Return the backend for the queries that exceed the extent backend's limits, if any can."""
    # A large error counter, or many thresholds, makes the BDD overflow.
    if has_small_counter(problem) and has_few_thresholds(problem):
        return CnfBackend(problem)
    return make_partition_backend(problem, _make_nested_backend, is_last_resort=True)


def _make_nested_backend(problem: Problem) -> Backend:
    return _make_backend(problem, is_nested=True)
