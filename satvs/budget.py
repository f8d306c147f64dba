"""Dividing work and time among searches.

Work is counted in *ticks*. One tick is about a microsecond, estimated from the size of a step and
never measured, so budgets run out and searches interleave identically on every machine.

>>> cheap, costly = PortfolioEntry(iter([1, 1, 1])), PortfolioEntry(iter([2, 2]))
>>> list(run_portfolio([cheap, costly]))
[1, 2, 1, 1, 2]
"""

import heapq
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from satvs.deadline import check_deadline, get_remaining_seconds, limit_time

TICKS_PER_SECOND = 1_000_000

type TickStream = Iterator[float]
"""A resumable search that yields the ticks of each step after performing it."""


class BudgetExhausted(Exception):
    """More ticks were charged to a `WorkBudget` than it had."""


class WorkBudget:
    """A deterministic limit on work, in ticks."""

    def __init__(self, ticks: float = math.inf) -> None:
        self.remaining_ticks = ticks

    def charge_ticks(self, ticks: float) -> None:
        """Deduct `ticks`. Raise `BudgetExhausted` below zero, or `OutOfTime` at the deadline."""
        check_deadline()
        self.remaining_ticks -= ticks
        if self.remaining_ticks < 0:
            raise BudgetExhausted

    @contextmanager
    def limit_ticks(self, max_ticks: float) -> Iterator[None]:
        """Limit the block to the finite `max_ticks`. The other ticks remain for later blocks.

        >>> budget = WorkBudget(10)
        >>> with budget.limit_ticks(3):
        ...     budget.charge_ticks(4)
        Traceback (most recent call last):
        satvs.budget.BudgetExhausted
        >>> budget.remaining_ticks
        6
        """
        reserved_ticks = max(0, self.remaining_ticks - max_ticks)
        self.remaining_ticks = min(self.remaining_ticks, max_ticks)
        try:
            yield
        finally:
            self.remaining_ticks += reserved_ticks


class PortfolioEntry(NamedTuple):
    """One search of an algorithm portfolio, with its scheduling parameters."""

    stream: TickStream
    start_delay: float = 0.0
    """The ticks that each other search of weight 1 runs before this one starts."""
    weight: float = 1.0
    """The relative rate at which this search receives ticks."""


def run_portfolio(entries: Iterable[PortfolioEntry]) -> TickStream:
    """Interleave `entries` by stride scheduling until all end, yielding each step's ticks.

    The entry with the lowest virtual time (`start_delay` plus its ticks divided by `weight`) runs
    next; ties go to the earlier entry.
    """
    queue = [(entry.start_delay, index, entry) for index, entry in enumerate(entries)]
    heapq.heapify(queue)
    while queue:
        check_deadline()
        virtual_time, index, entry = heapq.heappop(queue)
        if (ticks := next(entry.stream, None)) is not None:
            heapq.heappush(queue, (virtual_time + ticks / entry.weight, index, entry))
            yield ticks


@contextmanager
def allot_time(fraction: float, max_seconds: float = math.inf) -> Iterator[float]:
    """Limit the block to `fraction` (> 0) of the remaining time, and to `max_seconds`.

    Yield the allotted seconds. Time that the block does not use remains for later blocks.
    """
    seconds = min(fraction * get_remaining_seconds(), max_seconds)
    with limit_time(seconds):
        yield seconds
