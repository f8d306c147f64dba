"""Exact halving: ask the query that best splits the version space, and persist the answer."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from satvs.bitset import make_mask
from satvs.deadline import OutOfTime, check_deadline, run_with_timeout
from satvs.errors import LimitError
from satvs.formulas.notation.instance_values import decode_instance
from satvs.messages import log_warning
from satvs.model.dataset import Dataset
from satvs.model.problem import Problem
from satvs.model.schema import Instance
from satvs.model.term import covers_instance
from satvs.tuning import TUNING
from satvs.version_space.active.answer_table import AnswerTable
from satvs.version_space.active.covering_queries import CoveringQueryGenerator
from satvs.version_space.active.oracles import Answer, MembershipQuery
from satvs.version_space.active.query_domain import QueryDomain
from satvs.version_space.active.query_selection import QuerySelector
from satvs.version_space.active.result import SessionStatistics
from satvs.version_space.active.runner import QueryRunner
from satvs.version_space.backends.member_index import get_index_capacity
from satvs.version_space.backends.selection import select_backend
from satvs.version_space.backends.witnesses import find_disputed_instance, find_member


class QueryRecord(NamedTuple):
    instance: Instance
    answer: Answer
    expected: bool | None
    """The predicted label of a check; None for a question."""


class HalvingSession:
    """Asks questions until the members agree on `domain`, then up to `max_checks` checks."""

    def __init__(
        self,
        problem: Problem,
        domain: QueryDomain,
        runner: QueryRunner,
        table: AnswerTable,
        max_checks: int,
    ) -> None:
        self._initial_problem = problem
        self._domain = domain
        self._runner = runner
        self._table = table
        self._max_checks = max_checks
        self._records: list[QueryRecord] = []
        self._can_count_votes = True
        self._covering_generator = CoveringQueryGenerator(domain.value_codes, problem.solver)

    def run(self, control_rows: Dataset) -> SessionStatistics:
        """Run the controls, then query until no query remains or the session is stopped."""
        finished = timed_out = False
        try:
            self._runner.run_controls(control_rows)
            while (selection := run_with_timeout(self._select_next_query)) is not None:
                instance, query = selection
                if (answer := self._runner.run_query(query)) == Answer.QUIT:
                    break
                self._record_answer(QueryRecord(instance, answer, query.expected))
            else:
                finished = True
        except OutOfTime:
            timed_out = True
        records = self._get_answered_records()
        question_count, check_count = self._count_answers()
        return SessionStatistics(
            questions=question_count,
            checks=check_count,
            runs=self._runner.run_count,
            finished=finished,
            timed_out=timed_out,
            reached_max_runs=self._runner.is_at_run_limit,
            surprise=any(record.expected == (record.answer == Answer.NO) for record in records),
        )

    def _record_answer(self, record: QueryRecord) -> None:
        """Apply `record` to the session and to the table."""
        if record.answer != Answer.UNDO:
            self._records.append(record)
        elif self._records:
            self._records.pop()
        else:
            log_warning("cannot undo: this run has recorded no answer")
        records = self._get_answered_records()
        self._table.save_rows([(each.instance, each.answer == Answer.YES) for each in records])

    def _get_answered_records(self) -> list[QueryRecord]:
        return [record for record in self._records if record.answer != Answer.SKIP]

    def _count_answers(self) -> tuple[int, int]:
        """Return the numbers of answered questions and of answered checks."""
        records = self._get_answered_records()
        check_count = sum(record.expected is not None for record in records)
        return len(records) - check_count, check_count

    def _build_problem(self) -> Problem:
        """Return the initial problem with a row for each answer."""
        records = self._get_answered_records()
        instances = [record.instance for record in records]
        labels = [record.answer == Answer.YES for record in records]
        dataset = self._initial_problem.dataset.with_rows(instances, labels)
        return replace(self._initial_problem, dataset=dataset)

    def _select_next_query(self) -> tuple[Instance, MembershipQuery] | None:
        """Return the next question or check; None if none remains or the space is empty."""
        problem = self._build_problem()
        if (member := find_member(problem)) is None:
            return None
        dataset = problem.dataset
        question_count, check_count = self._count_answers()
        domains = self._list_domains(dataset)
        for domain in domains:
            instance, member_count = self._find_splitting_instance(problem, domain)
            if instance is not None:
                values = decode_instance(problem.schema, instance)
                return instance, MembershipQuery(values, question_count + 1, member_count)
        if check_count >= self._max_checks:
            return None
        for domain in domains:
            instance = self._covering_generator.generate_query(
                dataset, member, _exclude_dataset_rows(domain, dataset)
            )
            if instance is not None:
                values = decode_instance(problem.schema, instance)
                expected = any(covers_instance(term, instance) for term in member)
                query = MembershipQuery(values, check_count + 1, member_count, expected, "check")
                return instance, query
        return None

    def _list_domains(self, dataset: Dataset) -> list[QueryDomain]:
        """Return the domains to search. The first omits values that were only ever skipped."""
        skipped = [record.instance for record in self._records if record.answer == Answer.SKIP]
        domain = self._domain.exclude_instances(skipped)
        preferred_cube = []
        for index, mask in enumerate(domain.cube):
            answered_codes = set(dataset.codes[:, index].tolist())
            skipped_only_codes = {instance[index] for instance in skipped} - answered_codes
            preferred_cube.append(mask & ~make_mask(skipped_only_codes) or mask)
        if tuple(preferred_cube) == domain.cube:
            return [domain]
        return [domain._replace(cube=preferred_cube), domain]

    def _find_splitting_instance(
        self, problem: Problem, domain: QueryDomain
    ) -> tuple[Instance | None, int | None]:
        """Return an instance on which the members disagree, and their count if it is cheap."""
        schema, dataset = problem.schema, problem.dataset
        if not dataset.labels.any() and schema.count_terms() > get_index_capacity(schema, 1):
            # Without a positive row, nearly all members reject any instance, and each negative row
            # makes counting harder. Query the instance that satisfies the most short terms.
            instance = self._covering_generator.generate_query(
                dataset, (), _exclude_dataset_rows(domain, dataset)
            )
            if instance is not None:
                problem_if_positive = replace(
                    problem, dataset=dataset.with_rows([instance], [True])
                )
                if find_member(problem_if_positive) is not None:
                    return instance, None
        elif self._can_count_votes:

            def find_balanced_instance() -> tuple[Instance | None, int]:
                selector = QuerySelector(problem, select_backend(problem))
                split, _ = selector.find_best_split(domain, TUNING.session_split_nodes)
                return split.instance, split.member_count

            with suppress(OutOfTime, LimitError):
                timeout = TUNING.session_split_timeout_seconds
                return run_with_timeout(find_balanced_instance, timeout)
            check_deadline()
            self._can_count_votes = False
        return find_disputed_instance(problem, domain.formula), None


def _exclude_dataset_rows(domain: QueryDomain, dataset: Dataset) -> QueryDomain:
    return domain.exclude_instances(map(dataset.get_instance, range(len(dataset))))
