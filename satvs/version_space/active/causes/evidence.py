"""The answers of a possibly flaky test, as a log-likelihood ratio for each instance.

An instance either fails or passes, and each run reports the wrong outcome independently, at one
rate for each direction. An instance is *settled* when its ratio crosses a threshold of Wald's
sequential probability ratio test (SPRT).

>>> evidence = Evidence(attribute_count=2)
>>> evidence.add_runs([(0, 1), (0, 1), (1, 1)], [True, True, False])
>>> evidence.is_settled.tolist(), evidence.is_flaky
([True, False], False)
>>> evidence.add_runs([(1, 1)], [True])
>>> evidence.is_settled.tolist(), evidence.is_flaky
([False, False], True)
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from satvs.bitset import BoolArray, FloatArray, IndexArray
from satvs.model.schema import Instance
from satvs.tuning import TUNING

# The grid on which the error rates and the share of failing instances are estimated.
_ERROR_RATES = np.array([0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7])
_FAILING_SHARES = np.array([0.03, 0.1, 0.25, 0.5, 0.8])
_MAX_ERROR_RATE_SUM = 0.95


class ErrorRates(NamedTuple):
    false_yes: float
    """The probability that a run of a passing instance answers yes."""
    false_no: float
    """The probability that a run of a failing instance answers no."""


class Evidence:
    """The distinct instances that have run. Its arrays have one row for each, in that order."""

    def __init__(self, attribute_count: int) -> None:
        self.row_indices: dict[Instance, int] = {}
        self.codes: IndexArray = np.empty((0, attribute_count), np.intp)
        self.answer_counts: IndexArray = np.empty((0, 2), np.intp)
        """The numbers of runs that answered no and yes."""
        self.add_runs([], [])

    def add_runs(self, instances: Iterable[Instance], answers: Iterable[bool]) -> None:
        """Record one run of each of `instances`, and update the estimates."""
        rows, new_instances = [], []
        for instance in instances:
            if instance not in self.row_indices:
                self.row_indices[instance] = len(self.row_indices)
                new_instances.append(instance)
            rows.append(self.row_indices[instance])
        if new_instances:
            self.codes = np.vstack([self.codes, new_instances])
            zeros = np.zeros((len(new_instances), 2), np.intp)
            self.answer_counts = np.vstack([self.answer_counts, zeros])
        np.add.at(self.answer_counts, (np.array(rows, np.intp), np.fromiter(answers, np.intp)), 1)
        self.is_flaky = bool(self.is_contradicted.any())
        self.rates = (
            _estimate_error_rates(self.answer_counts)
            if self.is_flaky
            else ErrorRates(TUNING.cause_prior_error_rate, TUNING.cause_prior_error_rate)
        )
        false_yes, false_no = self.rates
        ratios = np.log([false_no / (1 - false_yes), (1 - false_no) / false_yes])
        self.log_ratios: FloatArray = self.answer_counts.astype(np.float64) @ ratios
        """log P(answers | the instance fails) - log P(answers | it passes)."""

    def get_instance(self, row: int) -> Instance:
        return tuple(self.codes[row].tolist())

    @property
    def is_contradicted(self) -> BoolArray:
        """Whether each instance has had both answers."""
        return (self.answer_counts[:, 0] > 0) & (self.answer_counts[:, 1] > 0)

    @property
    def is_failing(self) -> BoolArray:
        return self.log_ratios > 0

    @property
    def is_suspect(self) -> BoolArray:
        """Whether each instance has had a yes that its other runs do not outweigh."""
        is_plausible = self.log_ratios > -TUNING.cause_dismissal_threshold
        return is_plausible & (self.answer_counts[:, 1] > 0)

    @property
    def is_settled(self) -> BoolArray:
        return np.abs(self.log_ratios) >= TUNING.cause_sprt_threshold

    @property
    def required_pass_count(self) -> int:
        """The number of passing runs that clear a combination of settings."""
        return math.ceil(math.log(TUNING.cause_max_miss_probability, self.rates.false_no))


def _estimate_error_rates(answer_counts: IndexArray) -> ErrorRates:
    """Return the posterior means in a latent class model, with a prior that favours low rates."""
    distinct_counts, multiplicities = np.unique(answer_counts, axis=0, return_counts=True)
    no_counts, yes_counts = distinct_counts.T
    grid = np.meshgrid(_ERROR_RATES, _ERROR_RATES, _FAILING_SHARES)
    is_informative = grid[0] + grid[1] <= _MAX_ERROR_RATE_SUM
    false_yes, false_no, share = (axis[is_informative][:, None] for axis in grid)
    log_likelihoods = np.logaddexp(
        np.log(share) + yes_counts * np.log1p(-false_no) + no_counts * np.log(false_no),
        np.log1p(-share) + yes_counts * np.log(false_yes) + no_counts * np.log1p(-false_yes),
    )
    log_posterior = log_likelihoods @ multiplicities - np.log(false_yes * false_no)[:, 0] / 2
    weights = np.exp(log_posterior - log_posterior.max())
    return ErrorRates(*np.average(np.hstack([false_yes, false_no]), 0, weights).tolist())
