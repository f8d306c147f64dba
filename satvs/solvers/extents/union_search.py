"""Branch and bound over multisets of classes whose union is within an error bound.

The *errors* of a union are the weight of the positive rows outside it and of the negative rows
inside it. Suppose that r classes remain to be chosen, and that a class adds the positive weight p
and the negative weight n. Together they add at most the sum of their p, and at least the mean of
their n. So with the *score* r·p − n, their scores must add up to r times the excess errors.

The search branches on the class of highest score, or, once no more errors are allowed, on the
classes that cover one row. `PairSearch` finds the last two classes.

>>> from satvs.solvers.extents.rows import RowLayout
>>> layout = RowLayout(np.array([1, 1, -1]))
>>> extents = layout.pack_extents(np.array([[1, 0, 0], [0, 1, 0], [1, 1, 1]], bool))
>>> search = UnionSearch(extents, layout.weights, size=2, max_errors=0)
>>> [blocks.tolist() for blocks in search.iter_blocks()]
[[[[0, 1], [1, 2]]]]
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from satvs.bitset import BitMatrix, BoolArray, IndexArray, iter_chunks, unpack_bits
from satvs.budget import WorkBudget
from satvs.deadline import get_remaining_seconds, limit_time
from satvs.messages import log_work
from satvs.parallel import map_in_order
from satvs.solvers.extents.blocks import Blocks
from satvs.solvers.extents.clustering import build_clusters
from satvs.solvers.extents.pair_search import RANK, SCORE, STEPS_PER_TICK, Branching, PairSearch
from satvs.solvers.extents.rows import WordWeights, weigh_extents
from satvs.tuning import TUNING

_BRANCHING_TICKS = 200


class UnionSearch:
    """The multisets of exactly `size` rows of `extents` with at most `max_errors` errors.

    The branches on the first class are divided into *tasks*, which `jobs` workers run. The results
    and their order do not depend on `jobs`.
    """

    def __init__(
        self, extents: BitMatrix, weights: WordWeights, size: int, max_errors: int, jobs: int = 1
    ) -> None:
        self._tree = _SearchTree(extents, weights, size)
        self._max_errors = max_errors
        self._jobs = jobs
        self._cached_results: dict[int, list[Blocks]] = {}
        self._cached_bytes = 0
        self._task_count: int | None = None

    def iter_blocks(self) -> Iterator[Blocks]:
        """Yield each multiset in exactly one block. Finished tasks are cached up to a limit."""
        if self._task_count == len(self._cached_results):
            for index in range(self._task_count):
                yield from self._cached_results[index]
            return
        root = self._tree.make_root(self._max_errors)  # Not kept: it holds a copy of the extents.
        tasks = self._divide_branches(root)
        self._task_count = len(tasks)
        uncached_indices = [i for i in range(len(tasks)) if i not in self._cached_results]
        collect_blocks, max_errors = self._tree.collect_blocks, self._max_errors
        calls = (
            partial(collect_blocks, root, tasks[index], max_errors, get_remaining_seconds())
            for index in uncached_indices
        )
        is_parallel = self._jobs > 1 and len(uncached_indices) > 1
        worker_results = map_in_order(calls, self._jobs) if is_parallel else iter(())
        for index, task in enumerate(tasks):
            if index not in uncached_indices:
                yield from self._cached_results[index]
                continue
            result = next(worker_results, None)
            if result is None:
                pair_search = self._tree.make_pair_search(max_errors, is_minimising=False)
                yield from self._cache_task(index, self._tree.iter_blocks(root, task, pair_search))
            else:
                yield from self._cache_task(index, iter(result))
        self._log_work(root, tasks)

    def iter_improvements(
        self, budget: WorkBudget | None = None
    ) -> Iterator[tuple[int, list[int]]]:
        """Yield multisets with their errors, in strictly decreasing order down to the minimum.

        A search with a `budget` is sequential.
        """
        tree, max_errors = self._tree, self._max_errors
        root = tree.make_root(max_errors)
        tasks = self._divide_branches(root)

        def iter_calls() -> Iterator[partial[tuple[range, int]]]:
            for task in tasks:  # A task starts with the best bound at its dispatch.
                yield partial(
                    tree.minimise_errors, root, task, max_errors, get_remaining_seconds(), budget
                )

        is_parallel = self._jobs > 1 and len(tasks) > 1 and budget is None
        for task, errors in map_in_order(iter_calls(), self._jobs if is_parallel else 1):
            if errors <= max_errors:
                # A second run makes the multiset independent of the bound that the task began with.
                pair_search = tree.make_pair_search(errors, is_minimising=True)
                blocks = next(tree.iter_blocks(root, task, pair_search))
                max_errors = errors - 1
                yield errors, blocks[0, :, 0].tolist()
        self._log_work(root, tasks)

    def _divide_branches(self, root: Branching) -> list[range]:
        branch_count, size = len(root.branches), self._tree.size
        task_count = min(branch_count, TUNING.extent_max_tasks)
        if size <= 3:
            task_count = min(task_count, -(-branch_count // TUNING.extent_task_branches))
        bounds = np.linspace(0, branch_count, task_count + 1).astype(np.intp).tolist()
        return [range(start, stop) for start, stop in pairwise(bounds)]

    def _cache_task(self, index: int, batches: Iterator[Blocks]) -> Iterator[Blocks]:
        retained_batches, byte_count = [], 0
        for blocks in batches:
            byte_count += blocks.nbytes
            if self._cached_bytes + byte_count <= TUNING.extent_cache_bytes:
                retained_batches.append(blocks)
            yield blocks
        if self._cached_bytes + byte_count <= TUNING.extent_cache_bytes:
            self._cached_results[index] = retained_batches
            self._cached_bytes += byte_count

    def _log_work(self, root: Branching, tasks: list[range]) -> None:
        log_work(
            "union search",
            terms=self._tree.size,
            candidates=len(root.candidates),
            branches=len(root.branches),
            tasks=len(tasks),
        )


class _SearchTree:
    """The sequential search. It has no mutable state, and is pickled for remote workers."""

    def __init__(self, extents: BitMatrix, weights: WordWeights, size: int) -> None:
        self._extents = extents
        self._weights = weights
        self.size = size

    def make_pair_search(
        self, max_errors: int, is_minimising: bool, budget: WorkBudget | None = None
    ) -> PairSearch:
        return PairSearch(
            self._extents, self._weights, max_errors, is_minimising, budget or WorkBudget()
        )

    def make_root(self, max_errors: int) -> Branching:
        union = np.zeros(self._extents.shape[1], np.uint64)
        return self._make_branching(union, np.arange(len(self._extents)), self.size, max_errors)

    def collect_blocks(
        self, root: Branching, task: range, max_errors: int, seconds: float
    ) -> list[Blocks] | None:
        """Return the blocks of `task`, or None if they are too many for a worker to return."""
        batches, byte_count = [], 0
        pair_search = self.make_pair_search(max_errors, is_minimising=False)
        with limit_time(seconds):
            for blocks in self.iter_blocks(root, task, pair_search):
                batches.append(blocks)
                byte_count += blocks.nbytes
                if byte_count > TUNING.extent_task_bytes:
                    return None
        return batches

    def minimise_errors(
        self,
        root: Branching,
        task: range,
        max_errors: int,
        seconds: float,
        budget: WorkBudget | None,
    ) -> tuple[range, int]:
        """Return `task` and the fewest errors in it, or `max_errors + 1` if it has more."""
        pair_search = self.make_pair_search(max_errors, is_minimising=True, budget=budget)
        with limit_time(seconds):
            for _ in self.iter_blocks(root, task, pair_search):
                pass
        return task, pair_search.max_errors + 1

    def iter_blocks(
        self, branching: Branching, task: range, pair_search: PairSearch, depth: int = 0
    ) -> Iterator[Blocks]:
        """Yield the blocks of the branches `task`, without the first `depth` classes."""
        size = self.size - depth
        if size == 1:
            yield from self._iter_single_classes(branching, pair_search)
        elif size <= 3:
            for blocks in pair_search.iter_blocks(branching, task.start, task.stop):
                yield blocks[:, -size:]
        else:
            for branch in task:
                words = len(branching.candidates) * (len(branching.union) + 4)
                pair_search.budget.charge_ticks(_BRANCHING_TICKS + 4 * words / STEPS_PER_TICK)
                branch_class = branching.branches[branch]
                is_eligible = branching.find_eligible(branch, pair_search.max_errors)
                child = self._make_branching(
                    branching.union | self._extents[branch_class],
                    branching.candidates[is_eligible],
                    size - 1,
                    pair_search.max_errors,
                )
                if child_task := range(len(child.branches)):
                    for blocks in self.iter_blocks(child, child_task, pair_search, depth + 1):
                        yield np.insert(blocks, 0, [branch_class, branch_class + 1], axis=1)

    def _iter_single_classes(self, root: Branching, pair_search: PairSearch) -> Iterator[Blocks]:
        errors = self._weights.positive_total - root.values[:, SCORE]
        classes = root.candidates[errors <= pair_search.max_errors]
        if len(classes) and pair_search.is_minimising:
            classes = root.candidates[[errors.argmin()]]
            pair_search.max_errors = int(errors.min()) - 1
        if len(classes):
            yield (classes[:, None, None] + [0, 1]).astype(np.int32)

    def _make_branching(
        self, union: BitMatrix, candidates: IndexArray, size: int, max_errors: int
    ) -> Branching:
        """Return the branches for adding `size` of `candidates` to `union`."""
        (union_positives,), (union_negatives,) = weigh_extents(union[None], self._weights)
        positives, negatives = np.empty((2, len(candidates)), np.int64)
        for chunk in iter_chunks(len(candidates), len(union)):
            added_rows = self._extents[candidates[chunk]] & ~union
            positives[chunk], negatives[chunk] = weigh_extents(added_rows, self._weights)
        slack = max_errors - union_negatives
        min_score_sum = size * (self._weights.positive_total - union_positives - slack)
        scores = size * positives - negatives
        is_feasible = negatives <= slack
        max_score = scores.max(initial=0, where=is_feasible)
        is_feasible &= scores + (size - 1) * max_score >= min_score_sum
        candidates, scores = candidates[is_feasible], scores[is_feasible]
        values = np.column_stack([np.zeros_like(scores), scores, positives[is_feasible]])
        if size <= 2:
            branches = np.full(min(1, len(candidates)), -1)
            min_scores = np.full(1, min_score_sum - max_score)
        else:
            is_branch = size * scores >= min_score_sum
            if not slack and min_score_sum > 0 and is_branch.any():
                covers_row = self._find_covering_candidates(union, candidates)
                is_branch = min(is_branch, covers_row, key=np.count_nonzero)
            order = np.lexsort((-scores, ~is_branch))
            values[order, RANK] = np.arange(len(order))
            max_later_scores = np.maximum.accumulate(scores[order[::-1]])[::-1]
            min_scores = min_score_sum - scores[order] - (size - 2) * max_later_scores
            branches = candidates[order[: np.count_nonzero(is_branch)]]
        scanned = slice(None if size in (2, 3) and len(branches) else 0)
        clusters = build_clusters(
            self._extents, self._weights.positive_words, candidates[scanned], values[scanned]
        )
        return Branching(
            union, candidates, values, branches, min_scores, size, max_errors, clusters
        )

    def _find_covering_candidates(self, union: BitMatrix, candidates: IndexArray) -> BoolArray:
        """Return which `candidates` contain a rare positive row that is outside `union`."""
        words = slice(self._weights.positive_words)
        sample = candidates[:: 1 + len(candidates) // TUNING.extent_row_sample]
        counts = unpack_bits(self._extents[sample, words] & ~union[words], 64 * words.stop).sum(0)
        if not counts.any():
            return np.ones(len(candidates), np.bool_)
        word, bit = divmod(int(np.where(counts > 0, counts, len(sample) + 1).argmin()), 64)
        is_covering: BoolArray = self._extents[candidates, word] >> bit & 1 > 0
        return is_covering
