"""`trace`: a textbook algorithm, row by row."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack

from satvs.api.options import Options, get_timeout, load_dataset, make_problem, reject_options
from satvs.api.row_order import RowOrder, reorder_rows
from satvs.api.unbiased import load_unbiased_dataset
from satvs.deadline import OutOfTime, limit_time, run_with_timeout
from satvs.errors import InputError
from satvs.messages import Option, format_list, format_suggestion, log_work
from satvs.model.dataset import Dataset
from satvs.model.problem import validate_count
from satvs.model.schema import Term
from satvs.solvers.sat_names import DEFAULT_SOLVER
from satvs.tables.options import TableSource
from satvs.textbook.candidate_elimination import run_candidate_elimination
from satvs.textbook.current_best import run_current_best
from satvs.textbook.find_s import run_find_s
from satvs.textbook.list_then_eliminate import (
    run_list_then_eliminate,
    run_unbiased_list_then_eliminate,
)
from satvs.textbook.steps import Step
from satvs.textbook.trace import ALGORITHM_TITLES, Trace
from satvs.textbook.unbiased import run_unbiased_elimination
lazy from satvs.api.step_counter import StepCounter
lazy from satvs.formulas.binding import bind_formulas
lazy from satvs.formulas.normal_form import expand_to_dnf

_UNBIASED_ALGORITHMS = {
    "candidate-elimination": run_unbiased_elimination,
    "list-then-eliminate": run_unbiased_list_then_eliminate,
}


def trace(
    data: TableSource = None,
    algorithm: str = "candidate-elimination",
    *,
    start: Any = None,
    order: RowOrder = None,
    limit: int | None = None,
    **options: Unpack[Options],
) -> Trace:
    """Run a textbook `algorithm` on the rows in order, recording what each row changes and why.

    `start` is the initial formula of current-best search: text, a sympy expression or a hypothesis.
    For that search, `language` defaults to "sets". `order` is "reverse", or the numbers of the rows
    to process first. After a timeout, the trace is `partial` and contains the completed steps.

    >>> print(trace(example="enjoysport", algorithm="find-s").hypothesis.vector)
    <Sunny, Warm, ?, Strong, ?, ?>
    """
    _validate_options(algorithm, start, options)
    if limit is not None:
        limit = validate_count("limit", limit)
    if algorithm == "current-best":
        options.setdefault("language", "sets")
    is_unbiased = options.get("language") == "unbiased"
    steps: list[Step] = []
    is_partial = True
    with limit_time(get_timeout(options)):
        dataset = (load_unbiased_dataset if is_unbiased else load_dataset)(data, options)
        dataset = reorder_rows(dataset, order)
        counter = None
        if algorithm == "current-best":
            dataset, terms = run_with_timeout(lambda: _parse_start_formula(dataset, start))
            step_iterator = run_current_best(dataset, terms)
        elif algorithm == "find-s":
            step_iterator = run_find_s(dataset)
        elif is_unbiased:
            step_iterator = _UNBIASED_ALGORITHMS[algorithm](dataset)
        else:
            problem = make_problem(dataset, options)
            arguments = (dataset, problem.max_attributes, problem.forbidden_cubes, problem.terms)
            if algorithm == "list-then-eliminate":
                step_iterator = run_list_then_eliminate(*arguments)
            else:
                step_iterator, counter = run_candidate_elimination(*arguments), StepCounter(problem)

        def record_steps() -> None:
            row_numbers = [0, *dataset.row_numbers.tolist()]
            for row_number, step in zip(row_numbers, step_iterator, strict=False):
                steps.append(replace(step, row=row_number))
                if counter and step.changed:
                    counter.add_prefix(len(steps) - 1)

        with suppress(OutOfTime):
            run_with_timeout(record_steps)
            if counter:
                counter.count_deferred_prefixes()
            is_partial = False
    completed_steps = counter.attach_counts(steps.copy()) if counter else steps.copy()
    initial_step, *row_steps = completed_steps or [Step()]
    log_work(algorithm, rows=len(row_steps), updates=sum(step.changed for step in row_steps))
    return Trace(algorithm, dataset, initial_step, row_steps, is_partial, limit)


def _validate_options(algorithm: str, start: Any, options: Options) -> None:
    if algorithm not in ALGORITHM_TITLES:
        names = format_list(ALGORITHM_TITLES)
        hint = format_suggestion(str(algorithm), ALGORITHM_TITLES)
        raise InputError(t"{Option('algorithm')} must be one of {names}, got {algorithm!r}{hint}")
    command = t"trace with {Option('algorithm', algorithm)}"
    reject_options(options, command, noise=0, bins=None, jobs=1, tolerance=None)
    if algorithm in ("find-s", "current-best"):
        # Current-best search adds terms without a bound, so it cannot honour even `terms=1`.
        terms = None if algorithm == "current-best" else 1
        reject_options(options, command, terms=terms, max_attributes=None, given=None)
        if options.get("language") == "unbiased":
            raise InputError(t"{command} does not take {Option('language', 'unbiased')}")
    if algorithm != "candidate-elimination":
        reject_options(options, command, solver=DEFAULT_SOLVER)
    if algorithm != "current-best" and start is not None:
        raise InputError(t"{command} does not take {Option('start')}; current-best does")


def _parse_start_formula(dataset: Dataset, start: Any) -> tuple[Dataset, list[Term]]:
    """Return `dataset` with the values of `start` added to its schema, and the terms of `start`."""
    if start is None:
        return dataset, []
    schema, [formula] = bind_formulas([start], dataset.schema)
    codes = dataset.codes
    if schema != dataset.schema:
        codes = codes.astype(int, order="F")
        for column, old, new in zip(codes.T, dataset.schema, schema, strict=True):
            # New values are appended to the domain, which shifts the code of the missing value.
            column[column == len(old.values)] = len(new.values)
    return replace(dataset, schema=schema, codes=codes), expand_to_dnf(formula, schema)
