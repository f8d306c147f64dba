import json
import random
from collections import Counter

import pytest

import satvs
from satvs import VersionSpace
from satvs.cli.main import run_cli
from satvs.deadline import OutOfTime
from satvs.version_space.backends.hitting_set import HittingSetBackend
from tests.brute import accepts, make_random_case


@pytest.mark.parametrize("max_enumerated_members", [0, 10**6])
def test_usage_and_disputed_rows_equal_brute_force(set_tuning, max_enumerated_members):
    set_tuning(usage_max_enumerated_members=max_enumerated_members)
    rng = random.Random(max_enumerated_members)
    for _ in range(50):
        case = make_random_case(rng, max_hypotheses=300)
        summary = VersionSpace(case.to_problem()).summary()
        assert summary.usage == {
            column.name: sum(
                any(len(term[index]) < len(column.domain) for term in member)
                for member in case.members
            )
            for index, column in enumerate(case.columns)
        }
        if total := len(case.members):
            correct_counts = [
                sum(accepts(member, row) == label for member in case.members)
                for row, label in zip(case.rows, case.labels, strict=True)
            ]
            groups = Counter(
                "all" if n == total else "none" if not n else "most" if 2 * n > total else "few"
                for n in correct_counts
            )
            assert summary.row_agreement == tuple(groups[k] for k in ("all", "most", "few", "none"))


def test_usage_that_times_out_leaves_the_summary_complete(monkeypatch):
    monkeypatch.setattr(HittingSetBackend, "count_usage", raise_timeout)
    summary = satvs.learn(example="enjoysport").summary()
    assert (summary.usage, summary.count, summary.is_partial) == (None, 6, False)


def raise_timeout(*_):
    raise OutOfTime


def test_count_that_times_out_gives_members_and_a_lower_bound(monkeypatch, capsys):
    enumerate_all = HittingSetBackend.enumerate_members

    def enumerate_three(backend):
        yield next(enumerate_all(backend))[:3]
        raise OutOfTime

    members = [hypothesis.to_json() for hypothesis in satvs.learn(example="enjoysport")]
    monkeypatch.setattr(HittingSetBackend, "count_members", raise_timeout)
    monkeypatch.setattr(HittingSetBackend, "enumerate_members", enumerate_three)
    assert run_cli(["learn", "--example", "enjoysport", "--json"]) == 3
    result = json.loads(capsys.readouterr().out)
    assert (result["count"], result["count_lower_bound"]) == (None, 3)
    assert result["members"] == members[:3]
    assert run_cli(["count", "--example", "enjoysport", "--json"]) == 3
    assert json.loads(capsys.readouterr().out) == {"count": None, "count_lower_bound": 3}
    assert run_cli(["count", "--example", "enjoysport"]) == 3
    assert capsys.readouterr().out == "at least 3\n"


@pytest.mark.parametrize("bound", [{"tolerance": 1}, {"noise": 5}])
def test_one_member_is_found_without_a_backend(monkeypatch, bound):
    members = list(satvs.learn(example="playtennis", **bound))
    space = satvs.learn(example="playtennis", **bound)
    monkeypatch.setattr("satvs.version_space.version_space.select_backend", raise_timeout)
    summary = space.summary()
    assert (summary.count, summary.count_lower_bound, summary.is_consistent) == (None, 1, True)
    assert summary.members[0] in members
    assert space.count_until_timeout().lower_bound == 1
