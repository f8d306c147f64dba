import random

import numpy as np
import pytest

import satvs
from satvs.version_space.backends.biased_conjunction import make_biased_conjunction_backend
from tests.brute import Column, make_random_case
from tests.version_space.backends.checks import check_backend, check_uniform_sampling


def iter_biased_cases(seed, count):
    rng = random.Random(seed)
    while count:
        case = make_random_case(rng, terms=1, noise=0, max_hypotheses=600)
        case.max_attributes = rng.choice([None, 0, 1, 1, 2, 2, 3])
        if rng.random() < 0.5:
            sets = [Column("", "closed", c.domain).list_value_sets("sets") for c in case.columns]
            case.forbidden = [tuple(map(rng.choice, sets)) for _ in range(rng.randint(1, 2))]
        if backend := make_biased_conjunction_backend(case.to_problem()):
            count -= 1
            yield case, backend


def test_every_query_equals_brute_force():
    for case, backend in iter_biased_cases(0, 150):
        check_backend(backend, case, case.instances[:40], may_decline=True)


def test_sampling_is_uniform_across_subspaces():
    cases = ((c, b) for c, b in iter_biased_cases(1, 1000) if c.max_attributes == 1)
    case, backend = next(
        (case, backend) for case, backend in cases if len(case.specific) > 1 < len(case.members) - 3
    )
    check_uniform_sampling(backend, case, 2000, random.Random(0))


@pytest.mark.parametrize("bias", [{"max_attributes": 2}, {"given": "x0 > 0.2"}])
def test_bias_on_a_long_numeric_table(bias):
    values = np.random.default_rng(0).random((20_000, 5))
    labels = (values[:, 0] > 0.5) & (values[:, 1] < 0.3)
    columns = {f"x{index}": column for index, column in enumerate(values.T)} | {"label": labels}
    summary = satvs.learn(columns, timeout=30, **bias).summary()
    assert not summary.is_partial
    if "given" in bias:
        assert summary.count == satvs.learn(columns).count()
    else:
        assert [name for name, count in summary.usage.items() if count] == ["x0", "x1"]
