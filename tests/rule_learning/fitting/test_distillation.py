import numpy as np
import pytest

from satvs.model.attributes import Nominal
from satvs.model.schema import Schema
from satvs.rule_learning.fitting.binning import BinEncoder, index_rows
from satvs.rule_learning.fitting.distillation import soften_labels
from satvs.rule_learning.fitting.local_search import BinnedProblem
from satvs.rule_learning.fitting.objective import select_objective

SCHEMA = Schema(tuple(Nominal(f"a{index}", tuple("abc")) for index in range(4)))


def make_problem(row_count):
    """Return a planted conjunction with 10% flipped labels, and the labels before the flips."""
    generator = np.random.default_rng(0)
    codes = generator.integers(3, size=(row_count, len(SCHEMA)))
    labels = (codes[:, 0] == 0) & (codes[:, 1] == 1)
    class_weights = np.eye(2)[:, (labels ^ (generator.random(row_count) < 0.1)).astype(int)].copy()
    binning = BinEncoder(SCHEMA, codes, np.ones(row_count))
    rows = index_rows(binning.space, binning.encode_rows(codes))
    objective = select_objective(class_weights.sum(axis=1), 1)
    return BinnedProblem(binning.space, rows, class_weights, objective, 9, 9, 1), labels


def test_votes_outweigh_the_flipped_labels():
    problem, labels = make_problem(600)
    weights = soften_labels(problem, [0, 1], np.random.default_rng(0)).class_weights
    assert weights.sum(axis=0) == pytest.approx(1, abs=1e-4)
    assert (problem.class_weights.argmax(axis=0) != labels).sum() > 40
    assert (weights.argmax(axis=0) != labels).sum() < 10


@pytest.mark.parametrize("limit", [{"fit_max_ensemble_rows": 599}, {"fit_max_member_ticks": 100}])
def test_large_problem_gets_no_ensemble(set_tuning, limit):
    set_tuning(**limit)
    assert soften_labels(make_problem(600)[0], [0, 1], np.random.default_rng(0)) is None
