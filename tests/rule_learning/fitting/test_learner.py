import random
from dataclasses import replace

import numpy as np
import pytest

import satvs
from satvs.deadline import OutOfTime, limit_time
from satvs.model.attributes import Nominal, Numeric, Ordered, Taxonomy
from satvs.model.dataset import make_dataset
from satvs.model.schema import Schema
from satvs.model.term import count_conditions, evaluate_terms
from satvs.rule_learning.fitting.binning import BinEncoder
from satvs.rule_learning.fitting.class_regions import list_unordered_rules
from satvs.rule_learning.fitting.cross_validation import assign_folds
from satvs.rule_learning.fitting.exact_replacement import find_smaller_cover
from satvs.rule_learning.fitting.learner import FitSettings, learn_rule_list
from satvs.rule_learning.fitting.move_kernel import optimise_rule
from satvs.rule_learning.fitting.one_class import fit_positive_class
from satvs.rule_learning.fitting.smoothing import jitter_rows
from satvs.rule_learning.prediction.base import LabelledRule
from satvs.rule_learning.prediction.rule_list import RuleList
from tests.brute import make_random_case

SCHEMA = Schema(
    (
        Nominal("colour", tuple("abcd")),
        Ordered("size", tuple("abcde")),
        Numeric("weight", tuple(map(str, range(200)))),
        Taxonomy("shape", tuple("abcd"), nodes=(("left", 0b0011), ("right", 0b1100))),
        *(Nominal(f"other{n}", tuple("abc")) for n in range(4)),
    )
)
PLANTED_TERMS = (
    (0b0010, 0b01110, *SCHEMA.top[2:]),
    (*SCHEMA.top[:2], Ordered.make_interval_mask(0, 66), 0b0011, *SCHEMA.top[4:]),
)


def make_planted_dataset(row_count, flip_rate, seed=0, terms=PLANTED_TERMS):
    rng = np.random.default_rng(seed)
    codes = np.column_stack([rng.integers(0, attribute.size, row_count) for attribute in SCHEMA])
    labels = evaluate_terms(SCHEMA, terms, codes) ^ (rng.random(row_count) < flip_rate)
    return make_dataset(SCHEMA, codes, labels)


def make_three_class_dataset(row_count):
    """The first planted term has priority over the second, which overlaps it."""
    dataset = make_planted_dataset(row_count, 0)
    is_first, is_second = (evaluate_terms(SCHEMA, [t], dataset.codes) for t in PLANTED_TERMS)
    class_codes = np.select([is_first, is_second], [0, 1], 2)
    return replace(dataset, classes=("a", "b", "c"), class_codes=class_codes, positive=None)


def learn(dataset, **settings):
    return learn_rule_list(dataset, np.ones(len(dataset)), FitSettings(**settings)).rule_list


def get_terms(rule_list):
    return {rule.term for rule in rule_list.rules}


@pytest.mark.parametrize("flip_rate", [0, 0.02, 0.1])
def test_planted_terms_over_every_attribute_kind_are_recovered(flip_rate):
    rule_list = learn(make_planted_dataset(4000, flip_rate))
    assert (get_terms(rule_list), rule_list.default_label) == (set(PLANTED_TERMS), "no")


@pytest.mark.parametrize("seed", range(4))
def test_order_resolves_overlapping_classes(seed):
    rule_list = learn(make_three_class_dataset(3000), seed=seed)
    assert list(rule_list.rules) == list(zip(PLANTED_TERMS, "ab", strict=True))
    assert rule_list.default_label == "c"


def test_sample_is_extended_by_the_rows_of_a_rare_rule(set_tuning):
    set_tuning(fit_max_sample_rows=3000, fit_exact_max_cells=0)
    rare_term = (0b0001, 0b00001, *SCHEMA.top[2:4], 1, 1, 1, *SCHEMA.top[7:])
    dataset = make_planted_dataset(60_000, 0, terms=(*PLANTED_TERMS, rare_term))
    assert (learn(dataset).predict_codes(dataset.codes) == dataset.class_codes).all()


def test_result_does_not_depend_on_row_order():
    dataset = make_planted_dataset(400, 0.25)
    assert learn(dataset).rules == learn(dataset.select_rows(slice(None, None, -1))).rules


def test_low_complexity_factor_gives_exact_rules():
    dataset = make_planted_dataset(200, 0.03)
    predictions = learn(dataset, complexity_factor=0.02).predict_codes(dataset.codes)
    assert (predictions == dataset.class_codes).all()


@pytest.mark.parametrize(("max_rules", "max_conditions"), [(1, 2), (2, 1), (3, 0)])
def test_caps_hold(max_rules, max_conditions):
    rules = learn(make_three_class_dataset(500), max_rules=max_rules, max_conditions=max_conditions)
    sizes = [count_conditions(SCHEMA, term) for term in get_terms(rules)]
    assert sizes == [max_conditions] * max_rules * (max_conditions > 0)


