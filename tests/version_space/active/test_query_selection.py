import random

import pytest

import satvs
from satvs.version_space.active import query_selection
from satvs.version_space.version_space import VersionSpace
from tests.brute import MISSING, UNSEEN, make_random_case
from tests.samples import ENJOYSPORT_ATTRIBUTES


def decode_suggestion(suggestion):
    return tuple(
        UNSEEN if name in suggestion.unnamed else value or MISSING
        for name, value in suggestion.instance.items()
    )


@pytest.mark.parametrize("index_capacity", [None, 3])
def test_suggestions_against_brute_force(monkeypatch, index_capacity):
    """With a small index the members are sampled, and only a proved split must be optimal."""
    if index_capacity:
        monkeypatch.setattr(query_selection, "get_index_capacity", lambda *_: index_capacity)
    rng = random.Random(0)
    for case in (make_random_case(rng, max_hypotheses=300) for _ in range(200)):
        if not (member_count := len(case.members)):
            continue
        suggestion = VersionSpace(case.to_problem()).suggest()
        min_imbalance = min(
            abs(2 * case.count_votes(instance) - member_count) for instance in case.instances
        )
        assert suggestion.proved or index_capacity
        assert (suggestion.instance is None) == (min_imbalance == member_count)
        if suggestion.instance is not None:
            assert suggestion.yes == case.count_votes(decode_suggestion(suggestion))
            assert not suggestion.proved or abs(2 * suggestion.yes - member_count) == min_imbalance


def test_enjoysport_has_an_even_split(cli):
    suggestion = cli("suggest", "--example", "enjoysport", "--json").json
    assert (suggestion["yes"], suggestion["total"]) == (3, 6)
    assert suggestion["instance"]["Wind"] == "Weak"


def test_best_pool_row_is_suggested():
    row = dict(
        zip(ENJOYSPORT_ATTRIBUTES, ["Sunny", "Warm", "High", "Strong", "Cool", "Same"], strict=True)
    )
    space = satvs.learn(example="enjoysport")
    suggestion = space.suggest(
        [row, row | {"Temp": "Cold"}, row | {"Sky": "Rainy", "Wind": "Weak"}]
    )
    assert (suggestion.row, suggestion.yes, suggestion.instance["Temp"]) == (2, 2, "Cold")
    assert space.suggest([row]).instance is None


def test_converged_space_has_no_suggestion(cli, tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y,label\n0,1,yes\n1,1,no\n0,0,no\n")
    assert "Nothing is left to ask" in cli("suggest", path).out
