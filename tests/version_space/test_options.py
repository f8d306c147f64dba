"""The options `bins`, `tolerance` and `jobs`. tests/tester/ checks them on random problems."""

import json
import logging
import shutil
import subprocess

import pytest

import satvs
from satvs import InputError
from satvs.model.binning import list_cuts

# x = 1..12 is positive on 4..9. Its tertiles are the cuts 4.5 and 8.5.
ROWS = [{"x": x, "label": 4 <= x <= 9} for x in range(1, 13)]


def list_logic(hypotheses):
    return sorted(hypothesis.logic for hypothesis in hypotheses)


def test_bins_keep_the_cuts_at_the_quantiles(caplog):
    with caplog.at_level(logging.WARNING, "satvs"):
        space = satvs.learn(ROWS, bins=3, noise=2)
    assert "exact for those cuts" in caplog.text
    assert list_logic(space) == ["4.5 < x ≤ 8.5"]
    assert space.summary().to_json()["cuts"] == {"x": ["4.5", "8.5"]}
    votes = space.classify([{"x": x} for x in (-5, 4.5, 4.51, 8.5, 8.6, 100)])
    assert [vote.yes for vote in votes] == [0, 0, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0] * 20 + [1, 2, 3, 4, 5], ["0.5"]),
        ([1, 2, 3, 4, 5] + [6] * 20, ["5.5"]),
        ([None] * 20 + [1, 2, 3, 4, 5, 6], ["2.5", "4.5"]),
    ],
)
def test_tied_quantiles_and_missing_values(values, expected):
    rows = [{"x": value, "label": index % 2 == 0} for index, value in enumerate(values)]
    assert list_cuts(satvs.learn(rows, bins=3).problem.dataset) == {"x": expected}


def test_bins_of_dates():
    rows = [{"day": f"2024-03-{day:02}", "label": day > 6} for day in range(1, 13)]
    [member] = satvs.learn(rows, bins=2)
    assert member.logic == "day > 2024-03-06"


def test_formulas_with_bounds_inside_a_bin():
    space = satvs.learn(ROWS, bins=3, noise=2)
    assert space.member("5 <= x <= 8").hypothesis.logic == "4.5 < x ≤ 8.5"
    membership = space.member("4 <= x <= 9")
    assert (membership.member, membership.in_language, membership.wrong_rows) == (False, False, [])
    assert "4.5 < x <= 8.5" in space.general
    assert satvs.learn(ROWS, bins=3, noise=2, given="x > 4").count() == 1
    assert satvs.learn(ROWS, bins=3, noise=2, given="x > 5").count() == 0


def test_added_rows_move_the_cuts_and_the_error_bound():
    options = {"bins": 3, "tolerance": "10%"}
    first, second = satvs.learn(ROWS[:6], **options), satvs.learn(ROWS[6:], **options)
    expected = satvs.learn(ROWS, **options)
    for space in (first & second, satvs.learn(ROWS[:-1], **options).add({"x": 12}, False)):
        assert (space.fewest_errors, space.noise) == (2, 3)
        assert list_logic(space) == list_logic(expected)
    with pytest.raises(InputError, match="differ in bins: 3 and None"):
        first & satvs.learn(ROWS, tolerance="10%")


@pytest.mark.skipif(not shutil.which("picosat"), reason="picosat is not installed")
def test_export_records_the_cuts(tmp_path):
    cnf, models = tmp_path / "a.cnf", tmp_path / "models.txt"
    satvs.learn(ROWS, bins=3, noise=4).to_dimacs(cnf)
    assert "c satvs bins 3" in cnf.read_text()
    models.write_bytes(subprocess.run(["picosat", "--all", cnf], capture_output=True).stdout)
    assert list_logic(satvs.decode(cnf, models)) == ["4.5 < x ≤ 8.5", "x > 4.5", "x ≤ 8.5"]


def test_saved_rules_keep_the_cuts(tmp_path):
    satvs.rules(ROWS, bins=3, terms=1).save(path := tmp_path / "rules.json")
    predictions = satvs.apply(path, [{"x": x} for x in (4.4, 4.6, 8.4, 8.6)])
    assert [bool(prediction.rules) for prediction in predictions] == [False, True, True, False]


@pytest.mark.parametrize(("tolerance", "noise"), [(0, 4), ("2", 6), ("14%", 5), ("14.3 %", 6)])
def test_tolerance_is_added_to_the_fewest_errors(cli, tolerance, noise):
    result = cli("learn", "--example", "playtennis", "--tolerance", tolerance, "--json").json
    assert (result["fewest_errors"], result["noise"]) == (4, noise)
    assert result["count"] == satvs.learn(example="playtennis", noise=noise).count()


@pytest.fixture
def random_table_path(tmp_path):
    """400 rows of 12 numeric attributes, whose labels are independent of them."""
    rows = [{f"x{i}": hash((i, n)) % 997 for i in range(12)} | {"y": n % 2} for n in range(400)]
    (path := tmp_path / "random.json").write_text(json.dumps(rows))
    return path


def test_tolerance_whose_minimum_is_unproved_reports_the_best_hypothesis(cli, random_table_path):
    # About 80,000 terms are within every limit, and their sets of 6 are too many for any timeout.
    bias = ("--terms", 6, "--max-attributes", 2, "--bins", 8)
    result = cli("learn", random_table_path, *bias, "--tolerance", 1, "--timeout", 2, "--json")
    assert (result.status, result.json["noise"], result.json["count"]) == (3, None, None)
    assert f"--noise {result.json['best_errors'] + 1} " in result.err


def test_tolerance_with_too_many_terms_is_refused(cli, random_table_path):
    result = cli("learn", random_table_path, "--terms", 2, "--tolerance", 1, "--json")
    assert result.status == 2 and "possible terms" in result.err and "--bins" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("count --tolerance 1 --noise 0", "--tolerance and --noise"),
        ("count --tolerance 0.5", "--tolerance must be"),
        ("count --tolerance 101%", "--tolerance must be"),
        ("count --tolerance -1", "--tolerance must be"),
        ("count --bins 1", "--bins must be an integer >= 2"),
        ("count --jobs 0", "--jobs must be an integer >= 1"),
        ("count --jobs 5000", "limit of 1,024"),
        ("rules --tolerance 1", "--tolerance"),
        ("diagnose --tolerance 1", "--tolerance"),
    ],
)
def test_invalid_options_are_refused_by_name(cli, arguments, message):
    result = cli(*arguments.split(), "--example", "playtennis")
    assert result.status == 2 and message in result.err
