"""Maximum monomial agreement, by branch and bound on bitsets.

Problem: find the terms that misclassify at most a given number of rows.

A node is a term and the candidate conditions that may still be added. Its lower bound counts the
positive rows that the term already excludes, and the negative rows that pass every candidate.
Rows that the candidates cannot distinguish are merged, so that opposite labels cancel.

Reference: J. Eckstein and N. Goldberg, "An improved branch-and-bound method for maximum monomial
agreement", INFORMS Journal on Computing 24(2), 2012.

>>> from satvs.api.options import load_dataset
>>> problem = Problem(load_dataset(None, {"example": "playtennis"}))
>>> search = MonomialAgreementSearch(problem, max_errors=5, budget=WorkBudget())
>>> min(error_count for term, error_count in search.iter_terms())
4
"""

import sys
from collections.abc import Iterator
from functools import cached_property
from operator import and_
from typing import Literal

import numpy as np

from satvs.bitset import (
    BitMatrix,
    BoolArray,
    FloatArray,
    IndexArray,
    find_distinct_rows,
    pack_bits,
    unpack_bits,
)
from satvs.budget import WorkBudget
from satvs.model.problem import Problem
from satvs.model.schema import ConditionTuple, Term
from satvs.model.term import iter_conditions
from satvs.rule_learning.grow import compute_foil_gain, compute_peeling_score, iter_growth_steps
from satvs.tuning import TUNING

type EnumerationMode = Literal["best", "ties", "every"]
"""What the search must reach: one optimal term (`best`), each optimal set of misclassified rows
(`ties`), or each set of positive rows that a term within the bound covers (`every`).
"""

_NODE_TICKS = 80
_WORDS_PER_TICK = 300
# Up to this many words of candidate extents, the cost of a node is mostly that of its numpy calls.
_MAX_LOOKAHEAD_WORDS = 2000


class _PackedRows:
    """Rows merged by the conditions that they pass. All bits of one word have the same weight.

    A merged row keeps only the margin of its majority label; the rest is `cancelled_errors`. In
    mode `ties`, a tied row keeps one copy of each label, since either may be the misclassified
    one. In mode `every`, each row with both labels does.
    """

    def __init__(
        self,
        condition_indices: IndexArray,
        passes: BoolArray,
        label_weights: FloatArray,
        mode: EnumerationMode,
    ) -> None:
        """`passes` is conditions by rows; `label_weights` is (positive, negative) by rows."""
        self.condition_indices = condition_indices
        first_rows, inverse_indices = find_distinct_rows(pack_bits(passes.T))
        row_count = len(first_rows)
        positives, negatives = (
            np.bincount(inverse_indices, weights, row_count).astype(np.intp)
            for weights in label_weights
        )
        cancelled = np.minimum(positives, negatives)
        cancelled -= (cancelled > 0) & (
            (mode == "every") | (mode == "ties") & (positives == negatives)
        )
        self.cancelled_errors = int(cancelled.sum())
        blocks = [np.zeros((len(condition_indices) + 1, 0), np.uint64)]
        word_weights: list[list[int]] = []
        passes = np.vstack([passes[:, first_rows], np.ones(row_count, np.bool_)])
        for is_negative, weights in enumerate((positives - cancelled, negatives - cancelled)):
            for bit in range(int(weights.max(initial=0)).bit_length()):
                if len(rows := np.flatnonzero(weights >> bit & 1)):
                    blocks.append(pack_bits(passes[:, rows]))
                    weight_pair = [(1 - is_negative) << bit, is_negative << bit]
                    word_weights += [weight_pair] * blocks[-1].shape[1]
        words = np.hstack(blocks)
        self.passes: BitMatrix = words[:-1]
        self.all_rows: BitMatrix = words[-1]
        self.word_weights = np.array(word_weights, np.float64).reshape(-1, 2)

    def sum_weights(self, row_sets: BitMatrix) -> FloatArray:
        """Return the positive weight and the negative weight of each of `row_sets`."""
        return (np.bitwise_count(row_sets) @ self.word_weights).T

    def merge_rows(
        self, conditions: IndexArray, rows: BitMatrix, mode: EnumerationMode
    ) -> _PackedRows:
        """Return the projection of `rows` on `conditions`, merged again."""
        bit_count = 64 * len(rows)
        row_indices = np.flatnonzero(unpack_bits(rows[None], bit_count)[0])
        passes = unpack_bits(self.passes[conditions], bit_count)[:, row_indices]
        label_weights = self.word_weights[row_indices >> 6].T
        return _PackedRows(self.condition_indices[conditions], passes, label_weights, mode)


