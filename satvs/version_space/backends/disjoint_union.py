"""The queries of a one-term version space that is a disjoint union of non-empty subspaces."""

import random
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from satvs.deadline import check_deadline
from satvs.errors import LimitError
from satvs.model.dataset import CodeArray
from satvs.model.problem import Problem
from satvs.version_space.backends.base import Backend
from satvs.version_space.backends.batch import HypothesisBatch, ValueBitLayout
from satvs.version_space.backends.capabilities import UsageCounter


class DisjointUnion(ABC):
    """A `Backend`, except for S and G, which depend on how the subspaces are related."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._layout = ValueBitLayout(problem.schema, 1)

    @abstractmethod
    def _make_backends(self) -> Sequence[Backend]:
        """Return the backend of each subspace, in the order of enumeration."""

    def is_consistent(self) -> bool:
        return bool(self._backends)

    def is_converged(self) -> bool:
        return len(self._backends) == 1 and self._backends[0].is_converged()

    def count_members(self) -> int:
        return sum(backend.count_members() for backend in self._backends)

    def count_by_conditions(self) -> dict[int, int] | None:
        """Return None if the backend of any subspace does."""
        totals = Counter[int]()
        for backend in self._backends:
            if (counts := backend.count_by_conditions()) is None:
                return None
            totals.update(counts)
        return dict(totals)

    def count_usage(self) -> list[int]:
        counters = [backend for backend in self._backends if isinstance(backend, UsageCounter)]
        if len(counters) < len(self._backends):
            raise LimitError("the backend of a subspace does not count usage")
        return _add_counts((each.count_usage() for each in counters), len(self._problem.schema))

    def enumerate_members(self) -> Iterator[HypothesisBatch]:
        for backend in self._backends:
            yield from backend.enumerate_members()

    def count_votes(self, codes: CodeArray) -> list[int]:
        return _add_counts((backend.count_votes(codes) for backend in self._backends), len(codes))

    def sample_members(self, size: int, rng: random.Random) -> HypothesisBatch:
        backends = self._backends
        cumulative_counts = list(accumulate(backend.count_members() for backend in backends))
        total = cumulative_counts[-1]
        indices = [bisect_right(cumulative_counts, rng.randrange(total)) for _ in range(size)]
        samples = {
            index: iter(backends[index].sample_members(sample_size, rng))
            for index, sample_size in Counter(indices).items()
        }
        hypotheses = []
        for index in indices:
            check_deadline()
            hypotheses.append(next(samples[index]).terms)
        return self._layout.encode_hypotheses(hypotheses)

    @cached_property
    def _backends(self) -> Sequence[Backend]:
        return self._make_backends()


def _add_counts(count_lists: Iterable[list[int]], length: int) -> list[int]:
    totals = np.zeros(length, object)
    for counts in count_lists:
        check_deadline()
        totals += np.array(counts, object)
    sums: list[int] = totals.tolist()
    return sums