def test_one_class_rules_are_in_the_language_and_respect_the_bias():
    rng, non_empty_count = random.Random(0), 0
    for _ in range(60):
        case = make_random_case(rng, terms=1)
        case.rows, case.labels = case.rows * 6, case.labels * 6
        terms = case.decode_hypothesis(fit_positive_class(case.to_problem()).terms)
        assert terms <= set(case.all_terms), case
        assert len(case.find_misclassified_rows(terms)) <= sum(case.labels), case
        non_empty_count += bool(terms)
    assert non_empty_count > 20


def test_exact_search_merges_fragments():
    dataset = make_planted_dataset(2000, 0)
    fragments = [(0b0010, mask, *SCHEMA.top[2:]) for mask in (0b00010, 0b01100)]
    rules = tuple(LabelledRule(term, "yes") for term in (*fragments, PLANTED_TERMS[1]))
    cover = find_smaller_cover(RuleList(SCHEMA, "y", dataset.classes, rules, "no"), dataset, None)
    assert get_terms(cover) == set(PLANTED_TERMS)
    assert find_smaller_cover(cover, dataset, None) is None


def test_a_rule_exists_before_the_kernel_first_runs(monkeypatch):
    def raise_timeout(*_):
        raise OutOfTime

    monkeypatch.setattr(optimise_rule, "select_tier", lambda _: raise_timeout)
    term = (0b0010, *SCHEMA.top[1:])
    dataset = make_planted_dataset(1000, 0.1, terms=[term])
    rule_list, finished = learn_rule_list(dataset, np.ones(1000), FitSettings())
    assert (get_terms(rule_list), finished) == ({term}, False)


def test_expired_deadline_gives_the_majority_class():
    with limit_time(0):
        result = learn_rule_list(make_planted_dataset(500, 0), np.ones(500), FitSettings())
    assert (result.rule_list.rules, result.rule_list.default_label) == ((), "no")
    assert not result.finished


def test_unordered_rules_imply_the_prediction_and_cover_the_training_rows():
    dataset, new_codes = make_three_class_dataset(300), make_planted_dataset(5000, 0, 1).codes
    rules = tuple(map(LabelledRule, PLANTED_TERMS, "ab", strict=True))
    rule_list = RuleList(SCHEMA, "y", dataset.classes, rules, "c")
    unordered_rules = list_unordered_rules(rule_list, dataset.codes)
    for class_index, label in enumerate(dataset.classes):
        terms = [rule.term for rule in unordered_rules if rule.label == label]
        is_accepted = evaluate_terms(SCHEMA, terms, dataset.codes)
        assert (is_accepted == (dataset.class_codes == class_index)).all()
        accepted_codes = new_codes[evaluate_terms(SCHEMA, terms, new_codes)]
        assert set(rule_list.predict_codes(accepted_codes)) == {class_index}


def test_jitter_moves_only_ordered_values_and_keeps_the_class_totals():
    dataset = make_planted_dataset(100, 0)
    binning = BinEncoder(SCHEMA, dataset.codes, np.ones(100))
    bins, class_weights = binning.encode_rows(dataset.codes), np.eye(2)[:, dataset.class_codes]
    copies, weights = jitter_rows(binning.space, bins, class_weights, np.random.default_rng(0))
    shifts = copies.reshape(-1, *bins.shape).astype(int) - bins
    assert not shifts[0].any() and not np.delete(shifts, [1, 2], axis=2).any()
    assert 0.5 < abs(shifts[:, :, 2]).mean() < 2 and abs(shifts[:, :, 2].mean()) < 0.2
    assert weights.sum(axis=1) == pytest.approx(class_weights.sum(axis=1), rel=1e-3)


def test_smoothing_leaves_a_numeric_concept_exact():
    for seed in range(3):
        dataset = make_planted_dataset(300, 0, seed)
        assert (learn(dataset).predict_codes(dataset.codes) == dataset.class_codes).all()


def test_folds_are_stratified():
    dataset = make_three_class_dataset(103)
    folds = assign_folds(dataset, 5, seed=0)
    for rows in (slice(None), *(dataset.class_codes == index for index in range(3))):
        assert np.ptp(np.bincount(folds[rows], minlength=5)) <= 1
    assert (folds != assign_folds(dataset, 5, seed=1)).any()


@pytest.mark.parametrize("name", ["mushroom", "tic-tac-toe", "monks-1"])
def test_exact_concepts_stay_exact(shared, name):
    assert satvs.fit(shared / "uci" / f"{name}.csv").cross_validation.accuracy == 1
