import csv
import sqlite3
import time

import pytest

ANIMALS = "legs,fur,kind\n4,yes,cat\n2,no,bird\n0,no,fish\n4,no,frog\n"


def test_truncated_solution_list_is_marked(cli, shared):
    krook = ("rules", shared / "qca" / "krook.csv", "--id", "case", "--all")
    results = [cli(*krook, "--json", "--limit", limit).json for limit in (1, 2, 0)]
    sizes = [(len(result["solutions"]), result["truncated"]) for result in results]
    assert sizes == [(1, True), (2, False), (2, False)]
    assert "1 or more" in cli(*krook, "--limit", 1).out


def test_timeout_returns_a_consistent_incumbent(cli, shared):
    start = time.monotonic()
    result = cli("rules", shared / "uci" / "splice.csv", "--positive=IE", "--timeout=3", "--json")
    assert time.monotonic() - start < 10
    assert (result.status, result.json["proved"], result.json["terms_proved"]) == (3, False, False)
    assert 1 <= result.json["lower_bound"] < result.json["terms"]
    assert (result.json["contradictions"], result.json["errors"]) == ([[1022, 1969]], 1)


def test_json_has_the_counts_of_each_rule(cli):
    result = cli("rules", "--example", "playtennis", "--json").json
    assert [result[key] for key in ("terms", "lower_bound", "errors", "proved")] == [3, 3, 0, True]
    assert {rule["logic"]: (rule["covers"], rule["alone"]) for rule in result["rules"]} == {
        "Outlook(Overcast)": (4, 4),
        "Outlook(Rain) ∧ Wind(Weak)": (3, 3),
        "Outlook(Sunny) ∧ Humidity(Normal)": (2, 2),
    }


def test_dependence_on_a_missing_value_is_reported(cli, write_file):
    table = write_file("colour,size,ok\n?,big,yes\nred,big,no\nblue,small,yes\nred,small,yes\n")
    lines = cli("rules", table).out.splitlines()
    assert [("colour(missing)" in line) for line in lines if "rests on missing" in line] == [True]


def test_sql_selects_the_positive_rows(cli, write_file):
    rows = [("it's", "1", "yes"), ('a"b', "1", "no"), ("", "2", "yes"), ("c", "2", "no")]
    path = write_file("")
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([("name", "n", "ok"), *rows])
    condition = cli("rules", path, "--format", "sql").out
    database = sqlite3.connect(":memory:")
    database.execute("create table t (name, n, ok)")
    database.executemany("insert into t values (?, ?, ?)", rows)
    assert database.execute(f"select ok from t where {condition}").fetchall() == [("yes",)] * 2
    database.close()


@pytest.mark.parametrize(
    ("arguments", "expected_flag"),
    [
        (["--all", "--terms", "2"], "--terms"),
        (["--all", "--noise", "auto"], "--noise"),
        (["--terms", "2", "--noise", "1"], "--noise"),
        (["--noise", "some"], "--noise"),
        (["--json", "--format", "sql"], "--format"),
    ],
)
def test_invalid_option_combination_is_rejected(cli, arguments, expected_flag):
    result = cli("rules", "--example", "playtennis", *arguments)
    assert (result.status, result.out) == (2, "")
    assert expected_flag in result.err


def test_infeasible_noise_bound_exits_with_status_1(cli, write_file):
    result = cli("rules", write_file("a,ok\nx,yes\nx,no\ny,no\n"), "--noise", "0")
    assert result.status == 1
    assert "--noise 0: every rule set misclassifies 1 row" in result.err


def test_saved_rules_for_every_class_apply_without_their_table(cli, write_file, tmp_path):
    table, rules_path, output_path = (
        write_file(ANIMALS),
        tmp_path / "r.json",
        tmp_path / "out.csv",
    )
    assert set(cli("rules", table, "-o", rules_path, "--json").json["classes"]) == {
        "cat",
        "bird",
        "fish",
        "frog",
    }
    table.unlink()
    new = write_file("note,fur,legs,kind\n=1+1,no,2,bird\nx,yes,0,fish\ny,no,8,frog\n", "new.csv")
    result = cli("apply", rules_path, new, "--json", "-o", output_path).json
    assert [row["classes"] for row in result["rows"]] == [["bird"], ["cat", "fish"], []]
    assert result["errors"] == 2
    assert output_path.read_text(encoding="utf-8").splitlines()[:2] == [
        "note,fur,legs,kind,classes,rules",
        "'=1+1,no,2,bird,bird,legs(2)",
    ]
    assert cli("apply", rules_path, new, "--format", "csv").out == output_path.read_text(
        encoding="utf-8"
    )
    assert (
        cli("apply", rules_path, write_file("legs,fur\n2,no\n", "bare.csv"), "--json").json[
            "errors"
        ]
        is None
    )


def test_no_input_is_overwritten_and_the_result_is_still_printed(cli, write_file, tmp_path):
    table, rules_path = write_file(ANIMALS), tmp_path / "r.json"
    result = cli("rules", table, "-o", table)
    assert result.status == 2 and "legs(2)" in result.out
    cli("rules", table, "-o", rules_path)
    assert [cli("apply", rules_path, table, "-o", path).status for path in (rules_path, table)] == [
        2,
        2,
    ]
    assert table.read_text(encoding="utf-8") == ANIMALS


def test_verbose_logs_the_search_methods(cli):
    result = cli("rules", "--example", "playtennis", "--verbose")
    assert "sequential covering: ticks=" in result.err
    assert "column generation: ticks=" in result.err


@pytest.mark.parametrize(
    ("arguments", "group_count"), [((), 20), (("--limit", 3), 3), (("--limit", 0), 25)]
)
def test_limit_caps_the_contradictory_rows(cli, write_file, arguments, group_count):
    lines = [f"v{index},{label}\n" for index in range(25) for label in ("yes", "no")]
    path = write_file("".join(["kind,label\n", *lines]))
    assert cli("rules", path, *arguments).out.count("(line ") == 2 * group_count
