import random
import re
import shlex

import pytest

import satvs
from satvs.cli import shell_command


def test_sky_conflicts_repairs_and_relaxations(cli):
    result = cli("diagnose", "--example", "sky", "--json")
    assert result.status == 1
    assert result.json["conflicts"] == [[1, 2, 3]]
    assert result.json["repairs"] == [[1], [2], [3]]
    assert result.json["fits_with"] == ["--language sets", "--terms 2", "--noise 1"]
    assert (result.json["fewest_errors"], result.json["proved"]) == (1, True)


def test_consistent_table_has_no_findings(cli):
    result = cli("diagnose", "--example", "enjoysport", "--json")
    assert (result.status, result.json["consistent"], result.json["cause"]) == (0, True, None)
    assert result.json["conflicts"] == result.json["repairs"] == result.json["fits_with"] == []


def test_truncation_is_marked(cli):
    result = cli("diagnose", "--example", "sky", "--limit", 2, "--json").json
    assert (len(result["repairs"]), result["truncated"]) == (2, True)
    assert "2 shown" in cli("diagnose", "--example", "sky", "--limit", 2).out


@pytest.mark.parametrize("command", ["learn", "diagnose"])
def test_suggested_commands_are_quoted_and_succeed(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    name = "-it's $(a) table.csv"
    (tmp_path / name).write_text("sky,my note,ok\nsun,x,a b\ncloud,y,a b\nrain,z,c\n")
    monkeypatch.setattr(shell_command, "_IS_WINDOWS", False)
    result = cli(command, "--ignore", "my note", "--positive", "a b", "--closed", "--", name)
    assert result.status == 1
    assert "whatever accepts rows 1 and 2 also accepts row 3, which is negative" in result.out
    commands = [shlex.split(line) for line in result.out.splitlines() if "satvs learn" in line]
    assert [cli(*arguments[1:]).status for arguments in commands] == [0, 0, 0]


def test_windows_commands_use_double_quotes(monkeypatch):
    monkeypatch.setattr(shell_command, "_IS_WINDOWS", True)
    line = shell_command.format_command_line(
        "learn", "my table.csv", {"positive": "a&b", "header": False}
    )
    assert line == 'satvs learn "my table.csv" --positive "a&b" --no-header'


def test_row_numbers_survive_dropped_rows_and_duplicates_are_listed(cli, tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("a,b,ok\n?,x,yes\np,x,yes\np,x,no\np,x,yes\nq,y,no\n")
    result = cli("diagnose", path, "--missing", "drop", "--json").json
    assert (result["cause"], result["contradictions"]) == ("contradiction", [[2, 3, 4]])
    assert (result["conflicts"], result["repairs"]) == ([[2, 3], [3, 4]], [[3]])
    assert "row 2 is repeated in row 4" in cli("learn", path, "--missing", "drop").out


def test_multiclass_table_is_diagnosed_one_vs_rest(cli, tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("colour,fruit\nred,apple\ngreen,apple\nyellow,banana\nblue,plum\n")
    result = cli("diagnose", path, "--json")
    consistent = {
        label: diagnosis["consistent"] for label, diagnosis in result.json["classes"].items()
    }
    assert (result.status, consistent) == (1, {"apple": False, "banana": True, "plum": True})
    assert "--positive apple" in cli("diagnose", path).out
    assert satvs.diagnose(path)["apple"].fewest_errors == 1


def test_two_labels_need_no_positive_class(cli, tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("colour,fruit\nred,apple\ngreen,apple\nyellow,banana\n")
    result = cli("diagnose", path, "--json").json
    assert (list(result["classes"]), result["suspects"]) == (["apple", "banana"], [])
    assert sorted(entry["row"] for entry in result["ranking"]) == [1, 2, 3]


@pytest.mark.parametrize("class_count", [2, 12])
def test_text_is_one_screen_that_starts_with_the_suspects(cli, tmp_path, class_count):
    rng, path = random.Random(0), tmp_path / "t.csv"
    labels = ["no", "yes"] if class_count == 2 else list("ABCDEFGHIJKL")
    lines = ["size,unrelated,kind"]
    for number in range(1, 601):
        size = rng.randrange(class_count)
        label = labels[size - (number % 30 == 0)]
        lines.append(f"s{size},u{rng.randrange(4)},{label}")
    path.write_text("\n".join(lines))
    lines = cli("diagnose", path).out.splitlines()
    assert len(lines) <= 40
    assert lines[4].startswith("Suspects, most doubtful first")
    assert lines[5].split() == ["size", "kind", "proposed", "score", "rule"]
    assert re.fullmatch(r" +\[1\] +size\(s\d+\): \d+ of \d+ such rows are \w+", lines[13])


def test_economy_car(cli, shared):
    result = cli("diagnose", shared / "wild" / "economycar_spaces.txt", "--json").json
    assert (result["conflicts"], result["repairs"]) == ([[3, 5, 7], [1, 3, 6, 7]], [[3], [7]])


def test_contradiction_has_no_bias_relaxation(cli, shared):
    result = cli("diagnose", shared / "wild" / "finds_contradictory.csv", "--json").json
    assert (result["cause"], result["contradictions"]) == ("contradiction", [[1, 4]])
    assert result["fits_with"] == ["--noise 1"]


def test_monks_3(shared):
    result = satvs.diagnose(shared / "uci" / "monks-3.csv", language="sets", terms=2, timeout=50)
    assert result.repairs == [[4, 21, 64, 67, 68]]
    assert "repairs" not in result.truncated_lists


@pytest.mark.parametrize(
    ("name", "label", "language", "errors"),
    [
        ("house-votes-84", "republican", "conjunction", 19),
        ("kr-vs-kp", "won", "conjunction", 605),
        ("mushroom", "poisonous", "conjunction", 888),
        ("mushroom", "edible", "sets", 19),
    ],
)
def test_minimum_error_counts_of_public_tables(shared, name, label, language, errors):
    result = satvs.diagnose(shared / "uci" / f"{name}.csv", positive=label, language=language)
    assert (result.fewest_errors, result.proved, len(result.repairs[0])) == (errors, True, errors)
