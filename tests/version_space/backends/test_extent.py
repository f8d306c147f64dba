"""The extent backend against brute force, the CNF backend and independently computed counts."""

import random
from collections import Counter
from dataclasses import replace
from itertools import chain, islice, product

import joblib
import numpy as np
import pytest

import satvs
from satvs import limits
from satvs.deadline import OutOfTime
from satvs.errors import LimitError
from satvs.rule_learning.term_extents import TermExtents
from satvs.solvers.extents.union_search import UnionSearch
from satvs.version_space.backends.cnf import CnfBackend
from satvs.version_space.backends.extent import ExtentBackend
from tests.brute import UNSEEN, make_extent_case, make_random_case
from tests.random_tables import make_noisy_table
from tests.version_space.backends.checks import (
    check_backend,
    check_uniform_sampling,
    collect_hypotheses,
)

# Every batch, task and cache is so small that the random cases cross its boundary.
SMALL_BUFFERS = {
    "extent_batch_rows": 7,
    "extent_task_branches": 1,
    "extent_task_bytes": 200,
    "extent_cache_bytes": 500,
    "extent_min_split_values": 1,
    "extent_max_queries": 3,
    "extent_max_draws": 9,
    "boundary_signature_words": 1,
    "interpreted_slice_steps": 50,
    "compiled_slice_steps": 50,
}


@pytest.mark.parametrize("seed", range(3))
def test_all_queries_equal_brute_force(seed, jit_mode, set_tuning):
    if seed == 0:
        set_tuning(**SMALL_BUFFERS)
    set_tuning(boundary_members_per_term=[0, 10**9, 0][seed])
    if seed < 2:  # Vote by counting, and not from the listed members.
        set_tuning(member_index_max_members=1)
    rng = random.Random(seed)
    for _ in range(30):
        case = make_extent_case(rng, 1500 if seed else 200)
        backend = ExtentBackend(case.to_problem())
        check_backend(backend, case, rng.choices(case.instances, k=4))
        assert backend.get_count_lower_bound() == len(case.members)
        assert backend.count_usage() == [
            sum(any(term[index] != set(column.domain) for term in each) for each in case.members)
            for index, column in enumerate(case.columns)
        ]


def test_split_intervals_equal_brute_force(jit_mode, set_tuning):
    set_tuning(extent_min_split_values=1, member_index_max_members=1)
    rng = random.Random(0)
    for _ in range(40):
        terms, noise = rng.choice([1, 2, 2]), rng.choice([0, 1, 3])
        case = make_random_case(rng, terms, noise, kinds=("order", "numeric"), max_hypotheses=3000)
        check_backend(ExtentBackend(case.to_problem()), case, rng.choices(case.instances, k=4))


@pytest.mark.parametrize("seed", range(2))
def test_two_term_boundaries_from_local_optima_equal_brute_force(seed, jit_mode, set_tuning):
    set_tuning(boundary_max_listed_pairs=0, **(SMALL_BUFFERS if seed else {}))
    rng = random.Random(seed)
    for _ in range(40):
        case = make_extent_case(rng, 300 if seed else 1500, term_counts=[2])
        check_backend(ExtentBackend(case.to_problem()), case, case.instances[:1])


def test_three_term_boundaries_from_local_optima(jit_mode, set_tuning):
    """The listed members are the reference, and brute force where the hypotheses are few."""
    rng, closure_counts, brute_force_count = random.Random(0), Counter(), 0
    while min(closure_counts["specific"], closure_counts["general"], brute_force_count) < 4:
        case = make_random_case(rng, 3, 0, max_hypotheses=400_000)
        instances = [each for each in case.instances if UNSEEN not in each]
        rows = rng.sample(instances, min(len(instances), rng.randint(8, 14)))
        case = replace(case, rows=rows, labels=[rng.random() < 0.6 for _ in rows])
        backend = ExtentBackend(case.to_problem())
        if not 0 < backend.count_members() < 300:
            continue
        for name in ("specific", "general"):
            enumerate_boundary = getattr(backend, f"enumerate_{name}")
            set_tuning(boundary_max_listed_pairs=300)
            expected = collect_hypotheses(case, enumerate_boundary())
            set_tuning(boundary_max_listed_pairs=0, extent_batch_rows=7)
            assert collect_hypotheses(case, enumerate_boundary()) == expected
            concept_count = len(set(map(case.compute_extension, expected)))
            if concept_count < len(expected) and min(map(len, expected)) == 3:
                closure_counts[name] += 1
                if len(case.all_terms) <= 60 and brute_force_count < 4:
                    check_backend(backend, case, case.instances[:1])
                    brute_force_count += 1


