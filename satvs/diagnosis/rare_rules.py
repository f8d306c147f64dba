"""Suspects that a rare rule of the concept explains better than label noise does.

The scoring models miss a rule that covers few rows, and then flag all of them. Wrong labels are
scattered, however: a short term that covers several suspects of one label, and no row of another
label, is unlikely to exist by chance. Its *E-value* bounds the expected number of such terms: the
hypergeometric probability that its rows are all errors, times the number of terms of its length.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from satvs.bitset import BoolArray, bools_to_mask, find_distinct_rows, mask_to_bools
from satvs.diagnosis.label_scores import LabelScores
from satvs.model.condition_matrix import ConditionMatrix
from satvs.model.dataset import Dataset
from satvs.model.term import replace_mask
from satvs.rule_learning.grow import grow_term
from satvs.tuning import TUNING


def clear_rare_rules(dataset: Dataset, scores: LabelScores, matrix: ConditionMatrix) -> LabelScores:
    """Return `scores`, in which the rows of rare rules have low scores and are no suspects."""
    labels = dataset.class_codes if dataset.positive is None else dataset.labels
    is_misclassified = scores.proposed_codes != dataset.class_codes
    new_scores, is_cleared = scores.scores.copy(), np.zeros(len(dataset), np.bool_)
    for label in np.unique(labels[scores.is_suspect]):
        has_label = labels == label
        for is_covered, e_value in _iter_rare_rules(
            matrix, has_label & is_misclassified, has_label & scores.is_suspect, ~has_label
        ):
            is_cleared |= is_covered
            max_score = e_value * TUNING.min_suspect_threshold
            new_scores[is_covered] = new_scores[is_covered].clip(max=max_score)
    if not is_cleared.any():
        return scores
    return replace(
        scores,
        scores=new_scores,
        order=scores.order[np.argsort(-new_scores[scores.order], kind="stable")],
        is_suspect=scores.is_suspect & ~is_cleared,
    )


def _iter_rare_rules(
    matrix: ConditionMatrix, is_error: BoolArray, is_suspect: BoolArray, is_other: BoolArray
) -> Iterator[tuple[BoolArray, float]]:
    """Yield the errors that each rule with an E-value below 1 covers, and that value.

    `is_error` marks the misclassified rows of one label, `is_suspect` the suspects among them, and
    `is_other` the rows of the other labels.
    """
    index = matrix.index
    target_rows, other_rows = bools_to_mask(is_suspect), bools_to_mask(is_other)
    error_count = int(is_error.sum())
    population = error_count + other_rows.bit_count()
    failure_count = 0
    while target_rows and failure_count < TUNING.rare_rule_max_failures:
        rows, condition_count = _grow_rule(matrix, target_rows, other_rows)
        target_rows &= ~rows
        is_covered = is_error & mask_to_bools(rows, index.size)
        # Copies of one row may share one wrong label.
        support = len(find_distinct_rows(index.codes[is_covered])[0])
        log_e_value = (
            math.log(math.comb(len(matrix.conditions), condition_count))
            + math.log(math.comb(error_count, support))
            - math.log(math.comb(population, support))
        )
        if support > 1 and log_e_value < 0 and not rows & other_rows:
            yield is_covered, math.exp(log_e_value)
        else:
            failure_count += 1


def _grow_rule(matrix: ConditionMatrix, target_rows: int, other_rows: int) -> tuple[int, int]:
    """Return the rows and the condition count of a term that separates the two row sets, if any."""
    index = matrix.index
    term = top = index.schema.top
    condition_counts: Counter[int] = Counter()
    for next_term in grow_term(matrix, positive_rows=target_rows, negative_rows=other_rows):
        condition_counts.update(i for i, mask in enumerate(term) if mask != next_term[i])
        term = next_term
        if (index.cover_term(term) & target_rows).bit_count() == 1:
            break
    for attribute_index in list(condition_counts):
        shorter_term = replace_mask(term, attribute_index, top[attribute_index])
        if not index.cover_term(shorter_term) & other_rows:
            term = shorter_term
            del condition_counts[attribute_index]
    return index.cover_term(term), condition_counts.total()
