"""The boundary sets S and G as lazily enumerated sequences."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import overload

from satvs.deadline import OutOfTime, check_deadline, iter_with_timeout, run_with_timeout
from satvs.formulas.hypothesis import Hypothesis
from satvs.model.problem import Problem
from satvs.model.term import count_conditions
from satvs.tuning import TUNING
from satvs.version_space.backends.batch import HypothesisBatch
lazy from satvs.version_space.binned_membership import check_binned_membership

# Members times attributes up to which a boundary is sorted. Decoding them takes about 0.1 s.
_MAX_SORTED_MASKS = 200_000
_BATCH_OVERHEAD_WORDS = 64
_MAX_REPR_MEMBERS = 10


@dataclass(frozen=True)
class BoundaryPrefix:
    """The members of a boundary that a summary lists."""

    members: list[Hypothesis]
    found_count: int
    """The number of members enumerated, including `members`."""
    is_complete: bool
    """Whether the enumeration finished, so that `found_count` is the size of the boundary."""

    @property
    def count(self) -> int | None:
        return self.found_count if self.is_complete else None

    @property
    def omitted_count(self) -> int:
        return self.found_count - len(self.members)

    @property
    def is_truncated(self) -> bool:
        return not self.is_complete or self.omitted_count > 0


class Boundary(Sequence[Hypothesis]):
    """S or G of `problem`. Each access enumerates only as far as it needs, within `timeout`."""

    def __init__(
        self,
        problem: Problem,
        enumerate_batches: Callable[[], Iterator[HypothesisBatch]],
        timeout: float | None,
    ) -> None:
        self._problem = problem
        self._enumerate_batches = enumerate_batches
        self._timeout = timeout
        self._cached_batches: list[HypothesisBatch] | None = None
        self._member_count: int | None = None

    def blocks(self) -> Iterator[HypothesisBatch]:
        """Enumerate the members in batches, like `VersionSpace.blocks`."""
        if self._cached_batches is not None:
            return iter(self._cached_batches)
        return iter_with_timeout(self._iter_batches(), self._timeout)

    def compute_prefix(self, limit: int | None) -> BoundaryPrefix:
        """Return up to `limit` members, and count all members until the deadline.

        If some are omitted, prefer those with the fewest conditions, unless the boundary exceeds
        `_MAX_SORTED_MASKS`.
        """
        batches: list[HypothesisBatch] = []
        found_count, is_complete = 0, False

        def collect_batches() -> None:
            nonlocal found_count
            for batch in self._iter_batches():
                if limit is None or found_count < limit:
                    batches.append(batch)
                found_count += len(batch)

        with suppress(OutOfTime):
            run_with_timeout(collect_batches, self._timeout)
            is_complete = True
        members: Iterable[Hypothesis] = chain.from_iterable(batches)
        mask_count = found_count * self._problem.terms * len(self._problem.schema)
        is_capped = limit is not None and limit < found_count
        if is_capped and self._cached_batches and mask_count <= _MAX_SORTED_MASKS:
            members = sorted(chain.from_iterable(self._cached_batches), key=_count_conditions)
        return BoundaryPrefix(list(islice(members, limit)), found_count, is_complete)

    def __iter__(self) -> Iterator[Hypothesis]:
        return chain.from_iterable(self.blocks())

    def __contains__(self, formula: object) -> bool:
        """Return whether a member of the boundary is equivalent to `formula`."""

        def search_boundary() -> bool:
            # A boundary contains all members with the same extension or none, so any one decides.
            membership = check_binned_membership(self._problem, formula)
            return membership.member and any(
                membership.hypothesis in batch for batch in self._iter_batches()
            )

        return run_with_timeout(search_boundary, self._timeout)

    def __bool__(self) -> bool:
        return next(self.blocks(), None) is not None

    def __len__(self) -> int:
        if self._member_count is None:
            sizes = map(len, self._iter_batches())
            self._member_count = run_with_timeout(lambda: sum(sizes), self._timeout)
        return self._member_count

    @overload
    def __getitem__(self, index: int) -> Hypothesis: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hypothesis]: ...
    def __getitem__(self, index: int | slice) -> Hypothesis | list[Hypothesis]:
        if isinstance(index, slice):
            if any(part is not None and part < 0 for part in (index.start, index.stop, index.step)):
                return [self[each] for each in range(len(self))[index]]
            return list(islice(self, index.start, index.stop, index.step))
        offset = index + len(self) if index < 0 else index
        for batch in self.blocks():
            if 0 <= offset < len(batch):
                return batch[offset]
            offset -= len(batch)
        raise IndexError(f"boundary index {index} is out of range")

    def __repr__(self) -> str:
        texts = list(map(repr, self[: _MAX_REPR_MEMBERS + 1]))
        if len(texts) > _MAX_REPR_MEMBERS:
            texts[-1] = "..."
        return f"[{', '.join(texts)}]"

    def _iter_batches(self) -> Iterator[HypothesisBatch]:
        """Yield every batch, and cache them after a complete enumeration if they are small."""
        if self._cached_batches is not None:
            yield from self._cached_batches
            return
        batches: list[HypothesisBatch] = []
        word_count = member_count = 0
        for batch in self._enumerate_batches():
            check_deadline()
            word_count += batch.words.size + _BATCH_OVERHEAD_WORDS
            member_count += len(batch)
            if word_count <= TUNING.boundary_cache_words:
                batches.append(batch)
            yield batch
        self._member_count = member_count
        if word_count <= TUNING.boundary_cache_words:
            self._cached_batches = batches


def _count_conditions(hypothesis: Hypothesis) -> int:
    return sum(count_conditions(hypothesis.schema, term) for term in hypothesis.terms)
