"""Converts an ordered rule list to one unordered disjunction per class."""

import numpy as np

from satvs.bitset import IndexArray
from satvs.model.dataset import CodeArray
from satvs.model.schema import Schema, Term
from satvs.model.term import iter_conditions, replace_mask
from satvs.rule_learning.prediction.base import LabelledRule
from satvs.rule_learning.prediction.rule_list import RuleList


def list_unordered_rules(rule_list: RuleList, codes: CodeArray) -> list[LabelledRule]:
    """Return rules that imply the prediction of `rule_list`, and cover every row of `codes`.

    Each is a rule of the list, or its default, with a negated condition of each earlier rule of
    another class. The full expansion is exponential, so only the terms with a row are kept.
    """
    schema, deciding_rules = rule_list.schema, rule_list.find_deciding_rules(codes)
    ordered_rules = [*rule_list.rules, LabelledRule(schema.top, rule_list.default_label)]
    unordered_rules = []
    for position, (term, label) in enumerate(ordered_rules):
        parts = [(term, np.flatnonzero(deciding_rules == position))]
        for earlier in ordered_rules[:position]:
            if earlier.label != label:
                parts = [p for part in parts for p in _subtract(schema, codes, *part, earlier.term)]
        unordered_rules += [LabelledRule(part, label) for part, _ in parts]
    return unordered_rules


def _subtract(
    schema: Schema, codes: CodeArray, term: Term, rows: IndexArray, other: Term
) -> list[tuple[Term, IndexArray]]:
    """Split `term` into terms disjoint from `other`, each with the `rows` assigned to it."""
    conditions = list(iter_conditions(schema, other))
    if any(not term[index] & mask for index, mask in conditions):
        return [(term, rows)]
    parts = []
    while len(rows):
        failures = [~schema[i].evaluate(mask, codes[rows, i]) for i, mask in conditions]
        best = int(np.argmax([np.count_nonzero(fails) for fails in failures]))
        index, mask = conditions[best]
        parts.append((replace_mask(term, index, term[index] & ~mask), rows[failures[best]]))
        rows = rows[~failures[best]]
    return parts
