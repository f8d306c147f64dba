"""`check`: marking of a submitted S or G."""

import re
from dataclasses import replace
from typing import Any, Unpack

from satvs.api.options import Options, get_timeout, reject_options
from satvs.api.row_order import RowOrder, reorder_rows, select_rows_until
from satvs.api.spaces import learn
from satvs.deadline import limit_time, run_with_timeout
from satvs.errors import InputError
from satvs.formulas.boundary_text import parse_boundary
from satvs.messages import Option
from satvs.model.problem import validate_limit
from satvs.tables.options import TableSource
from satvs.version_space.boundary_check import BoundaryCheck, CheckResult, check_boundary

_EMPTY_SET_REGEX = re.compile(r"(?:[^=:]*+[=:])?\s*+[Ø∅]\s*+")


def check(
    data: TableSource = None,
    *,
    specific: Any = None,
    general: Any = None,
    after: int | None = None,
    order: RowOrder = None,
    limit: int | None = 20,
    **options: Unpack[Options],
) -> CheckResult:
    """Mark `specific` as S and `general` as G, by meaning, after the row numbered `after`.

    Each is text, a hypothesis, a vector as a list, or a collection of those. `order` is as for
    `trace`. `limit` caps the lists that the result prints; 0 or None for no cap.

    >>> check(example="enjoysport", general="<Sunny, ?, ?, ?, ?, ?>").general.missing
    [Hypothesis('Temp(Warm)')]
    """
    if specific is None and general is None:
        raise InputError(t"check needs {Option('specific')}, {Option('general')} or both")
    reject_options(options, "check", tolerance=None, bins=None, jobs=1)
    limit = validate_limit(limit)

    def check_submission(source: Any, option: str) -> BoundaryCheck | None:
        if source is None:
            return None
        if isinstance(source, str) and _EMPTY_SET_REGEX.fullmatch(source) and not space:
            source = ()  # In an empty space, a lone Ø is the empty set and not the hypothesis.
        try:
            formulas = parse_boundary(source, space.problem.schema)
            return check_boundary(space, formulas, is_general=option == "general")
        except InputError as error:
            raise type(error)(t"{Option(option)}: {error}") from None

    with limit_time(get_timeout(options)):
        space = learn(data, **options)
        dataset = select_rows_until(reorder_rows(space.problem.dataset, order), after)
        space = space.with_problem(replace(space.problem, dataset=dataset))
        return CheckResult(
            space.problem,
            run_with_timeout(lambda: check_submission(specific, "specific")),
            run_with_timeout(lambda: check_submission(general, "general")),
            limit,
        )
