import json

import numpy as np
import pytest

import satvs


def test_numpy_integers_are_accepted():
    options = {"terms": 2, "noise": 1, "max_attributes": 1}
    numpy_options = {name: np.int64(value) for name, value in options.items()}
    space = satvs.learn(example="enjoysport", **numpy_options)
    assert set(space) == set(satvs.learn(example="enjoysport", **options))
    assert json.dumps([space.problem.terms, space.problem.noise]) == "[2, 1]"


@pytest.mark.parametrize("value", [-1, 1.0, True, np.True_, "1", 10**20])
def test_invalid_count_names_the_keyword(value):
    with pytest.raises(satvs.InputError, match=r"^noise\b"):
        satvs.learn(example="enjoysport", noise=value)


@pytest.mark.parametrize("noise", [10**9, 10**12])
def test_noise_above_the_row_count_admits_every_hypothesis(noise):
    # Mitchell (1997), section 2.3: the language has 973 semantically distinct hypotheses.
    assert satvs.learn(example="enjoysport", noise=noise).count() == 973
