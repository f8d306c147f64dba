"""The option `tolerance`: an error bound relative to the fewest errors of any hypothesis.

>>> parse_tolerance("0.5%").count_rows(1000), parse_tolerance(3).count_rows(1000)
(5, 3)
"""

import re
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral

from satvs import limits
from satvs.deadline import OutOfTime
from satvs.errors import InputError
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import Option, format_count, log_warning
from satvs.model.problem import Problem
lazy from satvs.rule_learning.min_error.search import find_min_error_hypothesis

_TOLERANCE_REGEX = re.compile(r"(?P<rows>\d{1,30})|(?P<percent>\d{1,30}|\d{0,30}\.\d{1,30}) ?%")


@dataclass(frozen=True)
class Tolerance:
    """The errors allowed above the minimum: `rows`, plus `fraction` of the table's rows."""

    rows: int = 0
    fraction: Fraction = Fraction(0)

    def count_rows(self, table_rows: int) -> int:
        return self.rows + int(self.fraction * table_rows)

    def __str__(self) -> str:
        return f"{float(100 * self.fraction):g}%" if self.fraction else str(self.rows)


class UnprovedMinimumError(OutOfTime):
    """The deadline passed before the fewest errors, and hence the error bound, were known."""

    def __init__(self, problem: Problem, best: Hypothesis, error_count: int) -> None:
        super().__init__("out of time before the fewest errors were proved")
        self.problem, self.best, self.error_count = problem, best, error_count


def parse_tolerance(value: object) -> Tolerance:
    """Convert a number of rows, or a percentage such as `0.5%`."""
    is_valid_type = isinstance(value, str | Integral)
    match = _TOLERANCE_REGEX.fullmatch(str(value).strip()) if is_valid_type else None
    if match is None or Fraction(match["percent"] or 0) > 100:
        raise InputError(
            t"{Option('tolerance')} must be a number of rows >= 0, or a percentage of the rows "
            t"from 0% to 100%, got {value!r}"
        )
    tolerance = Tolerance(int(match["rows"] or 0), Fraction(match["percent"] or 0) / 100)
    limits.NOISE.check(tolerance.rows, t"{Option('tolerance')}")
    return tolerance


def find_optimal_hypothesis(problem: Problem, tolerance: Tolerance) -> tuple[Hypothesis, int]:
    """Return an optimal hypothesis and its errors, or raise `UnprovedMinimumError`."""
    result = find_min_error_hypothesis(problem, requires_proof=True)
    best = Hypothesis(problem.schema, result.terms)
    if result.proved:
        return best, result.error_count
    noise = Option("noise", result.error_count + tolerance.count_rows(len(problem.dataset)))
    log_warning(
        t"{Option('tolerance')} needs the fewest errors, which were not proved in time: at least "
        t"{result.lower_bound:,}, and the best hypothesis found makes "
        t"{format_count(result.error_count, 'error')}. {noise} in its place needs no proof"
    )
    raise UnprovedMinimumError(problem, best, result.error_count)
