"""Connects the search for every cause to an oracle and to the user's table."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from satvs.bitset import BoolArray
from satvs.deadline import OutOfTime, extend_deadline
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.notation.instance_values import decode_instance
from satvs.messages import format_count, log_warning
from satvs.model.dataset import Dataset
from satvs.model.problem import Problem
from satvs.model.schema import Instance, Term
from satvs.tuning import TUNING
from satvs.version_space.active.answer_table import AnswerTable
from satvs.version_space.active.causes.covering import select_level_codes
from satvs.version_space.active.causes.evidence import Evidence
from satvs.version_space.active.causes.experiment import Experiment
from satvs.version_space.active.causes.search import CauseSearch
from satvs.version_space.active.oracles import Answer, MembershipQuery, QueryKind
from satvs.version_space.active.query_domain import QueryDomain
from satvs.version_space.active.result import SessionStatistics
from satvs.version_space.active.runner import QueryRunner


class _SessionStopped(Exception):
    """The runner answered `QUIT`."""


class CauseSession:
    """The table gains one row for each new instance, labelled by the evidence of all its runs."""

    def __init__(
        self,
        problem: Problem,
        domain: QueryDomain,
        runner: QueryRunner,
        table: AnswerTable,
        *,
        strength: int,
        max_checks: int | None,
        on_causes: Callable[[list[Hypothesis]], None] | None,
    ) -> None:
        self._schema = problem.schema
        self._runner = runner
        self._table = table
        self._on_causes = on_causes
        self._answered_counts = Counter[QueryKind]()
        self._is_complete = self._timed_out = False
        dataset = problem.dataset.select_rows(domain.evaluate_rows(problem.dataset.codes))
        if ignored_count := len(problem.dataset) - len(dataset):
            log_warning(f"ignored {format_count(ignored_count, 'row')}: invalid or incomplete")
        instances, labels = list(map(tuple, dataset.codes.tolist())), dataset.labels.tolist()
        self._original_rows = set(zip(instances, labels, strict=True))
        self._evidence = Evidence(len(self._schema))
        self._evidence.add_runs(instances, labels)
        self._experiment = Experiment(
            domain, self._evidence, self._run_batch, problem.solver, problem.jobs
        )
        self._search = CauseSearch(
            self._experiment, strength, max_checks, problem.max_attributes, self._report_causes
        )

    def run(self, control_rows: Dataset) -> bool:
        """Run the controls and the search. Return whether the search ran to its end."""
        try:
            for instance, answer in self._runner.run_controls(control_rows):
                self._evidence.add_runs([instance], [answer])
            self._search.run()
            self._is_complete = True
        except OutOfTime:
            self._timed_out = True
        except _SessionStopped:
            pass
        return self._is_complete

    def select_upheld_rows(self, dataset: Dataset) -> Dataset:
        """Return the rows of the final table `dataset` whose labels the evidence supports."""
        is_failing = self._evidence.is_failing
        is_upheld = np.where(
            dataset.labels,
            self._map_to_table(dataset, is_failing),
            self._map_to_table(dataset, ~is_failing),
        )
        return dataset.select_rows(is_upheld)

    def compute_statistics(self, dataset: Dataset) -> SessionStatistics:
        """Return the outcome, with the row numbers of the final table `dataset`."""
        search, experiment, evidence = self._search, self._experiment, self._evidence
        strength = 0
        with suppress(OutOfTime), extend_deadline(TUNING.cause_report_seconds):
            strength = search.compute_covered_strength()
        is_unexplained = evidence.is_failing & ~experiment.evaluate_terms(search.causes)
        flaky_rows, unexplained_rows = (
            dataset.row_numbers[self._map_to_table(dataset, flags)].tolist()
            for flags in (evidence.is_contradicted, is_unexplained)
        )
        has_pass = not evidence.is_failing.all()
        return SessionStatistics(
            questions=self._answered_counts["question"],
            checks=self._answered_counts["check"],
            runs=self._runner.run_count,
            finished=self._is_complete and not search.unconfirmed_causes and has_pass,
            timed_out=self._timed_out,
            reached_max_runs=self._runner.is_at_run_limit,
            causes=self._make_hypotheses(search.causes),
            unconfirmed_causes=self._make_hypotheses(search.unconfirmed_causes),
            strength=strength,
            sampled_values={
                attribute.name: [attribute.values[code] for code in codes]
                for attribute in self._schema
                if len(codes := select_level_codes(attribute)) < len(attribute.values)
            },
            skipped=len(experiment.domain.excluded_instances),
            untestable=self._make_hypotheses(experiment.untestable_cubes),
            flaky_rows=flaky_rows,
            unexplained_rows=unexplained_rows,
        )

    def _run_batch(self, batch: Sequence[tuple[Instance, QueryKind]]) -> Iterator[bool | None]:
        """Yield the answers, and save the table after the search has recorded each."""
        numbers, queries = self._answered_counts.copy(), []
        for instance, kind in batch:
            numbers[kind] += 1
            values = decode_instance(self._schema, instance)
            expected = False if kind == "check" else None
            queries.append(MembershipQuery(values, numbers[kind], None, expected, kind))
        for index, answer in enumerate(self._runner.run_queries(queries)):
            if answer not in (Answer.YES, Answer.NO, Answer.SKIP):
                raise _SessionStopped
            self._answered_counts[queries[index].kind] += answer != Answer.SKIP
            yield None if answer == Answer.SKIP else answer == Answer.YES
            rows = zip(self._evidence.row_indices, self._evidence.is_failing.tolist(), strict=True)
            self._table.save_rows([row for row in rows if row not in self._original_rows])

    def _report_causes(self, causes: list[Term]) -> None:
        # ⊤ means that the program has given only one answer, which is reported as an error.
        if self._on_causes is not None and self._schema.top not in causes:
            self._on_causes(self._make_hypotheses(causes))

    def _make_hypotheses(self, terms: Sequence[Term]) -> list[Hypothesis]:
        return [Hypothesis(self._schema, (term,)) for term in terms]

    def _map_to_table(self, dataset: Dataset, flags: BoolArray) -> BoolArray:
        """Return the entry of `flags` for the instance of each row; False if it has no evidence."""
        row_indices = self._evidence.row_indices
        indices = [row_indices.get(tuple(codes), -1) for codes in dataset.codes.tolist()]
        return np.append(flags, False)[np.array(indices, np.intp)]
