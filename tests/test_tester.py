import pytest

from tests import tester


@pytest.mark.parametrize("first_seed", range(0, 600, 100))
def test_random_call_sequences(first_seed, tmp_path):
    for seed in range(first_seed, first_seed + 100):
        print("seed", seed)
        tester.run_case(seed, tmp_path)
