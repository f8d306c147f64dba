import random

import pytest

import satvs
from satvs.version_space.backends.cnf import CnfBackend
from satvs.version_space.backends.extent import ExtentBackend
from satvs.version_space.backends.selection import select_backend


@pytest.mark.parametrize(
    ("column_count", "options", "expected"),
    [
        (8, {}, ExtentBackend),
        (40, {}, CnfBackend),
        (40, {"max_attributes": 2}, ExtentBackend),
        (40, {"noise": 1}, ExtentBackend),
    ],
)
def test_only_exact_unbounded_terms_on_a_wide_table_use_the_bdd(column_count, options, expected):
    rng = random.Random(0)
    columns = {f"x{index}": rng.choices("abc", k=60) for index in range(column_count)}
    space = satvs.learn(columns | {"label": 30 * ["yes", "no"]}, terms=2, **options)
    assert isinstance(select_backend(space.problem), expected)
