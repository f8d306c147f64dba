import numpy as np
import pytest

from satvs.bitset import find_distinct_rows


@pytest.mark.parametrize("has_collisions", [False, True])
@pytest.mark.parametrize("dtype", [np.bool_, np.uint8, np.uint16, np.uint64])
@pytest.mark.parametrize("shape", [(0, 3), (20, 3), (3_000, 1), (3_000, 4), (9_000, 13)])
def test_distinct_rows_match_a_dictionary(monkeypatch, shape, dtype, has_collisions):
    if has_collisions:
        monkeypatch.setattr("satvs.bitset._hash_rows", lambda rows: np.zeros(len(rows), np.uint64))
    matrix = np.asfortranarray(np.random.default_rng(0).integers(0, 2, shape).astype(dtype))
    first_index_by_row = {}
    expected = [first_index_by_row.setdefault(tuple(r), i) for i, r in enumerate(matrix.tolist())]
    first_indices, inverse_indices = find_distinct_rows(matrix)
    assert first_indices.tolist() == list(first_index_by_row.values())
    assert first_indices[inverse_indices].tolist() == expected
