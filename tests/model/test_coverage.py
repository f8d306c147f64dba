"""Row sets and counts against row-by-row evaluation."""

import pickle

import numpy as np
import pytest

from satvs.model.attributes import NominalSubset
from satvs.model.condition_matrix import ConditionMatrix
from satvs.model.coverage import Coverage, RowBitmapIndex
from satvs.model.dataset import Dataset
from satvs.model.problem import Problem
from satvs.model.schema import Schema

SCHEMA = Schema(tuple(NominalSubset(name, tuple("abcde")) for name in "wxyz"))
CONDITIONS = [(index, mask) for index in range(4) for mask in (0b00001, 0b01110, 0b10101)]


def make_random_dataset(rng, row_count):
    codes, class_codes = rng.integers(0, 5, (row_count, 4)), rng.integers(0, 3, row_count)
    return Dataset(SCHEMA, codes, ("p", "q", "r"), class_codes, "q", np.arange(1, row_count + 1))


def evaluate_condition(codes, condition):
    index, mask = condition
    return np.array([mask >> code & 1 for code in codes[:, index].tolist()], bool)


def make_row_set(is_selected):
    return sum(1 << row for row in np.flatnonzero(is_selected).tolist())


@pytest.mark.parametrize("row_count", [0, 1, 64, 65, 1500])
@pytest.mark.parametrize("density", [0.01, 0.5, 1])
def test_selection_counts_the_passing_rows(row_count, density):
    rng = np.random.default_rng(row_count)
    codes = make_random_dataset(rng, row_count).codes
    matrix = ConditionMatrix(RowBitmapIndex(SCHEMA, codes), CONDITIONS)
    passes = np.array([evaluate_condition(codes, condition) for condition in CONDITIONS])
    is_selected = rng.random(row_count) < density
    selection = matrix.select_rows(make_row_set(is_selected))
    for condition_index in (1, 3, 8, 0):
        assert selection.total == is_selected.sum()
        assert (selection.count_passing() == (passes & is_selected).sum(axis=1)).all()
        selection.restrict(condition_index)
        is_selected &= passes[condition_index]


def test_pack_and_evaluate_row_agree_with_the_rows():
    codes = make_random_dataset(np.random.default_rng(0), 200).codes
    matrix = ConditionMatrix(RowBitmapIndex(SCHEMA, codes), CONDITIONS)
    passes = np.array([evaluate_condition(codes, condition) for condition in CONDITIONS])
    packed = [int.from_bytes(words.tobytes(), "little") for words in matrix.pack(70, 190)]
    assert packed == [make_row_set(row[70:190]) for row in passes]
    assert all((matrix.evaluate_row(row) == passes[:, row]).all() for row in range(200))
    assert matrix.make_term([1, 2, 3]) == (0b00100, 0b00001, 0b11111, 0b11111)


def test_coverage_counts_the_errors_of_duplicate_rows():
    rng = np.random.default_rng(1)
    dataset = make_random_dataset(rng, 2000)
    cube = (0b00001, *SCHEMA.top[1:])
    problem = Problem(dataset, forbidden_cubes=(cube,))
    coverage = Coverage(problem)
    for condition in CONDITIONS:
        passes, rows = (
            evaluate_condition(dataset.codes, condition),
            coverage.cover_condition(*condition),
        )
        assert coverage.count_errors(rows) == (passes != dataset.labels).sum()
        assert bool(rows & coverage.cube_rows) == bool(condition[1] & cube[condition[0]])


def test_index_survives_pickling():
    index = RowBitmapIndex(SCHEMA, np.array([[0, 0, 0, 0], [1, 0, 0, 0], [0, 2, 0, 0]]))
    assert index.cover_condition(0, 1) == 0b101
    assert pickle.loads(pickle.dumps(index)).cover_condition(0, 1) == 0b101
