"""What the members of a version space share: the attributes they test, and their training errors.

>>> import satvs
>>> space = satvs.learn(example="enjoysport")
>>> space.usage()
{'Sky': 4, 'Temp': 4, 'Humidity': 0, 'Wind': 3, 'Water': 0, 'Forecast': 0}
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satvs.bitset import find_distinct_rows
from satvs.deadline import check_deadline
from satvs.errors import LimitError
from satvs.model.attributes import Nominal
from satvs.model.problem import Problem
from satvs.model.schema import Schema
from satvs.tuning import TUNING
from satvs.version_space.backends.base import Backend
from satvs.version_space.backends.batch import HypothesisBatch
from satvs.version_space.backends.capabilities import UsageCounter
from satvs.version_space.backends.selection import select_backend


class RowAgreement(NamedTuple):
    """The numbers of training rows, by how many members classify them correctly."""

    all_correct: int
    majority_correct: int
    minority_correct: int
    """At least one member, and at most half of them."""
    none_correct: int

    @property
    def disputed(self) -> int:
        return self.majority_correct + self.minority_correct


def count_usage(problem: Problem, backend: Backend) -> dict[str, int]:
    """Return, by attribute name, the number of members in which some term tests the attribute."""
    schema, total = problem.schema, backend.count_members()
    if total and isinstance(backend, UsageCounter):
        with suppress(LimitError):
            return dict(zip(schema.attribute_indices, backend.count_usage(), strict=True))
    if total <= TUNING.usage_max_enumerated_members:
        counts = _count_usage_in_batches(schema, backend.enumerate_members())
    else:
        subproblems = (_erase_attribute(problem, index) for index in range(len(schema)))
        counts = [total - select_backend(each).count_members() for each in subproblems]
    return dict(zip(schema.attribute_indices, counts, strict=True))


def compute_row_agreement(problem: Problem, backend: Backend) -> RowAgreement:
    """Let the members of a non-empty space vote on its training rows."""
    dataset = problem.dataset
    if not problem.noise:
        return RowAgreement(len(dataset), 0, 0, 0)
    total = backend.count_members()
    first_rows, inverse_indices = find_distinct_rows(dataset.codes)
    votes = backend.count_votes(dataset.codes[first_rows])
    row_counts = [0] * len(RowAgreement._fields)
    groups = Counter(zip(inverse_indices.tolist(), dataset.labels.tolist(), strict=True))
    for (row, is_positive), row_count in groups.items():
        correct = votes[row] if is_positive else total - votes[row]
        row_counts[(correct < total) + (2 * correct <= total) + (not correct)] += row_count
    return RowAgreement(*row_counts)


def _count_usage_in_batches(schema: Schema, batches: Iterable[HypothesisBatch]) -> list[int]:
    counts = [0] * len(schema)
    for batch in batches:
        for index, attribute in enumerate(schema):
            check_deadline()
            is_tested = np.zeros(len(batch), np.bool_)
            for field in (fields[index] for fields in batch.layout.term_fields):
                patterns, inverse_indices = batch.find_distinct_patterns(field.start, field.width)
                masks = map(field.decode, patterns)
                is_condition = np.array([0 < mask < attribute.full_mask for mask in masks])
                is_tested |= is_condition[inverse_indices]
            counts[index] += int(is_tested.sum())
    return counts


def _erase_attribute(problem: Problem, index: int) -> Problem:
    """Return the problem in which the attribute at `index` has one value, so no term tests it."""
    attributes = list(problem.schema)
    attributes[index] = Nominal(attributes[index].name, ("any",))
    codes = problem.dataset.codes.copy(order="F")
    codes[:, index] = 0
    dataset = replace(problem.dataset, schema=Schema(tuple(attributes)), codes=codes, binning=None)
    cubes = tuple((*cube[:index], 1, *cube[index + 1 :]) for cube in problem.forbidden_cubes)
    return replace(problem, dataset=dataset, forbidden_cubes=cubes)
