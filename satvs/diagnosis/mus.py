"""Minimal unsatisfiable subsets (MUSes) of the rows, which the manual calls conflicts.

A set of rows is satisfiable if some hypothesis misclassifies at most `problem.noise` of them. A
MUS is an unsatisfiable set whose proper subsets are all satisfiable.

Reference: Liffiton, Previti, Malik and Marques-Silva, "Fast, flexible MUS enumeration",
Constraints 21(2), 2016 (MARCO).

No conjunction covers red and green without covering blue, which occurs in two rows:

>>> from satvs.model.attributes import Nominal
>>> from satvs.model.dataset import make_dataset
>>> from satvs.model.schema import Schema
>>> schema = Schema((Nominal("colour", ("red", "green", "blue")),))
>>> dataset = make_dataset(schema, [(0,), (1,), (2,), (2,)], [True, True, False, False])
>>> sorted(enumerate_muses_by_marco(Problem(dataset), WorkBudget()))
[[0, 1, 2], [0, 1, 3]]
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

import numpy as np

from satvs.bitset import IndexArray
from satvs.budget import BudgetExhausted, WorkBudget
from satvs.diagnosis.budgeted_oracle import BudgetedOracle
from satvs.diagnosis.lgg_conflicts import LggConflictFinder, is_decided_by_lgg
from satvs.messages import log_work
from satvs.model.dataset import Dataset
from satvs.model.problem import Problem
from satvs.rule_learning.min_error.search import find_misclassified_rows
from satvs.solvers.cnf import Cnf
from satvs.solvers.sat import Solver, is_true_in_model
from satvs.tuning import TUNING

type Mus = tuple[int, ...]
"""Row indices in ascending order."""
type ContradictoryPair = tuple[int, int]
"""The indices of a positive and a negative row with the same attribute values."""


def extract_mus_by_deletion(oracle: BudgetedOracle, core: Iterable[int]) -> list[int]:
    """Shrink the unsatisfiable rows `core` to a MUS: deletion-based, with clause-set refinement."""
    candidates = list(core)
    oracle.add_rows(candidates)
    critical_rows: list[int] = []
    while candidates:
        row = candidates.pop()
        if oracle.is_satisfiable(critical_rows + candidates):
            critical_rows.append(row)
        else:
            refined_core = set(oracle.get_core_rows())
            candidates = [candidate for candidate in candidates if candidate in refined_core]
    return sorted(critical_rows)


def enumerate_muses_by_marco(
    problem: Problem, budget: WorkBudget, pairs: Sequence[ContradictoryPair] = ()
) -> Iterator[list[int]]:
    """Yield every MUS of `problem` with MARCO. Without noise, `pairs` are the first seeds.

    Each model of `map_solver` is an unexplored seed. A seed is stored as its complement,
    `excluded_rows`, so only the rows of known MUSes need a variable, which is true if excluded.
    """
    oracle = BudgetedOracle(problem, budget, chain.from_iterable(pairs))
    unsatisfiable_seeds = iter(() if problem.noise else pairs)
    map_solver = Solver(Cnf(), problem.solver)
    map_variables: dict[int, int] = {}
    while map_solver.solve():
        budget.charge_ticks(50 + len(map_variables))
        model = map_solver.get_model() if map_variables else []
        excluded_rows = {
            row for row, variable in map_variables.items() if is_true_in_model(variable, model)
        }
        core: Sequence[int]
        if seed := next(unsatisfiable_seeds, None):
            core = seed
        elif (terms := oracle.find_hypothesis(excluded_rows=excluded_rows)) is None:
            core = oracle.get_core_rows()
        else:
            # Grow the seed to all rows that `terms` satisfy, and block its subsets.
            misclassified_rows = find_misclassified_rows(problem, terms).tolist()
            excess_errors = len(misclassified_rows) - problem.noise
            if excess_errors <= 0:
                return
            correction_set = [row for row in misclassified_rows if row in excluded_rows]
            map_solver.cnf.add_clause(-map_variables[row] for row in correction_set[:excess_errors])
            continue
        mus = extract_mus_by_deletion(oracle, core)
        yield mus
        # Block the supersets of `mus`.
        for row in mus:
            if row not in map_variables:
                map_variables[row] = map_solver.cnf.add_variable()
        map_solver.cnf.add_clause(map_variables[row] for row in mus)


def enumerate_muses_by_lgg(
    dataset: Dataset, pairs: Sequence[ContradictoryPair], max_count: int | None
) -> Iterator[list[int]]:
    """Yield one greedy MUS per negative row, then every MUS of each, so some occur twice.

    The negative rows are those of `pairs`, and a sample of `max_count` that the LGG covers.
    """
    finder = LggConflictFinder(dataset)
    sample = np.random.default_rng(0).permutation(finder.covered_negatives)[:max_count].tolist()
    negative_rows = list(dict.fromkeys([negative_row for _, negative_row in pairs] + sample))
    yield from map(finder.find_greedy_mus, negative_rows)
    for negative_row in negative_rows:
        yield from finder.enumerate_muses(negative_row)


class MusEnumerator:
    """An anytime enumeration: `muses` survives a timeout or an exhausted budget."""

    def __init__(self, problem: Problem, contradictions: Sequence[IndexArray]) -> None:
        self._problem = problem
        labels = problem.dataset.labels
        self._pairs = [
            (int(rows[labels[rows]][0]), int(rows[~labels[rows]][0])) for rows in contradictions
        ]
        self.muses: dict[Mus, None] = {}
        self.is_complete = False
        """Whether `muses` contains every MUS."""

    def run(self, limit: int | None, budget: WorkBudget) -> None:
        """Enumerate more than `limit` MUSes (all if None), unless `budget` is exhausted first."""
        problem = self._problem
        uses_lgg = is_decided_by_lgg(problem)
        if len(problem.dataset) <= TUNING.mus_small_dataset_rows:
            pool_size = TUNING.mus_small_pool_size
        else:
            pool_size = TUNING.mus_lgg_pool_size if uses_lgg else 0
        max_count = None if limit is None else max(limit + 1, pool_size)
        if uses_lgg:
            muses = enumerate_muses_by_lgg(problem.dataset, self._pairs, max_count)
        else:
            muses = enumerate_muses_by_marco(problem, budget, self._pairs)
        with suppress(BudgetExhausted):
            for mus in muses:
                self.muses[tuple(mus)] = None
                if len(self.muses) == max_count:
                    break
            else:
                self.is_complete = True
        method = "LGG hitting sets" if uses_lgg else "MARCO"
        log_work(method, muses=len(self.muses), complete=self.is_complete)

    def select_shortest(self, limit: int | None) -> list[Mus]:
        """Return up to `limit` MUSes, shortest first.

        The first to be dropped are those that equal an earlier one up to duplicate rows.
        """
        muses = sorted(self.muses, key=_get_shortlex_key)
        if limit is None or len(muses) <= limit:
            return muses
        dataset = self._problem.dataset
        mus_by_content: dict[tuple[object, ...], Mus] = {}
        for mus in muses:
            content = sorted((dataset.get_instance(row), dataset.labels[row]) for row in mus)
            mus_by_content.setdefault(tuple(content), mus)
        by_priority = dict.fromkeys([*mus_by_content.values(), *muses])
        return sorted(islice(by_priority, limit), key=_get_shortlex_key)


def _get_shortlex_key(mus: Mus) -> tuple[int, Mus]:
    return len(mus), mus
