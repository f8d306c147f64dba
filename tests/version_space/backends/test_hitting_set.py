"""The hitting-set backend against brute force, interpreted and compiled."""

import math
import random
from collections import Counter
from dataclasses import replace
from itertools import product
from operator import contains

import numpy as np
import pytest

import satvs
from satvs.model.term import compute_lgg
from satvs.solvers.sat_names import SOLVERS
from satvs.version_space.backends.hitting_set import (
    count_all_negative_space,
    enumerate_maximal_terms,
    make_hitting_set_backend,
)
from tests.brute import UNSEEN, Case, Column, make_random_case, make_random_column
from tests.random_tables import load_hypergraph_dataset
from tests.version_space.backends.checks import (
    check_backend,
    collect_hypotheses,
)


def make_single_positive_case(rng, max_hypotheses=1500):
    """Return one positive row and negatives at Hamming distance >= 2, so no edge is a unit."""
    language = rng.choice(["conjunction", "sets"])
    while True:
        columns = [make_random_column(rng, f"x{index}") for index in range(rng.randint(2, 6))]
        if math.prod(len(column.list_value_sets(language)) for column in columns) <= max_hypotheses:
            break
    known_values = [[value for value in column.domain if value != UNSEEN] for column in columns]
    positive, *candidates = (
        tuple(map(rng.choice, known_values)) for _ in range(rng.randint(2, 12))
    )
    negatives = [
        row for row in candidates if sum(a != b for a, b in zip(row, positive, strict=True)) > 1
    ]
    return Case(columns, [positive, *negatives], [True] + [False] * len(negatives), language)


def iter_cases(count):
    for seed in range(count):
        rng = random.Random(seed)
        case = (
            make_single_positive_case(rng)
            if seed % 2
            else make_random_case(rng, 1, 0, bias=False, max_hypotheses=500)
        )
        if (backend := make_hitting_set_backend(case.to_problem())) is not None:
            yield case, backend


def test_all_queries_equal_brute_force(jit_mode):
    case_count = multilevel_count = 0
    for case, backend in iter_cases(300):
        check_backend(backend, case, case.instances)
        case_count += 1
        multilevel_count += len(backend.count_by_conditions() or ()) > 2
    assert case_count > 200 and multilevel_count > 20


@pytest.mark.parametrize("seed", range(5))
def test_levels_of_intervals_equal_enumeration_of_boxes(seed, set_tuning):
    rng = random.Random(seed)
    negatives = [[rng.randrange(5) for _ in "xyz"] for _ in range(12)]
    negatives = [[0, 0, 0], [4, 4, 4], [1, 1, 1], [3, 3, 3]] + [
        row for row in negatives if row.count(2) < 2
    ]
    rows = [dict(zip("xyz", row, strict=True), ok=False) for row in negatives]
    problem = satvs.learn([*rows, {"x": 2, "y": 2, "z": 2, "ok": True}]).problem
    intervals = [range(low, high + 1) for low in (0, 1, 2) for high in (2, 3, 4)]
    expected = Counter(
        sum(len(interval) < 5 for interval in box)
        for box in product(intervals, repeat=3)
        if not any(all(map(contains, box, row, strict=True)) for row in negatives)
    )
    assert make_hitting_set_backend(problem).count_by_conditions() == expected
    set_tuning(max_inclusion_exclusion_attributes=2)
    assert make_hitting_set_backend(problem).count_by_conditions() is None


def test_all_negative_space_count_equals_brute_force():
    supported_count = 0
    for seed in range(150):
        case = make_random_case(random.Random(seed), max_hypotheses=300)
        case = replace(case, labels=[False] * len(case.rows))
        if (count := count_all_negative_space(case.to_problem())) is not None:
            assert count == len(case.members)
            supported_count += 1
    assert supported_count > 15


def test_maximal_terms_respect_max_attributes(jit_mode):
    for index, (case, _) in enumerate(iter_cases(200)):
        case = replace(case, max_attributes=index % 4)
        dataset = case.to_dataset()
        lgg = compute_lgg(dataset.schema, dataset.codes[dataset.labels])
        negatives = dataset.codes[~dataset.labels]
        batches = enumerate_maximal_terms(dataset.schema, lgg, negatives, case.max_attributes)
        assert collect_hypotheses(case, batches) == case.general


