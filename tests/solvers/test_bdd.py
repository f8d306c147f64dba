import os

import satvs
from satvs.solvers.bdd import BddStore


def test_counting_with_a_bdd_leaves_the_environment_unchanged(monkeypatch):
    monkeypatch.delenv("OXIDD_STACK_SIZE", raising=False)
    BddStore([1], capacity=1024)
    satvs.learn(example="enjoysport", terms=2).count()
    assert "OXIDD_STACK_SIZE" not in os.environ


def test_user_stack_size_is_preserved(monkeypatch):
    monkeypatch.setenv("OXIDD_STACK_SIZE", "16777216")
    BddStore([1], capacity=1024)
    assert os.environ["OXIDD_STACK_SIZE"] == "16777216"
