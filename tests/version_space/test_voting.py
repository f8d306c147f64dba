import random
from itertools import product

import numpy as np
import pytest

import satvs
from satvs.version_space.backends.selection import select_backend
from satvs.version_space.voting import compute_votes
from tests.brute import make_random_case
from tests.samples import ENJOYSPORT_ATTRIBUTES

DAYS = """\
Sky,Temp,Humidity,Wind,Water,Forecast,EnjoySport
Sunny,Warm,Normal,Strong,Cool,Change,?
Rainy,Cold,Normal,Light,Warm,Same,?
Sunny,Warm,Normal,Light,Warm,Same,?
Sunny,Cold,Normal,Strong,Warm,Same,?
"""


@pytest.fixture
def days_path(tmp_path):
    (tmp_path / "days.csv").write_text(DAYS)
    return tmp_path / "days.csv"


def test_enjoysport_votes_match_the_textbook(cli, days_path):
    assert cli("classify", "--example", "enjoysport", days_path, "--json").json["rows"] == [
        {"verdict": "positive", "majority": "positive", "yes": 6, "total": 6},
        {"verdict": "negative", "majority": "negative", "yes": 0, "total": 6},
        {"verdict": "undecided", "majority": None, "yes": 3, "total": 6},
        {"verdict": "undecided", "majority": "negative", "yes": 2, "total": 6},
    ]


def test_csv_keeps_the_columns_and_never_replaces_its_input(cli, days_path):
    assert cli("classify", "--example", "enjoysport", days_path, "-o", days_path).status == 2
    lines = cli(
        "classify", "--example", "enjoysport", days_path, "--format", "csv"
    ).out.splitlines()
    assert lines[0] == DAYS.splitlines()[0] + ",verdict,majority,yes,total"
    assert lines[3] == DAYS.splitlines()[3] + ",undecided,,3,6"


def test_empty_space_gives_no_verdicts(cli, days_path):
    result = cli("classify", "--example", "sky", days_path)
    assert (result.status, result.out) == (1, "")
    assert "diagnose" in result.err and "rules" in result.err


def test_blank_cell_is_an_unknown_value():
    day = dict(
        zip(ENJOYSPORT_ATTRIBUTES, ["Sunny", "Warm", "", "Strong", "Cool", "Same"], strict=True)
    )
    complete_vote, incomplete_vote = satvs.learn(example="enjoysport").classify(
        [day, day | {"Wind": ""}]
    )
    assert complete_vote == ("positive", "positive", 6, 6)
    assert incomplete_vote == ("undecided", None, None, 6)


@pytest.mark.parametrize("max_completions", [1, 64])
def test_rows_with_unknown_values_equal_brute_force(set_tuning, max_completions):
    set_tuning(vote_exhaustive_completions=max_completions)
    rng = random.Random(max_completions)
    for case in (make_random_case(rng, max_hypotheses=400) for _ in range(150)):
        if not (total := len(case.members)):
            continue
        bounds = np.sort(
            [list(map(case.encode_instance, rng.choices(case.instances, k=2))) for _ in range(4)],
            axis=1,
        )
        problem = case.to_problem()
        votes = compute_votes(problem, select_backend(problem), bounds[:, 0], bounds[:, 1])
        for vote, (low, high) in zip(votes, bounds, strict=True):
            domains = (
                column.domain[first : last + 1]
                for column, first, last in zip(case.columns, low, high, strict=True)
            )
            vote_counts = set(map(case.count_votes, product(*domains)))
            assert vote.yes == (min(vote_counts) if len(vote_counts) == 1 else None)
            assert (vote.verdict == "positive") == (vote_counts == {total})
            assert (vote.verdict == "negative") == (vote_counts == {0})
            assert (vote.majority == "positive") == (2 * min(vote_counts) > total)
            assert (vote.majority == "negative") == (2 * max(vote_counts) < total)


def test_csv_renames_a_vote_column_only_on_an_exact_name_clash():
    rows = {"Total": ["low", "high"], "verdict": ["guilty", "innocent"]}
    votes = satvs.learn({**rows, "label": [True, False]}).classify(rows)
    header = "".join(votes.iter_csv_chunks()).splitlines()[0]
    assert header == "Total,verdict,satvs_verdict,majority,yes,total"