@pytest.mark.parametrize("sample_size", [9000, 1])
def test_samples_are_uniform(sample_size):
    """Large samples are drawn from the listed members, and single ones by rejection."""
    rng = random.Random(3)
    cases = iter(lambda: make_random_case(rng, terms=2, noise=0), None)
    case = next(case for case in cases if 60 <= len(case.members) <= 80)
    backend = ExtentBackend(case.to_problem())
    if sample_size > 1:
        check_uniform_sampling(backend, case, sample_size, rng)
        return

    class RepeatedSampler:
        def sample_members(self, size, rng):
            batches = (backend.sample_members(10, rng) for _ in range(size // 10))
            return chain.from_iterable(batches)

    check_uniform_sampling(RepeatedSampler(), case, 4000, rng)


@pytest.mark.parametrize(("terms", "noise"), [(2, 12), (3, 6), (4, 5)])
@pytest.mark.parametrize("members_per_term", [0, 10**9])
def test_agrees_with_cnf_backend(terms, noise, members_per_term, set_tuning):
    set_tuning(member_index_max_members=1, boundary_members_per_term=members_per_term)
    table = make_noisy_table(50, 4)
    problem = satvs.learn(table, terms=terms, noise=noise, max_attributes=2).problem
    backend, reference = ExtentBackend(problem), CnfBackend(problem)
    assert backend.count_members() == reference.count_members() > 1
    codes = problem.dataset.codes
    assert backend.count_votes(codes) == reference.count_votes(codes)
    for method in ("enumerate_specific", "enumerate_general"):
        expected = set(chain.from_iterable(getattr(reference, method)()))
        assert set(chain.from_iterable(getattr(backend, method)())) == expected


def test_exact_pairs_retain_only_the_conditions_of_members():
    """The exclusive or of `a` and `b` has one member, which does not test `c`."""
    rows = [{"a": a, "b": b, "c": c, "y": a != b} for a, b, c in product("uv", "uv", "uvw")]
    problem = satvs.learn(rows, terms=2).problem
    table = TermExtents(problem, max_errors=0)
    assert sorted(table.attribute_indices[~table.is_trivial]) == [0, 0, 1, 1]
    assert ExtentBackend(problem).count_members() == 1


def test_counts_above_64_bits_are_exact():
    """Each of the two terms of an exclusive or may test any of 40 constant columns."""
    constants = {f"c{index}": "k" for index in range(40)}
    table = [constants | {"a": a, "b": b, "y": a != b} for a in "pq" for b in "pq"]
    problem = satvs.learn(table, terms=2).problem
    backend = ExtentBackend(problem)
    assert backend.count_members() == 4**40
    assert backend.count_votes(problem.dataset.codes) == [0, 4**40, 4**40, 0]
    assert backend.count_usage() == [3 * 4**39] * 40 + [4**40] * 2
    assert len(set(backend.sample_members(5, random.Random(0)))) == 5


@pytest.mark.parametrize("members_per_term", [0, 10**9])
def test_boundaries_of_more_than_64_bits_of_instances(members_per_term, set_tuning):
    """Each of 70 conditions fits. S has the single ones, and G their pairs, in several blocks."""
    set_tuning(boundary_members_per_term=members_per_term)
    columns = [f"c{index}" for index in range(70)]
    table = [dict.fromkeys(columns, value) | {"y": value == "p"} for value in "pq"]
    backend = ExtentBackend(satvs.learn(table, max_attributes=1, terms=2).problem)
    assert sum(map(len, backend.enumerate_specific())) == 70
    assert sum(map(len, backend.enumerate_general())) == 70 * 69 // 2


def test_summary_gives_members_in_place_of_refused_boundaries(monkeypatch, caplog):
    table, options = make_noisy_table(200, 5), {"terms": 3, "max_attributes": 2, "noise": 30}
    assert not satvs.learn(table, **options).summary(3).is_partial
    monkeypatch.setattr(limits, "BOUNDARY_TERMS", replace(limits.BOUNDARY_TERMS, maximum=1))
    space = satvs.learn(table, **options)
    summary = space.summary(3)
    assert summary.is_partial and summary.usage and summary.count == space.count()
    assert len(summary.members) == 3 and all(member in space for member in summary.members)
    assert "members times terms, for S and G" in caplog.text


def test_cnf_backend_keeps_a_member_as_witness():
    rng = random.Random(0)
    for _ in range(60):
        case = make_extent_case(rng, 300)
        backend = CnfBackend(case.to_problem())
        assert backend.get_witness() is None
        if backend.is_consistent():
            assert case.decode_hypothesis(backend.get_witness()) in case.members


def collect_answers(space):
    return space.count(), list(islice(space, 2000)), list(space.sample(20, seed=1))


def test_answers_do_not_depend_on_jobs(set_tuning):
    set_tuning(extent_task_branches=1, extent_task_bytes=2000, extent_max_tasks=12)
    table, options = make_noisy_table(200, 5), {"terms": 3, "max_attributes": 2, "noise": 36}
    expected = collect_answers(satvs.learn(table, **options))
    assert expected[0] > 100
    assert collect_answers(satvs.learn(table, **options, jobs=3)) == expected


def test_tasks_run_on_a_dask_cluster(set_tuning):
    distributed = pytest.importorskip("distributed")
    set_tuning(extent_task_branches=1, extent_max_tasks=4)
    table, options = make_noisy_table(200, 5), {"terms": 3, "max_attributes": 2, "noise": 36}
    expected = collect_answers(satvs.learn(table, **options))
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config(backend="dask"):
        assert collect_answers(satvs.learn(table, **options, jobs=2)) == expected
        task_counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(task_counts.values()) >= 4


def test_interrupted_count_has_a_lower_bound_and_resumes(monkeypatch, set_tuning):
    set_tuning(extent_batch_rows=8)
    problem = satvs.learn(make_noisy_table(200, 5), terms=3, max_attributes=2, noise=30).problem
    expected, backend = ExtentBackend(problem).count_members(), ExtentBackend(problem)
    iter_blocks = UnionSearch.iter_blocks

    def iter_until_timeout(search):
        for index, blocks in enumerate(iter_blocks(search)):
            if index == 3:
                raise OutOfTime
            yield blocks

    with monkeypatch.context() as patch, pytest.raises(OutOfTime):
        patch.setattr(UnionSearch, "iter_blocks", iter_until_timeout)
        backend.count_members()
    assert 0 < backend.get_count_lower_bound() < expected == backend.count_members()


def test_refusal_names_the_options_and_sat_still_decides():
    rng = np.random.default_rng(0)
    table = [dict(zip("abcd", row, strict=True), y=row[0] > 0.5) for row in rng.random((500, 4))]
    space = satvs.learn(table, terms=2)
    with pytest.raises(LimitError, match="bins or max_attributes"):
        space.count()
    assert space.is_consistent()
    with pytest.raises(LimitError, match="bins or max_attributes"):
        satvs.learn(table, terms=2, noise=100).is_consistent()


def test_bdd_answers_past_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "EXTENT_EDGES", replace(limits.EXTENT_EDGES, maximum=1))
    problem = satvs.learn(example="enjoysport", terms=2).problem
    assert ExtentBackend(problem, lambda: CnfBackend(problem)).count_members() == 5867
    with pytest.raises(LimitError, match="edges"):
        ExtentBackend(problem).count_members()


@pytest.mark.parametrize(
    ("table", "positive", "terms", "max_attributes", "noise", "expected"),
    [
        ("house-votes-84", "republican", 2, 3, 20, 7_455),
        ("house-votes-84", "republican", 3, 3, 13, 2_407),
        ("kr-vs-kp", "won", 2, 3, 330, 1_214),
        ("mushroom", "poisonous", 3, 2, 900, 8_215_413),
        ("iris", "Iris-virginica", 2, None, 3, 311_038_663_880),
        ("iris", "Iris-setosa", 2, None, 0, 82_165_301_023_880),
    ],
)
def test_public_tables(shared, table, positive, terms, max_attributes, noise, expected):
    """The counts come from independent programs."""
    options = {"terms": terms, "max_attributes": max_attributes, "noise": noise}
    assert (
        satvs.learn(shared / f"uci/{table}.csv", positive=positive, **options).count() == expected
    )
