"""`teach`: active learning of a concept from membership queries."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, Literal, Unpack

from satvs.api.options import (
    Options,
    get_timeout,
    load_dataset,
    make_problem,
    reject_options,
    select_read_options,
)
from satvs.api.spaces import learn
from satvs.deadline import extend_deadline, limit_time
from satvs.errors import InputError
from satvs.files import PathLike
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import Option
from satvs.model.problem import validate_count
from satvs.model.term import count_conditions
from satvs.tables.csv_appender import CsvAppender
from satvs.version_space.active.answer_table import AnswerTable
from satvs.version_space.active.oracles import (
    Answer,
    MembershipOracle,
    MembershipQuery,
    SubprocessOracle,
)
from satvs.version_space.active.query_domain import make_known_domain
from satvs.version_space.active.result import SessionStatistics
from satvs.version_space.active.runner import QueryRunner
from satvs.version_space.active.session import HalvingSession
from satvs.version_space.constrained_space import ConstrainedVersionSpace
from satvs.version_space.version_space import VersionSpace
lazy from satvs.version_space.active.cause_session import CauseSession

DEFAULT_STRENGTH = 3
_DEFAULT_SUBPROCESS_CHECKS = 10
# After a timeout, computing the final version space may take this much longer.
GRACE_PERIOD_SECONDS = 0.4


@dataclass(frozen=True, kw_only=True)
class ActiveLearningResult(SessionStatistics):
    space: VersionSpace
    """The version space of the table including the appended rows, with a term for each cause."""


def teach(
    data: PathLike | None,
    teacher: Callable[[MembershipQuery], Answer | bool | None] | Sequence[str],
    *,
    strength: int | None = None,
    verify: int | None = None,
    max_runs: int | None = None,
    valid: str | None = None,
    yes_on: Literal["success", "failure"] | None = None,
    watch: Callable[[MembershipQuery, Answer], None] | None = None,
    watch_causes: Callable[[list[Hypothesis]], None] | None = None,
    **options: Unpack[Options],
) -> ActiveLearningResult:
    """Query `teacher`, and append each answer to the file `data`.

    `teacher` is a command as a list, or a function from a `MembershipQuery` to True, False, None
    (skip) or an `Answer`. A command, or any teacher with `strength`, is searched for every cause of
    a yes, until the combinations of `strength` settings are covered. Otherwise, and with `terms` or
    `given`, each query halves the version space until it converges.

    `verify` caps the runs that look for another cause, and `max_runs` all runs. `valid` is a
    formula that every query satisfies, and `yes_on` the outcome of the command that means yes.
    `watch` is called with each query and its answer, and `watch_causes` with the confirmed causes
    whenever they change.
    """
    reject_options(options, "teach", noise=0, bins=None, tolerance=None)
    is_program = not callable(teacher)
    if yes_on is not None and not is_program:
        raise InputError(t"{Option('yes_on')} requires a command as the teacher")
    if strength is not None:
        strength = validate_count("strength", strength, minimum=1)
        reject_options(options, t"teach with {Option('strength')}", terms=None, given=None)
    max_checks = None if verify is None else validate_count("verify", verify)
    max_runs = None if max_runs is None else validate_count("max_runs", max_runs)

    with limit_time(get_timeout(options, default=None)), ExitStack() as stack:
        appender = CsvAppender.open(data, select_read_options(options))
        problem = make_problem(load_dataset(appender.dataset, options), options)
        domain = make_known_domain(problem, valid)
        if callable(teacher):
            oracle, suspect_answers = _adapt_function(teacher), []
        else:
            program = SubprocessOracle(teacher, problem.schema, yes_on or "success")
            oracle, suspect_answers = stack.enter_context(closing(program)), program.suspect_answers
        runner = QueryRunner(oracle, watch, max_runs)
        table = AnswerTable(appender, runner, suspect_answers)
        dataset = problem.dataset
        control_rows = dataset.select_rows(domain.evaluate_rows(dataset.codes) & is_program)
        has_exact_bias = options.get("terms") is not None or options.get("given") is not None
        if strength is None and is_program and not has_exact_bias:
            strength = min(DEFAULT_STRENGTH, problem.max_attributes or DEFAULT_STRENGTH)
        if strength is None:
            if max_checks is None:
                max_checks = _DEFAULT_SUBPROCESS_CHECKS if is_program else 0
            session = HalvingSession(problem, domain, runner, table, max_checks)
            statistics = session.run(control_rows)
            table.verify_program(statistics.finished)
        else:
            cause_session = CauseSession(
                problem,
                domain,
                runner,
                table,
                strength=strength,
                max_checks=max_checks,
                on_causes=watch_causes,
            )
            table.verify_program(cause_session.run(control_rows))

    with extend_deadline(GRACE_PERIOD_SECONDS):
        dataset = load_dataset(data, options)
        if strength is not None:
            statistics = cause_session.compute_statistics(dataset)
            dataset = cause_session.select_upheld_rows(dataset)
            options = _fit_bias_to_causes(options, statistics.causes or [], strength)
        space = learn(dataset, **options)
    return ActiveLearningResult(
        **vars(statistics), space=space if valid is None else ConstrainedVersionSpace(space, valid)
    )


def _fit_bias_to_causes(options: Options, causes: Sequence[Hypothesis], strength: int) -> Options:
    """Return `options` with one term for each cause, and `max_attributes` >= the longest.

    Several terms are always bounded in length: otherwise, any instance could be one of them.
    """
    max_conditions = options.get("max_attributes")
    if max_conditions is None and len(causes) > 1:
        max_conditions = strength
    if max_conditions is not None:
        sizes = (count_conditions(cause.schema, cause.terms[0]) for cause in causes)
        max_conditions = max([max_conditions, *sizes])
    return options | {"terms": max(1, len(causes)), "max_attributes": max_conditions}


def _adapt_function(function: Callable[[MembershipQuery], Any]) -> MembershipOracle:
    def answer_query(query: MembershipQuery) -> Answer:
        reply = function(query)
        if isinstance(reply, str):
            return Answer(reply)
        return Answer.SKIP if reply is None else Answer.YES if reply else Answer.NO

    return answer_query
