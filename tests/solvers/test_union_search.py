"""The union search against exhaustive enumeration, on more classes than a brute-force case has."""

from itertools import combinations_with_replacement, product

import numpy as np
import pytest

from satvs.solvers.extents.clustering import compute_cluster_order
from satvs.solvers.extents.rows import RowLayout, weigh_extents
from satvs.solvers.extents.union_search import UnionSearch


def make_instance(rng, class_count):
    """Return signed row weights, and extents that are noisy copies of a few prototypes."""
    row_count = int(rng.choice([12, 70, 200]))
    weights = rng.integers(-1, 2, row_count) * rng.integers(1, rng.choice([2, 40]), row_count)
    density = np.where(weights > 0, rng.uniform(0.2, 0.6), rng.choice([0.01, 0.2]))
    prototypes = rng.random((6, row_count)) < density
    flips = rng.random((class_count, row_count)) < 0.04
    return weights, prototypes[rng.integers(6, size=class_count)] ^ flips


def expand_blocks(batches):
    """List the multisets of classes of each block."""
    return sorted(
        multiset
        for blocks in batches
        for block in blocks.tolist()
        for multiset in {tuple(sorted(each)) for each in product(*(range(*r) for r in block))}
    )


@pytest.mark.parametrize(("size", "class_count"), [(1, 50), (2, 200), (3, 70), (4, 22), (5, 12)])
def test_multisets_and_minimum_equal_enumeration(size, class_count, jit_mode, set_tuning):
    rng = np.random.default_rng(size)
    multisets = np.array(list(combinations_with_replacement(range(class_count), size)))
    for tile_size in (1, 3, 32) * 4:
        set_tuning(extent_task_branches=8, extent_tile_size=tile_size)
        weights, is_covered = make_instance(rng, class_count)
        layout = RowLayout(weights)
        extents = layout.pack_extents(is_covered)
        order = compute_cluster_order(extents, weigh_extents(extents, layout.weights)[0])
        is_covered, extents = is_covered[order], extents[order]
        errors = weights.clip(min=0).sum() - is_covered[multisets].any(axis=1) @ weights
        max_errors = int(np.quantile(errors, rng.choice([0, 0.002, 0.03])))
        search = UnionSearch(extents, layout.weights, size, max_errors)
        expected = list(map(tuple, multisets[errors <= max_errors].tolist()))
        assert expand_blocks(search.iter_blocks()) == expected
        search = UnionSearch(extents, layout.weights, size, int(errors.max()))
        assert list(search.iter_improvements())[-1][0] == errors.min()
