"""Re-estimates each threshold of a rule list on all rows and all values, without bins.

Each becomes the median of the thresholds with the fewest errors, which leaves the widest margin to
the rows on both sides.
"""

from dataclasses import replace

import numpy as np

from satvs.bitset import FloatArray, find_lowest_bit
from satvs.deadline import check_deadline
from satvs.model.dataset import CodeArray, Dataset
from satvs.model.term import evaluate_terms, iter_conditions, replace_mask
from satvs.rule_learning.prediction.rule_list import RuleList

_EPSILON = 1e-6


def refine_thresholds(rule_list: RuleList, dataset: Dataset, weights: FloatArray) -> RuleList:
    """Return `rule_list` with its thresholds moved, from the last rule to the first."""
    schema, codes, labels = dataset.schema, dataset.codes, dataset.classes
    deciding_rules, rules = rule_list.find_deciding_rules(codes), list(rule_list.rules)
    is_correct_later = dataset.class_codes == labels.index(rule_list.default_label)
    for position in reversed(range(len(rules))):
        term, label = rules[position].term, rules[position].label
        has_label = dataset.class_codes == labels.index(label)
        rows = np.flatnonzero((has_label != is_correct_later) & (deciding_rules >= position))
        gains = np.where(has_label[rows], weights[rows], -weights[rows])
        conditions = list(iter_conditions(schema, term))
        failures = {i: ~schema[i].evaluate(mask, codes[:, i][rows]) for i, mask in conditions}
        for index, mask in conditions:
            check_deadline()
            attribute, column = schema[index], codes[:, index][rows]
            if attribute.is_ordered and not mask & attribute.missing_mask:
                is_relevant = sum(failures.values()) == failures[index]
                code_gains = _sum_by_code(column[is_relevant], gains[is_relevant], attribute.size)
                mask = _refine_interval(mask, code_gains[: len(attribute.values)])
                term = replace_mask(term, index, mask)
                failures[index] = ~attribute.evaluate(mask, column)
        rules[position] = rules[position]._replace(term=term)
        np.copyto(is_correct_later, has_label, where=evaluate_terms(schema, [term], codes))
    return replace(rule_list, rules=tuple(rules))


def _sum_by_code(codes: CodeArray, gains: FloatArray, code_count: int) -> FloatArray:
    return np.bincount(codes, gains, code_count).astype(np.float64)


def _refine_interval(mask: int, code_gains: FloatArray) -> int:
    """Move each finite end of the interval `mask`. It stays finite, and the interval non-empty."""
    start, stop = find_lowest_bit(mask), mask.bit_length()
    if start > 0:
        start = 1 + _find_median_maximum(-code_gains[: stop - 1].cumsum())
    if stop < len(code_gains):
        stop = start + 1 + _find_median_maximum(code_gains[start:-1].cumsum())
    return (1 << stop) - (1 << start)


def _find_median_maximum(gains: FloatArray) -> int:
    indices = np.flatnonzero(gains >= gains.max() - _EPSILON)
    return int(indices[(len(indices) - 1) // 2])
