"""Replaces fitted rules by a minimum cover of the rows that they classify correctly."""

from dataclasses import replace

from satvs.model.dataset import Dataset
from satvs.model.problem import Problem
from satvs.model.term import count_conditions
from satvs.rule_learning.exact.minimum_cover import MinimumCoverSearch
from satvs.rule_learning.prediction.base import LabelledRule
from satvs.rule_learning.prediction.rule_list import RuleList
from satvs.tuning import TUNING


def find_smaller_cover(
    rule_list: RuleList, correct_rows: Dataset, max_conditions: int | None
) -> RuleList | None:
    """Return a list with fewer conditions, and no more rules, that classifies `correct_rows`.

    All rules of `rule_list` predict one class. Return None if the search finds no such list.
    """
    if not rule_list.rules:
        return None
    schema, label = rule_list.schema, rule_list.rules[0].label
    dataset = correct_rows.with_positive_class(label)
    search = MinimumCoverSearch(Problem(dataset, max_attributes=max_conditions))
    search.run(TUNING.fit_exact_ticks)
    terms = search.best_terms
    saving = sum(count_conditions(schema, rule.term) for rule in rule_list.rules)
    saving -= sum(count_conditions(schema, term) for term in terms)
    if saving <= 0 or len(terms) > len(rule_list.rules):
        return None
    return replace(rule_list, rules=tuple(LabelledRule(term, label) for term in terms))