class _LabelCounter:
    """A `RowCounter` over the merged rows of one label."""

    def __init__(self, table: _PackedRows, is_positive: bool) -> None:
        weights = table.word_weights[:, 0 if is_positive else 1]
        self._weights = weights[weights > 0]
        self._passes, self._rows = table.passes[:, weights > 0], table.all_rows[weights > 0]

    @property
    def total(self) -> int:
        return int(np.bitwise_count(self._rows) @ self._weights)

    def count_passing(self) -> IndexArray:
        return (np.bitwise_count(self._passes & self._rows) @ self._weights).astype(np.intp)

    def restrict(self, condition_index: int) -> None:
        self._rows = self._rows & self._passes[condition_index]


class MonomialAgreementSearch:
    """Finds terms with at most `max_errors` errors, which the caller may lower meanwhile.

    Among terms that cover the same positive rows, it may yield only the most specific.
    """

    def __init__(
        self,
        problem: Problem,
        max_errors: int,
        budget: WorkBudget,
        enumeration_mode: EnumerationMode = "best",
        max_family_size: int = sys.maxsize,
    ) -> None:
        """`max_family_size` caps the values, lower bounds and upper bounds of each attribute."""
        self.max_errors = max_errors
        self.node_count = 0
        self._problem, self._budget, self._mode = problem, budget, enumeration_mode
        self._conditions, self.is_exact = self._generate_conditions(max_family_size)
        self._attribute_indices = np.array([index for index, _ in self._conditions], np.intp)

    @property
    def condition_count(self) -> int:
        return len(self._conditions)

    @cached_property
    def _root(self) -> _PackedRows:
        dataset, schema = self._problem.dataset, self._problem.schema
        passes = np.empty((len(self._conditions), len(dataset)), np.bool_)
        for output, (index, mask) in zip(passes, self._conditions, strict=True):
            self._budget.charge_ticks(len(dataset) / _WORDS_PER_TICK)
            schema[index].evaluate(mask, dataset.codes[:, index], out=output)
        label_weights = np.array([dataset.labels, ~dataset.labels], np.float64)
        return _PackedRows(np.arange(len(passes)), passes, label_weights, self._mode)

    def iter_terms(self) -> Iterator[tuple[Term, int]]:
        """Yield each term that is found within `max_errors`, with its error count."""
        root, top = self._root, self._problem.schema.top
        candidates = np.arange(len(self._conditions))
        return self._search_subtree(
            root, top, root.all_rows, root.cancelled_errors, candidates, candidates[:0]
        )

    def iter_greedy_terms(self) -> Iterator[tuple[Term, int]]:
        """Yield the terms on two greedy paths with their error counts, ignoring `max_errors`."""
        root, problem = self._root, self._problem
        empty_hypothesis_errors = root.cancelled_errors + int(root.sum_weights(root.all_rows)[0])
        all_conditions = np.arange(len(self._conditions))

        def filter_by_bias(term: Term, excludes_negative: BoolArray) -> BoolArray:
            is_useful = excludes_negative | self._find_cube_reducers(root, term, all_conditions)
            is_allowed = np.zeros_like(is_useful)
            is_allowed[self._filter_by_attribute_limit(root, term, all_conditions)] = True
            return is_useful & is_allowed

        has_bias = problem.forbidden_cubes or problem.max_attributes is not None
        for criterion in (compute_foil_gain, compute_peeling_score):
            for term, positive_total, negative_total in iter_growth_steps(
                self._conditions,
                _LabelCounter(root, is_positive=True),
                _LabelCounter(root, is_positive=False),
                criterion,
                problem.schema.top,
                filter_by_bias if has_bias else None,
            ):
                self._budget.charge_ticks(_NODE_TICKS + root.passes.size / _WORDS_PER_TICK)
                if not self._find_intersected_cubes(term):
                    yield term, empty_hypothesis_errors - positive_total + negative_total

    def _generate_conditions(self, max_family_size: int) -> tuple[list[ConditionTuple], bool]:
        """Return the conditions that lose at most `max_errors` positives, and if that is all."""
        problem, dataset = self._problem, self._problem.dataset
        positive_rows = np.flatnonzero(dataset.labels)
        max_count = max(2, TUNING.agreement_max_cells // max(1, dataset.codes.size))
        max_count = min(max_count, max_family_size)
        # Dominated thresholds can be skipped, unless a cube or the mode needs every threshold.
        skips_dominated = not problem.forbidden_cubes and self._mode != "every"
        conditions: list[ConditionTuple] = []
        is_exact = True
        for index, attribute in enumerate(problem.schema):
            self._budget.charge_ticks(_NODE_TICKS + len(positive_rows) / _WORDS_PER_TICK)
            column = dataset.codes[:, index]
            positive_counts = np.bincount(column.take(positive_rows), minlength=attribute.size)
            negative_counts = None
            if skips_dominated and attribute.is_ordered:
                negative_counts = np.bincount(column, minlength=attribute.size) - positive_counts
            masks, is_complete = attribute.find_low_loss_masks(
                positive_counts, negative_counts, self.max_errors, max_count
            )
            conditions += [(index, mask) for mask in masks]
            is_exact &= is_complete
        return conditions, is_exact

    def _search_subtree(
        self,
        table: _PackedRows,
        term: Term,
        rows: BitMatrix,
        fixed_errors: float,
        candidates: IndexArray,
        explored: IndexArray,
    ) -> Iterator[tuple[Term, int]]:
        """Yield the specialisations of `term`, which covers `rows`, by subsets of `candidates`.

        `fixed_errors` are the errors of all of them. The subtrees of `explored` were searched.
        """
        self.node_count += 1
        word_count = (len(candidates) + len(explored)) * len(rows)
        self._budget.charge_ticks(_NODE_TICKS + word_count / _WORDS_PER_TICK)
        candidates = self._filter_by_attribute_limit(table, term, candidates)
        positive_total, negative_total = table.sum_weights(rows)
        # If an explored condition loses no positive row, its subtree dominates this one.
        is_lossless = table.sum_weights(table.passes[explored] & rows)[0] == positive_total
        if self._find_free_conditions(table, term, explored, is_lossless).any():
            return
        extents = table.passes[candidates] & rows
        positives, negatives = table.sum_weights(extents)
        is_free = self._find_free_conditions(table, term, candidates, positives == positive_total)
        if is_free.any():
            term = self._add_conditions(table, term, candidates[is_free])
            rows = np.bitwise_and.reduce(extents[is_free])
            candidates, extents = candidates[~is_free], extents[~is_free] & rows
            positives, negatives = table.sum_weights(extents)
            negative_total = table.sum_weights(rows)[1]
        error_count = fixed_errors + negative_total
        if error_count <= self.max_errors and not self._find_intersected_cubes(term):
            yield term, int(error_count)

        is_useful = (negatives < negative_total) | self._find_cube_reducers(table, term, candidates)
        is_useful = (is_useful | (self._mode == "every")) & (positives > 0)
        child_errors = fixed_errors + positive_total - positives
        slack = self.max_errors - child_errors
        order = np.flatnonzero(is_useful & (slack >= 0))
        # Discarding a candidate may leave more negative rows that none excludes: iterate.
        while len(order):
            is_viable = slack[order] >= table.sum_weights(np.bitwise_and.reduce(extents[order]))[1]
            if is_viable.all():
                break
            order = order[is_viable]
        else:
            return
        order = order[np.argsort(negatives[order], kind="stable")]
        candidates, extents, child_errors = candidates[order], extents[order], child_errors[order]
        if self._problem.forbidden_cubes and self._find_intersected_cubes(
            self._add_conditions(table, term, candidates)
        ):
            return
        max_merge_count = TUNING.merge_max_condition_fraction * len(table.condition_indices)
        if (
            TUNING.merge_min_conditions <= len(candidates) <= max_merge_count
            and len(rows) > TUNING.merge_min_words
        ):
            self._budget.charge_ticks(10 * _NODE_TICKS + len(candidates) * len(rows) / 4)
            table = table.merge_rows(candidates, rows, self._mode)
            candidates = np.arange(len(candidates))
            fixed_errors += table.cancelled_errors
            yield from self._search_subtree(
                table, term, table.all_rows, fixed_errors, candidates, candidates[:0]
            )
            return
        suffix_extents = np.bitwise_and.accumulate(extents[::-1])
        lower_bounds = child_errors + table.sum_weights(suffix_extents)[1][::-1]
        children = np.flatnonzero(lower_bounds <= self.max_errors)
        if len(children) > 2 and extents.size <= _MAX_LOOKAHEAD_WORDS:
            lower_bounds[children] = self._look_ahead(table, extents, child_errors, children)
        for index in np.flatnonzero(lower_bounds <= self.max_errors).tolist():
            if lower_bounds[index] <= self.max_errors:
                yield from self._search_subtree(
                    table,
                    self._add_conditions(table, term, candidates[index : index + 1]),
                    extents[index],
                    child_errors[index],
                    candidates[index + 1 :],
                    np.concatenate([explored, candidates[:index]]),
                )

    def _look_ahead(
        self,
        table: _PackedRows,
        extents: BitMatrix,
        child_errors: FloatArray,
        children: IndexArray,
    ) -> FloatArray:
        """Return a lower bound for each of `children`, from its viable later candidates.

        Most children would discard all their candidates, and one array operation for all of them
        costs less than a call for each.
        """
        pair_extents = extents[children, None] & extents
        pair_positives = np.bitwise_count(pair_extents) @ table.word_weights[:, 0]
        losses = table.sum_weights(extents[children])[0][:, None] - pair_positives
        own_errors = child_errors[children]
        slack = self.max_errors - own_errors[:, None] - losses
        slack[np.arange(len(extents)) <= children[:, None]] = -1
        negatives = np.zeros(len(children))
        active = np.arange(len(children))
        while len(active):
            word_count = 2 * len(active) * extents.size
            self._budget.charge_ticks(_NODE_TICKS / 2 + word_count / _WORDS_PER_TICK)
            is_viable = slack[active] >= negatives[active, None]
            masked = np.where(is_viable[:, None], extents.T, ~np.uint64(0))
            remaining_rows = np.bitwise_and.reduce(masked, axis=2) & extents[children[active]]
            previous, negatives[active] = negatives[active], table.sum_weights(remaining_rows)[1]
            is_open = own_errors[active] + negatives[active] <= self.max_errors
            active = active[is_open & (negatives[active] > previous)]
        return own_errors + negatives

    def _add_conditions(self, table: _PackedRows, term: Term, conditions: IndexArray) -> Term:
        masks = list(term)
        for condition_index in table.condition_indices[conditions].tolist():
            attribute_index, mask = self._conditions[condition_index]
            masks[attribute_index] &= mask
        return tuple(masks)

    def _find_constrained_attributes(
        self, table: _PackedRows, term: Term, conditions: IndexArray
    ) -> tuple[BoolArray, int]:
        """Return which `conditions` are on an attribute of `term`, and how many `term` has."""
        is_constrained = np.zeros(len(term), np.bool_)
        is_constrained[[index for index, _ in iter_conditions(self._problem.schema, term)]] = True
        attribute_indices = self._attribute_indices[table.condition_indices[conditions]]
        return is_constrained[attribute_indices], int(is_constrained.sum())

    def _filter_by_attribute_limit(
        self, table: _PackedRows, term: Term, conditions: IndexArray
    ) -> IndexArray:
        """Return the `conditions` that keep `term` within `max_attributes`."""
        if self._problem.max_attributes is None:
            return conditions
        is_constrained, count = self._find_constrained_attributes(table, term, conditions)
        return conditions if count < self._problem.max_attributes else conditions[is_constrained]

    def _find_free_conditions(
        self, table: _PackedRows, term: Term, conditions: IndexArray, is_lossless: BoolArray
    ) -> BoolArray:
        """Return which `conditions` lose no positive row and use none of `max_attributes`."""
        if self._problem.max_attributes is None:
            return is_lossless
        return is_lossless & self._find_constrained_attributes(table, term, conditions)[0]

    def _find_intersected_cubes(self, term: Term) -> list[Term]:
        cubes = self._problem.forbidden_cubes
        return [cube for cube in cubes if all(map(and_, cube, term, strict=True))]

    def _find_cube_reducers(
        self, table: _PackedRows, term: Term, conditions: IndexArray
    ) -> BoolArray | bool:
        """Return which `conditions` shrink the intersection of `term` with a forbidden cube."""
        if not (cubes := self._find_intersected_cubes(term)):
            return False
        shared_masks = [0] * len(term)
        for cube in cubes:
            for index, mask in iter_conditions(self._problem.schema, cube):
                shared_masks[index] |= mask & term[index]
        pairs = (self._conditions[i] for i in table.condition_indices[conditions].tolist())
        return np.array([bool(shared_masks[index] & ~mask) for index, mask in pairs], np.bool_)
