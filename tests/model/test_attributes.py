"""The attribute kinds against the brute-force value sets of `tests.brute`."""

import random
from decimal import Decimal
from functools import reduce
from operator import and_, or_

import numpy as np
import pytest

from satvs.model.attributes import (
    Bound,
    IntegerRange,
    Nominal,
    Numeric,
    RealLine,
    Taxonomy,
    ValueRange,
    make_proposition,
)
from tests.brute import make_random_case


@pytest.fixture(scope="module")
def attributes():
    """Pairs of a random attribute and its value sets, enumerated by brute force."""
    rng, pairs = random.Random(0), []
    for _ in range(150):
        case = make_random_case(rng)
        for attribute, column in zip(case.to_problem().schema, case.columns, strict=True):
            value_sets = {
                sum(1 << column.domain.index(value) for value in values)
                for values in column.list_value_sets(case.language)
            }
            pairs.append((attribute, value_sets))
    return pairs


def intersect_supersets(masks, mask, full_mask):
    return reduce(and_, (other for other in masks if other & mask == mask), full_mask)


def test_lgg_is_the_least_value_set_that_contains_the_mask(attributes):
    for attribute, value_sets in attributes:
        assert sorted(attribute.iter_value_sets()) == sorted(value_sets)
        intersections = {attribute.full_mask}
        for masks in attribute.list_factors():
            intersections = {a & b for a in intersections for b in masks}
        assert intersections - {0} == set(value_sets)
        assert attribute.count_value_sets() == len(value_sets)
        for mask in range(1, attribute.full_mask + 1):
            expected = intersect_supersets(value_sets, mask, attribute.full_mask)
            assert attribute.compute_lgg(mask) == expected


def test_widen_returns_the_greatest_disjoint_superset(attributes):
    for attribute, value_sets in attributes:
        for value_set in value_sets:
            for excluded in range(attribute.full_mask + 1):
                supersets = [
                    s for s in value_sets if s & value_set == value_set and not s & excluded
                ]
                if supersets:
                    assert attribute.widen(value_set, excluded) == reduce(or_, supersets)


def test_candidates_and_atoms_generate_every_value_set(attributes):
    for attribute, value_sets in attributes:
        full_mask = attribute.full_mask
        counts = np.array([not attribute.unseen_mask >> c & 1 for c in range(attribute.size)], int)
        if attribute.allows_subsets:
            counts[:] = 1
        observed_mask = sum(int(count) << code for code, count in enumerate(counts))
        candidates = list(attribute.iter_candidate_masks(counts, 100))
        atoms = [atom for atom, _ in attribute.iter_atoms(observed_mask, observed_mask)]
        for masks in (candidates, atoms):
            assert set(masks) - {0} <= value_sets
            assert all(intersect_supersets(masks, s, full_mask) == s for s in value_sets)


def test_low_loss_masks_generate_every_lgg_within_the_loss(attributes):
    rng = np.random.default_rng(0)
    for attribute, value_sets in attributes:
        counts = rng.integers(0, 4, attribute.size)
        if attribute.is_open:
            counts[-1] = 0
        masks, is_complete = attribute.find_low_loss_masks(counts, None, 2, 100)
        assert is_complete
        observed_mask = sum(1 << code for code in np.flatnonzero(counts).tolist())
        for mask in range(1, attribute.full_mask + 1):
            loss = sum(count for code, count in enumerate(counts) if not mask >> code & 1)
            if loss <= 2 and mask & observed_mask == mask:
                expected = intersect_supersets(value_sets, mask, attribute.full_mask)
                assert intersect_supersets(masks, mask, attribute.full_mask) == expected


def test_low_loss_masks_report_subsampling():
    attribute = Nominal("x", tuple("abcdef"))
    masks, is_complete = attribute.find_low_loss_masks(np.ones(6, int), None, 5, max_count=2)
    assert (len(masks), is_complete) == (2, False)


def test_evaluate_intervals_distinguishes_intersection_from_containment():
    attribute = Numeric("x", ("1", "2", "3", "4"))
    low_codes, high_codes = np.array([0, 0, 1, 3]), np.array([0, 1, 2, 3])
    may_pass, must_pass = attribute.evaluate_intervals(0b0110, low_codes, high_codes)
    assert may_pass.tolist() == [False, True, True, False]
    assert must_pass.tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("attribute", "mask", "negated", "parts"),
    [
        (Nominal("x", ("a", "b"), is_open=True), 0b101, True, ("b",)),
        (Nominal("x", ("a", "b"), has_missing=True), 0b101, False, ("a", None)),
        (make_proposition("p"), 0b01, True, ("true",)),
        (IntegerRange("x", ("1", "2", "3")), 0b010, False, ("2",)),
        (IntegerRange("x", ("1", "2"), has_missing=True), 0b011, True, (None,)),
        (
            Numeric("x", ("1", "2", "4")),
            0b010,
            False,
            (ValueRange(Bound("1.5", strict=True), Bound("3")),),
        ),
        (
            RealLine.from_points("x", [Decimal(5)], has_missing=False),
            0b001,
            False,
            (ValueRange(None, Bound("5", strict=True)),),
        ),
        (Taxonomy("x", tuple("abcd"), nodes=(("ab", 0b0011),)), 0b1011, False, ("ab", "d")),
    ],
)
def test_describe_mask(attribute, mask, negated, parts):
    assert attribute.describe_mask(mask) == (negated, parts)


def test_unseen_name_differs_from_every_value_in_any_case():
    attribute = Nominal("x", ("Other", "other2"), has_missing=True, is_open=True)
    assert list(map(attribute.get_value, range(4))) == ["Other", "other2", None, "other3"]


def test_count_inclusions_matches_brute_force(attributes):
    for attribute, value_sets in attributes:
        expected = sum(inner & outer == inner for inner in value_sets for outer in value_sets)
        assert attribute.count_inclusions() == expected