@pytest.mark.parametrize(("bernoulli_bits", "max_expected_misses"), [(62, 1.5), (62, 0), (1, 0)])
def test_samples_are_uniform(set_tuning, bernoulli_bits, max_expected_misses):
    set_tuning(bernoulli_bits=bernoulli_bits, max_expected_misses=max_expected_misses)
    for seed in range(30):
        case = make_single_positive_case(random.Random(seed))
        if (backend := make_hitting_set_backend(case.to_problem())) is None:
            continue
        batch = backend.sample_members(100 * len(case.members), random.Random(seed))
        _, first_rows, frequencies = np.unique(
            batch.words, axis=0, return_index=True, return_counts=True
        )
        assert Counter(case.decode_hypothesis(batch[row]) for row in first_rows) == Counter(
            case.members
        )
        chi_square = ((frequencies - 100) ** 2 / 100).sum()
        assert chi_square < len(frequencies) + 5 * math.sqrt(2 * len(frequencies)) + 5


def test_seed_determines_the_sample():
    for _, backend in iter_cases(20):
        if backend.is_consistent():
            first, second = (backend.sample_members(30, random.Random(7)) for _ in range(2))
            assert list(first) == list(second)
            assert not backend.sample_members(0, random.Random(7))


def test_unsupported_problems_return_none():
    columns = [Column(name, "closed", ["a", "b"]) for name in "xy"]
    case = Case(columns, [("a", "a"), ("b", "b")], [True, False])
    assert make_hitting_set_backend(case.to_problem(max_attributes=2)) is not None
    for options in ({"terms": 2}, {"noise": 1}, {"max_attributes": 1}):
        assert make_hitting_set_backend(case.to_problem(**options)) is None
    assert make_hitting_set_backend(replace(case, labels=[False, False]).to_problem()) is None
    assert make_hitting_set_backend(replace(case, forbidden=[({"b"}, {"a"})]).to_problem()) is None
    non_chain_case = Case([Column("x", "order", ["a", "b", "c"], missing=True)], [("b",)], [True])
    assert make_hitting_set_backend(non_chain_case.to_problem()) is None


def test_member_order_is_independent_of_the_solver():
    rng = random.Random(1)
    columns = [Column(f"x{index}", "closed", ["a", "b"]) for index in range(13)]
    rows = [("a",) * 13] + [
        ("b", *rng.choices("aab", k=12))[:: rng.choice([1, -1])] for _ in "123456"
    ]
    case = Case(columns, rows, [True] + [False] * 6)
    backends = (make_hitting_set_backend(case.to_problem(solver=name)) for name in SOLVERS)
    orders = [np.vstack([batch.words for batch in each.enumerate_members()]) for each in backends]
    assert len(orders[0]) > 1000
    assert all(np.array_equal(order, orders[0]) for order in orders)


@pytest.mark.parametrize(
    ("table", "positive", "count", "general_count"),
    [
        ("zoo", "amphibian", 2_540, 24),
        ("soybean-small", "D4", 5_947_392, 6),
        ("audiology", "bells_palsy", 424_931_751_660_154_257_408, 744),
    ],
)
def test_public_tables(shared, table, positive, count, general_count):
    space = satvs.learn(
        shared / "uci" / f"{table}.csv", positive=positive, nominal=["legs"] * (table == "zoo")
    )
    assert (space.count(), len(space.general)) == (count, general_count)
    if count < 10**7:
        rows = np.sort(np.concatenate([batch.words[:, 0] for batch in space.blocks()]))
        assert len(rows) == count
        assert (rows[1:] != rows[:-1]).all()
    dataset = space.problem.dataset
    for member in space.sample(20, seed=0):
        assert (member.evaluate_rows(dataset.codes) == dataset.labels).all()


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("ac_130k", 1916),
        ("bms2_800", 4616),
        ("lose800", 79632),
        ("win100", 287),
        ("win1600", 71840),
    ],
)
def test_published_hypergraphs(shared, name, size):
    dataset = load_hypergraph_dataset(shared / "hypergraphs" / f"{name}.dat")
    assert len(satvs.learn(dataset).general) == size
