"""The interface between `VersionSpace` and the algorithms that answer its queries.

Definitions
-----------
A *member* is a hypothesis that misclassifies at most `problem.noise` rows and satisfies the bias
(`terms`, `max_attributes`, `forbidden_cubes`). Members are counted syntactically: two sets of terms
are two members even if they accept the same instances. Generality is semantic: it compares the
sets of accepted instances. `ProblemEncoding` is the specification; it has one model per member.

Adding a backend
----------------
1. Write a class with the methods of `Backend`, and a factory `make_..._backend(problem)` that
   returns None for the problems that the class does not support. Defer expensive work to the first
   query that needs it, with `functools.cached_property`.
2. Call the factory in `selection.py`, before the more general backends.
3. Return members as `HypothesisBatch` objects. `ValueBitLayout.encode_hypotheses` packs any list
   of term tuples; a custom `BitLayout` avoids that conversion for a backend's own bit rows.
4. Call `messages.log_work` once, after the main computation. Put thresholds in `satvs.tuning`.
5. Test it against brute force with `check_backend` in tests/version_space/backends/checks.py.

A backend may also implement the optional protocols in `capabilities.py`.
Membership and diagnosis do not use a backend. Voting on incomplete rows, query selection,
pictures and listings are built on the methods below.
"""

import random
from collections.abc import Iterator
from typing import Protocol

from satvs.model.dataset import CodeArray
from satvs.version_space.backends.batch import HypothesisBatch


class Backend(Protocol):
    """Exact queries on the version space of one `Problem`.

    Every method observes these rules:

    - Exactness. It returns the exact result, or raises `OutOfTime` or `LimitError`. Counts are
      Python integers of any size.
    - Deadlines. It runs inside `run_with_timeout`, so a long loop calls `check_deadline`. After
      `OutOfTime` the backend remains usable: cache only complete results.
    - Threads. Queries may run concurrently, and an iterator may be resumed on another thread.
      Do not share a SAT solver between calls without a lock.
    - Enumeration. An iterator yields each hypothesis once, in non-empty batches, and nothing for
      an empty space. Callers may stop early, so yield the first batch as soon as it is known.
    - Determinism. The order of `enumerate_members` depends only on the problem, not on
      `problem.solver`, timing or earlier queries.
    """

    def is_consistent(self) -> bool:
        """Return whether the space has a member. This precedes most queries, so avoid counting."""

    def is_converged(self) -> bool:
        """Return whether all members accept the same instances. Requires a non-empty space."""

    def count_members(self) -> int:
        """Return the number of members. Callers repeat this query, so cache the result."""

    def count_by_conditions(self) -> dict[int, int] | None:
        """Map each total number of conditions to its non-zero number of members, excluding Ø.

        This is the only optional query. Return None to delegate it to `CnfBackend`, which always
        answers it, and document for which problems the backend does so.
        """

    def enumerate_members(self) -> Iterator[HypothesisBatch]:
        """Enumerate all members."""

    def enumerate_specific(self) -> Iterator[HypothesisBatch]:
        """Enumerate S: every member for which no member accepts a strict subset of instances."""

    def enumerate_general(self) -> Iterator[HypothesisBatch]:
        """Enumerate G: every member for which no member accepts a strict superset of instances."""

    def count_votes(self, codes: CodeArray) -> list[int]:
        """Return the number of members that accept each row of `codes`.

        `codes` holds value codes, one column per attribute. It may have duplicate rows, or none.
        """

    def sample_members(self, size: int, rng: random.Random) -> HypothesisBatch:
        """Draw `size` members independently and exactly uniformly. Requires a non-empty space.

        Use no source of randomness other than `rng`.
        """
