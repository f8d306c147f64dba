import random

from satvs.bitset import iter_set_bits, make_mask
from satvs.solvers.small_cover import solve_small_cover


def test_minimum_cost_against_brute_force():
    rng = random.Random(1)
    for _ in range(200):
        costs = sorted(rng.randint(1, 6) for _ in range(8))
        rows = [make_mask(rng.choices(range(8), k=3)) for _ in range(rng.randint(0, 12))]
        covers = [subset for subset in range(1 << 8) if all(row & subset for row in rows)]
        expected = min(sum(costs[column] for column in iter_set_bits(cover)) for cover in covers)
        columns = solve_small_cover(rows, costs, max_steps=10_000)
        assert make_mask(columns) in covers
        assert sum(costs[column] for column in columns) == expected


def test_step_limit_returns_no_unproved_cover():
    # The first dive selects both cheap columns; the optimum is the last column alone.
    rows, costs = [0b101, 0b110], [2, 2, 3]
    results = [solve_small_cover(rows, costs, max_steps) for max_steps in range(12)]
    assert (results[0], results[-1]) == (None, [2])
    assert all(result in (None, [2]) for result in results)
