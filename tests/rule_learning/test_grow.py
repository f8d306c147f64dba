import random

import numpy as np
import pytest

from satvs.model.attributes import Nominal
from satvs.model.condition_matrix import ConditionMatrix
from satvs.model.coverage import Coverage, RowBitmapIndex
from satvs.model.schema import Schema
from satvs.rule_learning.grow import (
    compute_foil_gain,
    compute_peeling_score,
    iter_greedy_terms,
    iter_growth_steps,
)
from tests.brute import accepts, make_random_case
from tests.rule_learning.reference import ReferenceSolver


def test_greedy_cover_consists_of_primes_and_covers_every_coverable_row():
    rng = random.Random(1)
    for _ in range(400):
        case = make_random_case(rng, terms=1, noise=0)
        reference = ReferenceSolver(case)
        terms = case.decode_hypothesis(list(iter_greedy_terms(Coverage(case.to_problem()))))
        assert terms <= set(reference.primes)
        assert {row for row in case.rows if accepts(terms, row)} == reference.coverable_rows


ANY, TRUE = 0b11, 0b10


# The positive rows are (1, 1) and (0, 1); the negative rows are (0, 1) and (0, 0).
# With 9, 1, 8 and 2 copies, a=1 keeps (9, 0) of (10, 10), and b=1 keeps (10, 8):
# the FOIL gains are 9 ln 2 and 10 ln(10/9), and the peeling scores 10/2 and 2/1.
# With 6, 4, 7 and 3 copies, they keep (6, 0) and (10, 7):
# the gains are 6 ln 2 and 10 ln(20/17), and the scores 10/5 and 3/1.
@pytest.mark.parametrize(
    ("row_counts", "criterion", "expected_path"),
    [
        ([9, 1, 8, 2], compute_foil_gain, [(TRUE, ANY)]),
        ([9, 1, 8, 2], compute_peeling_score, [(TRUE, ANY)]),
        ([6, 4, 7, 3], compute_foil_gain, [(TRUE, ANY)]),
        ([6, 4, 7, 3], compute_peeling_score, [(ANY, TRUE), (TRUE, TRUE)]),
        ([1, 9, 1, 9], compute_foil_gain, [(ANY, TRUE), (TRUE, TRUE)]),
    ],
)
def test_counts_and_criterion_determine_the_growth_path(row_counts, criterion, expected_path):
    schema = Schema((Nominal("a", ("0", "1")), Nominal("b", ("0", "1"))))
    codes = np.repeat([[1, 1], [0, 1], [0, 1], [0, 0]], row_counts, axis=0)
    matrix = ConditionMatrix(RowBitmapIndex(schema, codes), [(0, TRUE), (1, TRUE)])
    positive_rows = (1 << sum(row_counts[:2])) - 1
    positives = matrix.select_rows(positive_rows)
    negatives = matrix.select_rows(matrix.index.all_rows ^ positive_rows)
    steps = iter_growth_steps(matrix.conditions, positives, negatives, criterion, schema.top)
    assert [term for term, _, _ in steps] == [(ANY, ANY), *expected_path]
