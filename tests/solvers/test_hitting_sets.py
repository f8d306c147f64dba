"""The hypergraph kernels, beyond the sizes that tests/brute.py reaches."""

import math
import random
from itertools import combinations, product

import numpy as np
import pytest

from satvs.bitset import pack_bits, unpack_bits
from satvs.solvers.counting import components
from satvs.solvers.counting.circuit_segment import CircuitSegment
from satvs.solvers.counting.modular import get_moduli
from satvs.solvers.hitting_sets.chains import ChainedHypergraph
from satvs.solvers.hitting_sets.counter import HittingSetCounter
from satvs.solvers.hitting_sets.enumeration import enumerate_solutions
from satvs.solvers.hitting_sets.hypergraph import find_minimal_edges, is_hitting_set
from satvs.solvers.hitting_sets.mmcs import enumerate_minimal_hitting_sets
from satvs.solvers.hitting_sets.sampling import sample_solutions
from satvs.solvers.sat import Solver
from satvs.tuning import TUNING

# Vertices at word boundaries, which expose sign and shift errors.
BOUNDARY_VERTICES = [63, 64, 0, 127, 128, 62, 1, 191, 65, 31, 32, 126, 130]


def pack_sets(sets, vertex_count=192):
    flags = np.zeros((len(sets), vertex_count), bool)
    for row, vertices in zip(flags, sets, strict=True):
        row[list(vertices)] = True
    return pack_bits(flags)


def unpack_sets(batches):
    flags = (row for batch in batches for row in unpack_bits(batch, 64 * batch.shape[1]))
    return [frozenset(np.flatnonzero(row).tolist()) for row in flags]


