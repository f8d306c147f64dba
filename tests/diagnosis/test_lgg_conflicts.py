import random

import pytest

from satvs.diagnosis.lgg_conflicts import LggConflictFinder
from satvs.model.attributes import Nominal
from satvs.model.dataset import make_dataset
from satvs.model.schema import Schema


def is_conflict(positives, negative):
    """The LGG of `positives` fixes the attributes on which they all agree."""
    pairs = zip(zip(*positives, strict=True), negative, strict=False)
    return bool(positives) and all(len({*codes}) > 1 or code in codes for codes, code in pairs)


@pytest.mark.parametrize("sizes", [(3, 3, 3, 3), (3, 100, 3, 100), (100,) * 5])
def test_greedy_mus_is_a_minimal_conflict(sizes):
    rng = random.Random(0)
    schema = Schema(tuple(Nominal(f"a{i}", tuple(map(str, range(n)))) for i, n in enumerate(sizes)))
    mus_count = 0
    for _ in range(100):
        rows = [tuple(rng.choices(range(3), [6, 1, 1], k=len(sizes))) for _ in range(12)]
        finder = LggConflictFinder(make_dataset(schema, rows, [True] * 8 + [False] * 4))
        for negative_row in finder.covered_negatives.tolist():
            *positives, negative = (rows[row] for row in finder.find_greedy_mus(negative_row))
            assert negative == rows[negative_row] and is_conflict(positives, negative)
            for index in range(len(positives)):
                assert not is_conflict(positives[:index] + positives[index + 1 :], negative)
            mus_count += 1
    assert mus_count > 100
