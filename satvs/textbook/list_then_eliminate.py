"""List-Then-Eliminate: the version space as a list.

T. Mitchell, Machine Learning (1997), section 2.5.2.

    VS ← a list of every hypothesis
    for each row x:
        remove from VS the hypotheses that mislabel x

Example: `satvs.trace(example="enjoysport", algorithm="list-then-eliminate")`
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, product
from typing import overload

import numpy as np
from numpy.typing import NDArray

from satvs import limits
from satvs.bitset import BoolArray, iter_chunks
from satvs.errors import LimitError
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.term_order import sort_terms
from satvs.messages import format_count
from satvs.model.dataset import Dataset
from satvs.model.schema import Schema, Term
from satvs.model.term import make_minterm
from satvs.textbook.steps import (
    Reason,
    Step,
    iter_checking_deadline,
    iter_labelled_instances,
)


def run_list_then_eliminate(
    dataset: Dataset,
    max_attributes: int | None = None,
    forbidden_cubes: Sequence[Term] = (),
    max_terms: int = 1,
) -> Iterator[Step]:
    """Yield the initial state, then one step for each row of `dataset`.

    A hypothesis has at most `max_terms` terms. A term has at most `max_attributes` conditions and
    intersects none of `forbidden_cubes`.
    """
    terms = _list_terms(dataset.schema, max_attributes)
    for cube in iter_checking_deadline(forbidden_cubes):
        terms = terms.exclude_cube(cube)
    yield from _eliminate_hypotheses(dataset, terms, _list_antichains(terms, max_terms))


def run_unbiased_list_then_eliminate(dataset: Dataset) -> Iterator[Step]:
    """Like `run_list_then_eliminate`, where a hypothesis is any set of instances."""
    schema = dataset.schema
    instance_count = math.prod(attribute.size for attribute in schema)
    _check_hypothesis_count(2**instance_count)
    conditions, index_ranges = [(0, schema.top[0]), (0, 0)], []
    for index, attribute in enumerate(schema):
        index_ranges.append(range(len(conditions), len(conditions) + attribute.size))
        conditions += ((index, 1 << code) for code in range(attribute.size))
    matrix = np.array([[1] * len(schema), *product(*index_ranges)], np.int32)
    minterms = _TermList(schema, conditions, matrix)
    yield from _eliminate_hypotheses(dataset, minterms, _list_antichains(minterms, instance_count))


def _eliminate_hypotheses(
    dataset: Dataset, terms: _TermList, matrix: NDArray[np.int32]
) -> Iterator[Step]:
    VS = _HypothesisList(terms, matrix, np.packbits(np.ones(len(matrix), np.bool_)))
    step = Step((Reason("List every hypothesis."),), members=VS, count=len(VS))
    yield step
    for x, is_positive in iter_labelled_instances(dataset):
        is_inconsistent = VS.intersects_cube(make_minterm(x)) != is_positive
        error_kind = "rejecting" if is_positive else "accepting"
        if is_inconsistent.any():
            VS = VS.select_hypotheses(~is_inconsistent)
            removed_count = format_count(int(is_inconsistent.sum()), "hypothesis", "hypotheses")
            reason = Reason(f"Remove {removed_count} for {error_kind} the row.")
            step = Step((reason,), members=VS, count=len(VS))
            yield step
        else:
            yield step.copy_unchanged(f"There is no hypothesis to remove for {error_kind} the row.")


@dataclass(frozen=True, eq=False)
class _TermList:
    """Terms stored as the rows of an integer matrix. Term 0 accepts nothing."""

    schema: Schema
    conditions: list[tuple[int, int]]
    """Attribute index and mask of each condition. Entry 0 is always true, and entry 1 false."""
    matrix: NDArray[np.int32]
    """The condition indices of each term, padded with 0."""

    def intersects_cube(self, cube: Term, term_indices: NDArray[np.int32] | slice) -> BoolArray:
        """Return, for each of `term_indices`, whether that term accepts an instance of `cube`."""
        is_intersecting = np.array([bool(mask & cube[index]) for index, mask in self.conditions])
        return np.asarray(is_intersecting[self.matrix[term_indices]].all(axis=-1))

    def exclude_cube(self, cube: Term) -> _TermList:
        """Return the terms that are disjoint from `cube`."""
        return replace(self, matrix=self.matrix[~self.intersects_cube(cube, slice(None))])

    def subsumes_term(self, term: Term) -> BoolArray:
        """Return, for each term of the list, whether it subsumes `term`."""
        is_subsuming = np.array([not term[index] & ~mask for index, mask in self.conditions])
        return np.asarray(is_subsuming[self.matrix].all(axis=1))

    def decode_term(self, term_index: int) -> Term:
        masks = dict(self.conditions[index] for index in self.matrix[term_index].tolist() if index)
        return tuple(masks.get(index, full_mask) for index, full_mask in enumerate(self.schema.top))


@dataclass(frozen=True, eq=False)
class _HypothesisList(Sequence[Hypothesis]):
    """Hypotheses stored as the rows of an integer matrix, and decoded on demand."""

    terms: _TermList
    matrix: NDArray[np.int32]
    """The term indices of each hypothesis, padded with 0. All steps share this matrix."""
    retained_bits: NDArray[np.uint8]
    """One packed bit per row of `matrix`, set if that hypothesis is in this list."""

    def __len__(self) -> int:
        return int(np.bitwise_count(self.retained_bits).sum())

    @overload
    def __getitem__(self, index: int) -> Hypothesis: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hypothesis]: ...
    def __getitem__(self, index: int | slice) -> Hypothesis | list[Hypothesis]:
        rows = self.matrix[self._get_retained_indices()[index]]
        return (
            list(map(self._decode_hypothesis, rows))
            if isinstance(index, slice)
            else self._decode_hypothesis(rows)
        )

    def __iter__(self) -> Iterator[Hypothesis]:
        return map(self._decode_hypothesis, self.matrix[self._get_retained_indices()])

    def intersects_cube(self, cube: Term) -> BoolArray:
        """Return, for each hypothesis, whether it accepts an instance of `cube`."""
        term_indices = self.matrix[self._get_retained_indices()]
        if term_indices.size < len(self.terms.matrix):
            return np.asarray(self.terms.intersects_cube(cube, term_indices).any(axis=1))
        return np.asarray(self.terms.intersects_cube(cube, slice(None))[term_indices].any(axis=1))

    def select_hypotheses(self, is_selected: BoolArray) -> _HypothesisList:
        """Return the sublist for which `is_selected` is true."""
        is_retained = np.zeros(len(self.matrix), np.bool_)
        is_retained[self._get_retained_indices()[is_selected]] = True
        return replace(self, retained_bits=np.packbits(is_retained))

    def _get_retained_indices(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.unpackbits(self.retained_bits).view(np.bool_))

    def _decode_hypothesis(self, term_indices: NDArray[np.int32]) -> Hypothesis:
        schema = self.terms.schema
        terms = [self.terms.decode_term(index) for index in term_indices.tolist() if index]
        return Hypothesis(schema, sort_terms(schema, terms))


def _list_antichains(terms: _TermList, max_terms: int) -> NDArray[np.int32]:
    """List the sets of at most `max_terms` terms in which none subsumes another, smallest first."""
    term_count = len(terms.matrix)
    levels = [np.arange(term_count, dtype=np.int32)[:, np.newaxis]]
    if max_terms == 1:
        return levels[0]
    # At the limit's size, most pairs of terms are incomparable.
    _check_hypothesis_count(math.comb(term_count, 2) // 2)
    is_subsumed = np.array([terms.subsumes_term(terms.decode_term(i)) for i in range(term_count)])
    can_follow = np.triu(~(is_subsumed | is_subsumed.T))
    can_follow[0] = False
    hypothesis_count = term_count
    while len(levels) < max_terms and len(levels[-1]):
        extensions = []
        for chunk in iter_chunks(len(levels[-1]), len(levels) * term_count):
            prefixes = levels[-1][chunk]
            prefix_indices, last_terms = np.nonzero(can_follow[prefixes].all(axis=1))
            hypothesis_count += len(last_terms)
            _check_hypothesis_count(hypothesis_count)
            extensions.append(np.c_[prefixes[prefix_indices], last_terms.astype(np.int32)])
        levels.append(np.vstack(extensions))
    return np.vstack([np.pad(rows, ((0, 0), (0, len(levels) - rows.shape[1]))) for rows in levels])


def _list_terms(schema: Schema, max_attributes: int | None) -> _TermList:
    """List the empty term, then all terms in descending order of their number of conditions."""
    # An attribute with a single value set has no condition.
    condition_counts = {
        index: count
        for index, attribute in enumerate(schema)
        if (count := attribute.count_value_sets() - 1) > 0
    }
    max_size = len(condition_counts)
    if max_attributes is not None:
        max_size = min(max_size, max_attributes)
    _check_term_count(condition_counts.values(), max_size)
    conditions, index_ranges = [(0, schema.top[0]), (0, 0)], []
    for index in condition_counts if max_size else ():
        start = len(conditions)
        masks = schema[index].iter_value_sets()
        conditions += ((index, mask) for mask in masks if mask != schema.top[index])
        index_ranges.append(range(start, len(conditions)))
    width = max(1, max_size)
    terms = (
        term + (0,) * (width - size)
        for size in range(max_size, -1, -1)
        for selected_ranges in iter_checking_deadline(combinations(index_ranges, size))
        for term in product(*selected_ranges)
    )
    entries = np.fromiter(chain([1] * width, chain.from_iterable(terms)), np.int32)
    return _TermList(schema, conditions, entries.reshape(-1, width))


def _check_term_count(condition_counts: Iterable[int], max_size: int) -> None:
    """Raise LimitError if there are too many terms with at most `max_size` conditions.

    `condition_counts` has the number of possible conditions on each attribute.
    """
    counts_by_size = [1]
    for condition_count in condition_counts:
        pairs = zip([*counts_by_size, 0], [0, *counts_by_size], strict=True)
        counts_by_size = [same + condition_count * smaller for same, smaller in pairs]
        del counts_by_size[max_size + 1 :]
        _check_hypothesis_count(1 + sum(counts_by_size))


def _check_hypothesis_count(hypothesis_count: int) -> None:
    try:
        limits.LISTED_HYPOTHESES.check(hypothesis_count)
    except LimitError as error:
        raise LimitError(
            t"the hypothesis space is too large to list: {error}; "
            t"`enumerate` lists only the version space"
        ) from None