def make_random_edges(rng, vertices, max_edges=100):
    min_size = rng.randint(1, len(vertices) // 2)
    sizes = (rng.randint(min_size, min_size + 1) for _ in range(rng.choice([3, 10, max_edges])))
    return [frozenset(rng.sample(vertices, size)) for size in sizes]


def make_unchained_graph(edges, vertices):
    """Return the hypergraph of `edges` in which every chain has one vertex."""
    rows, ones = pack_sets(edges, vertices), np.ones(vertices, np.intp)
    return ChainedHypergraph(rows[find_minimal_edges(rows)], np.arange(vertices), ones, 2 * ones)


def count_solutions(graph):
    (count,) = HittingSetCounter(graph).count_solutions(np.zeros((1, graph.vertex_count), np.intp))
    return count * math.prod(np.delete(graph.max_level, graph.chain_index).tolist())


def make_random_chained_graph(rng):
    """Return a hypergraph with some long chains, and its solutions by brute force."""
    max_levels = [rng.choice([1, 2, 2, 2, 3, 5]) for _ in range(rng.randint(4, 10))]
    max_levels += [2, 2, rng.choice([3, 70])]
    while math.prod(max_levels) > 4000:
        max_levels.pop(0)
    rng.shuffle(max_levels)
    nontrivial_chains = [index for index, size in enumerate(max_levels) if size > 1]
    rows = [
        {
            index: rng.randrange(1, max_levels[index])
            for index in rng.sample(nontrivial_chains, rng.randint(2, 3))
        }
        for _ in range(rng.choice([1, 6, 20]))
    ]
    vertices = sorted({pair for row in rows for pair in row.items()})
    edges = pack_bits(np.array([[r <= row.get(index, 0) for index, r in vertices] for row in rows]))
    graph = ChainedHypergraph(
        edges[find_minimal_edges(edges)], *np.array(vertices).T.copy(), np.array(max_levels)
    )
    combinations_of_levels = product(*(range(1, size + 1) for size in max_levels))
    expected_levels = [
        p
        for p in combinations_of_levels
        if all(any(p[index] <= r for index, r in row.items()) for row in rows)
    ]
    return graph, np.array(expected_levels)


def test_minimal_edges(jit_mode):
    for seed in range(40):
        rng = random.Random(seed)
        edges = make_random_edges(rng, BOUNDARY_VERTICES, max_edges=150)
        ranks = np.array([[rng.randrange(3)] * (seed % 2) for _ in edges], np.int32)
        pairs = [(edge, sum(rank)) for edge, rank in zip(edges, ranks.tolist(), strict=True)]
        expected = [
            index
            for index, (edge, rank) in enumerate(pairs)
            if pairs.index((edge, rank)) == index
            and not any(e <= edge and h <= rank and (e, h) != (edge, rank) for e, h in pairs)
        ]
        assert sorted(find_minimal_edges(pack_sets(edges), ranks)) == expected


@pytest.mark.parametrize("min_sorted_edges", [1, math.inf])
def test_minimal_hitting_sets(jit_mode, set_tuning, min_sorted_edges):
    set_tuning(mmcs_min_sorted_edges=min_sorted_edges)
    vertices = BOUNDARY_VERTICES[:9]
    subsets = [frozenset(s) for size in range(10) for s in combinations(vertices, size)]
    for seed in range(40):
        edges = make_random_edges(random.Random(seed), vertices)
        hitting = {s for s in subsets if all(s & edge for edge in edges)}
        minimal = {s for s in hitting if not any(s - {v} in hitting for v in s)}
        assert is_hitting_set(pack_sets(subsets), pack_sets(edges)).tolist() == [
            s in hitting for s in subsets
        ]
        for options, expected in [
            ({}, minimal),
            ({"max_groups": 3}, {s for s in minimal if len(s) <= 3}),
            (
                {"max_groups": 1, "groups": np.arange(192) // 64 - 1},
                {s for s in minimal if len({v // 64 for v in s} - {0}) <= 1},
            ),
        ]:
            actual = unpack_sets(enumerate_minimal_hitting_sets(pack_sets(edges), **options))
            assert len(actual) == len(expected)
            assert set(actual) == expected


@pytest.mark.parametrize("min_sorted_edges", [1, math.inf])
def test_minimal_hitting_sets_of_chains(jit_mode, set_tuning, min_sorted_edges):
    set_tuning(mmcs_min_sorted_edges=min_sorted_edges)
    for seed in range(20):
        graph, solution_levels = make_random_chained_graph(random.Random(seed))
        solutions = set(map(tuple, solution_levels.tolist()))
        expected = {
            levels
            for levels in solutions
            if not any(
                (*levels[:chain], level + 1, *levels[chain + 1 :]) in solutions
                for chain, level in enumerate(levels)
            )
        }
        batches = enumerate_minimal_hitting_sets(graph.edges, has_successor=graph.has_successor)
        actual = []
        for vertices in map(list, unpack_sets(batches)):
            levels = graph.max_level.copy()
            levels[graph.chain_index[vertices]] = graph.rank[vertices]
            actual.append(tuple(levels.tolist()))
        assert sorted(actual) == sorted(expected)


def test_minimal_hitting_sets_with_no_edges_or_an_empty_edge():
    assert unpack_sets(enumerate_minimal_hitting_sets(pack_sets([]))) == [frozenset()]
    assert unpack_sets(enumerate_minimal_hitting_sets(pack_sets([{1}, set()]))) == []


def test_mmcs_yields_its_first_batch_lazily(jit_mode):
    edges = [{2 * n, 2 * n + 1} for n in range(90)]
    first = unpack_sets([next(enumerate_minimal_hitting_sets(pack_sets(edges)))])
    assert first
    assert all(len(actual & edge) == 1 for actual in first for edge in edges)


@pytest.mark.parametrize("segment_bytes", [TUNING.circuit_segment_bytes, 1])
def test_counts_across_words_and_segments(jit_mode, set_tuning, segment_bytes):
    set_tuning(circuit_segment_bytes=segment_bytes)
    subsets = np.arange(1 << 10)
    for seed in range(20):
        edges = make_random_edges(random.Random(seed), BOUNDARY_VERTICES[:10], max_edges=40)
        masks = np.array([sum(1 << BOUNDARY_VERTICES.index(v) for v in edge) for edge in edges])
        assert (
            count_solutions(make_unchained_graph(edges, 192))
            == int((subsets[:, None] & masks).all(1).sum()) << 182
        )


def test_counts_are_exact_when_all_hashes_collide(monkeypatch, set_tuning):
    set_tuning(jit_threshold_seconds=math.inf)
    monkeypatch.setattr(components, "HASH_MULTIPLIER", np.uint64(0))
    for seed in range(15):
        graph, expected_levels = make_random_chained_graph(random.Random(seed))
        assert count_solutions(graph) == len(expected_levels)


def test_counts_in_closed_form():
    size = 600
    path = [{n, n + 1} for n in range(size - 1)]
    fibonacci = [1, 2]
    while len(fibonacci) <= size:
        fibonacci.append(sum(fibonacci[-2:]))
    assert count_solutions(make_unchained_graph(path, size)) == fibonacci[size]
    assert (
        count_solutions(make_unchained_graph([range(n, n + 10) for n in range(0, 3340, 10)], 3340))
        == 1023**334
    )
    assert count_solutions(make_unchained_graph(list(combinations(range(70), 2)), 70)) == 71


def test_solutions_and_counts_with_chains(jit_mode):
    for seed in range(25):
        graph, expected_levels = make_random_chained_graph(random.Random(seed))
        actual = np.vstack(list(enumerate_solutions(graph, Solver(graph.build_cnf()))))
        assert sorted(actual.tolist()) == sorted(graph.encode_levels(expected_levels).tolist())
        assert count_solutions(graph) == len(expected_levels)


def test_solutions_over_many_words(jit_mode):
    """The vertex covers of a complete graph omit at most one vertex."""
    graph = make_unchained_graph(list(combinations(range(66), 2)), 66)
    covers = unpack_sets(enumerate_solutions(graph, Solver(graph.build_cnf())))
    complements = sorted(sorted(set(range(66)) - cover) for cover in covers)
    assert complements == [[], *([vertex] for vertex in range(66))]


def test_solutions_with_a_bit_field_across_two_words(jit_mode):
    """Of 25 chains with 3-bit fields, at most one may be above level 1."""
    size = 25
    edges = pack_sets(list(combinations(range(size), 2)), size)
    graph = ChainedHypergraph(edges, np.arange(size), np.ones(size, np.intp), np.full(size, 5))
    level_one = np.ones((1, size), np.intp)
    expected_levels = np.vstack(
        [level_one, *(level_one + offset * np.eye(size, dtype=int) for offset in range(1, 5))]
    )
    actual = np.vstack(list(enumerate_solutions(graph, Solver(graph.build_cnf()))))
    assert sorted(actual.tolist()) == sorted(graph.encode_levels(expected_levels).tolist())


def test_solutions_of_many_edges(jit_mode):
    subsets = np.arange(1 << 15, dtype=np.uint64)
    rng = random.Random(0)
    graph = make_unchained_graph([rng.sample(range(15), 5) for _ in range(300)], 15)
    actual = np.vstack(list(enumerate_solutions(graph, Solver(graph.build_cnf()))))
    assert np.array_equal(np.sort(actual[:, 0]), subsets[(subsets & graph.edges).all(axis=0)])


@pytest.mark.parametrize("segment_bytes", [TUNING.circuit_segment_bytes, 1500])
def test_samples_are_uniform_with_one_or_many_segments(set_tuning, segment_bytes):
    set_tuning(circuit_segment_bytes=segment_bytes)
    set_tuning(max_expected_misses=0.3)
    for seed in range(12):
        graph, expected_levels = make_random_chained_graph(random.Random(seed))
        samples = sample_solutions(graph, 30 * len(expected_levels), random.Random(seed))
        distinct, frequencies = np.unique(samples[:, 0], return_counts=True)
        assert distinct.tolist() == sorted(graph.encode_levels(expected_levels)[:, 0].tolist())
        assert ((frequencies - 30) ** 2 / 30).sum() < len(frequencies) + 5 * math.sqrt(
            2 * len(frequencies)
        ) + 5


def test_barrett_reduction_on_extreme_residues(jit_mode):
    """The quotient estimate is most often 2 too low for primes far below 2³¹."""
    primes = get_moduli(1 << 60000).primes[[0, 1, -1]].tolist()
    columns = [
        (p, *operands)
        for p in primes
        for operands in product([0, 1, p // 2, p - 2, p - 1], repeat=4)
    ]
    rng = random.Random(0)
    columns += [(p, *rng.sample(range(p), 4)) for p in primes for _ in range(1000)]
    column_primes, *inputs = np.array(columns).T.copy()
    segment = CircuitSegment(np.array([[2, 3, 4, 5, 0]], np.int32), 6, np.array([6]), is_last=True)
    expected = [(base + (1 - c) * (plus - minus)) % p for p, c, base, plus, minus in columns]
    assert segment.evaluate_outputs(np.array(inputs), column_primes).tolist() == [expected]
