"""Execution of membership queries: in parallel, within a run limit, and after control runs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from itertools import cycle, islice
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np

from satvs.errors import InputError
from satvs.formulas.notation.instance_values import decode_instance
from satvs.messages import Option, format_count, format_list, log_warning
from satvs.model.dataset import Dataset
from satvs.model.schema import Instance
from satvs.version_space.active.oracles import Answer, MembershipOracle, MembershipQuery

_MAX_CONSECUTIVE_SKIPS = 100
# A failure that shows in half of its runs escapes this many controls once in a thousand times.
_MAX_CONTROL_RUNS = 10
_MAX_CONTROL_ROWS = 3


class QueryRunner:
    """Passes queries to `oracle`. It answers `QUIT` itself once the session must stop."""

    def __init__(
        self,
        oracle: MembershipOracle,
        watch: Callable[[MembershipQuery, Answer], None] | None = None,
        max_runs: int | None = None,
    ) -> None:
        self._oracle = oracle
        self._watch = watch
        self._max_runs = max_runs
        self._consecutive_skips = 0
        self.answer_counts = Counter[Answer]()
        self.is_at_run_limit = False
        """Whether `max_runs` has prevented a run."""

    @property
    def run_count(self) -> int:
        return sum(self.answer_counts[answer] for answer in (Answer.YES, Answer.NO, Answer.SKIP))

    @property
    def sole_answer(self) -> Answer | None:
        """The answer of all runs that were not skipped; None if there were both, or neither."""
        answers = [answer for answer in (Answer.YES, Answer.NO) if self.answer_counts[answer]]
        return answers[0] if len(answers) == 1 else None

    def run_query(self, query: MembershipQuery) -> Answer:
        return next(self.run_queries([query]))

    def run_queries(self, queries: Sequence[MembershipQuery]) -> Iterator[Answer]:
        """Run `queries` concurrently, and yield their answers in order."""
        if self._consecutive_skips >= _MAX_CONSECUTIVE_SKIPS:
            log_warning(
                t"stopped after {_MAX_CONSECUTIVE_SKIPS} consecutive skips; "
                t"use {Option('valid')} to exclude instances that cannot be tested"
            )
            yield Answer.QUIT
            return
        allowed = queries if self._max_runs is None else queries[: self._max_runs - self.run_count]
        answers = map(self._oracle, allowed) if len(allowed) <= 1 else self._map_threads(allowed)
        for query, answer in zip(allowed, answers, strict=True):
            self.answer_counts[answer] += 1
            self._consecutive_skips = self._consecutive_skips + 1 if answer == Answer.SKIP else 0
            if self._watch is not None:
                self._watch(query, answer)
            yield answer
        if len(allowed) < len(queries):
            self.is_at_run_limit = True
            yield Answer.QUIT

    def run_controls(self, dataset: Dataset) -> list[tuple[Instance, bool]]:
        """Run the last rows of each label until one is reproduced, and return the answered runs.

        Raise `InputError` if the oracle contradicts the rows of a label every time.
        """
        runs = []
        for label, expected in ((True, Answer.YES), (False, Answer.NO)):
            rows = np.flatnonzero(dataset.labels == label)[::-1][:_MAX_CONTROL_ROWS].tolist()
            contradicted_rows = []
            for row in islice(cycle(rows), _MAX_CONTROL_RUNS):
                instance = dataset.get_instance(row)
                values = decode_instance(dataset.schema, instance)
                query = MembershipQuery(values, self.run_count + 1, None, label, "control")
                if (answer := self.run_query(query)) in (Answer.YES, Answer.NO):
                    runs.append((instance, answer == Answer.YES))
                if answer in (expected, Answer.QUIT):
                    break
                if answer != Answer.SKIP:
                    contradicted_rows.append(row)
            else:
                if contradicted_rows:
                    raise _make_control_error(dataset, contradicted_rows, label)
        return runs

    def _map_threads(self, queries: Sequence[MembershipQuery]) -> Iterator[Answer]:
        executor = ThreadPoolExecutor(len(queries))
        futures = [executor.submit(copy_context().run, self._oracle, query) for query in queries]
        # Waiting here would delay an interrupt. Closing the oracle ends the runs that remain.
        executor.shutdown(wait=False)
        return (future.result() for future in futures)


def _make_control_error(dataset: Dataset, rows: Sequence[int], label: bool) -> InputError:
    expected, actual = ("yes", "no") if label else ("no", "yes")
    return InputError(
        t"the program answered {actual} in {format_count(len(rows), 'control run')} of "
        t"{format_list(map(dataset.describe_row, dict.fromkeys(rows)))}, where the table has "
        t"{expected}; check the program, the labels and {Option('yes_on')}. No row was added"
    )
