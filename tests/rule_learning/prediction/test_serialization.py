import csv
import json
from datetime import date, timedelta

import pytest

import satvs

ROWS = [
    {
        "office": f"secret-{index % 3}",
        "salary": 987_001 + 20 * (index // 6),
        "signup": date(2031, 3, 10) + timedelta(4 * (index % 6)),
        "bonus": "yes" if index // 6 <= 2 and index % 6 >= 3 else "no",
    }
    for index in range(36)
]


@pytest.fixture
def rules_path(tmp_path):
    rule_set = satvs.rules(ROWS)
    assert rule_set.hypothesis.logic == "salary ≤ 987051 ∧ signup > 2031-03-20"
    rule_set.save(path := tmp_path / "rules.json")
    return path


def list_classes(rules, rows, **options):
    return [prediction.classes for prediction in satvs.apply(rules, rows, **options)]


def test_file_holds_only_the_thresholds_of_tested_attributes(rules_path):
    text = rules_path.read_text(encoding="utf-8")
    assert "secret" not in text and "office" not in text
    assert json.loads(text)["schema"]["attributes"] == [
        {"name": "salary", "kind": "numeric", "thresholds": ["987051"]},
        {"name": "signup", "kind": "date", "thresholds": ["2031-03-20"]},
    ]


def test_edited_bounds_mean_what_they_print_and_survive_saving(rules_path):
    document = json.loads(rules_path.read_bytes())
    document["classes"]["yes"]["rules"] = ["salary < 47 & signup >= 2024-02-29"]
    rules_path.write_text(json.dumps(document))
    satvs.load(rules_path).save(copy_path := rules_path.with_name("copy.json"))
    cells = [(46.9, "2024-02-29"), (47, "2024-02-29"), (0, "2024-02-28 23:59")]
    rows = [{"salary": salary, "signup": signup} for salary, signup in cells]
    assert list_classes(rules_path, rows) == list_classes(copy_path, rows) == [("yes",), (), ()]
    assert satvs.load(copy_path).to_sql("postgres") == (
        """"salary" < 47 AND "signup" >= DATE '2024-02-29'"""
    )


@pytest.mark.parametrize(
    ("entry", "message"), [('"yes"', "duplicate key 'yes'"), (r'"\ud800"', "surrogates")]
)
def test_repeated_or_unencodable_class_is_rejected(rules_path, entry, message):
    text = rules_path.read_text(encoding="utf-8")
    text = text.replace('"classes": {', f'"classes": {{{entry}: {{"rules": ["salary < 5"]}},')
    rules_path.write_text(text, encoding="utf-8")
    with pytest.raises(satvs.InputError, match=message):
        satvs.load(rules_path)


def test_rows_without_a_header_match_by_training_position(rules_path):
    (path := rules_path.with_name("new.csv")).write_text("x,5,2040-01-01\ny,5,2000-01-01\n")
    assert list_classes(rules_path, path, header=False) == [("yes",), ()]
    path.write_text("x,5,2040-01-01,no\n")
    assert satvs.apply(rules_path, path).wrong_rows == [1]


def test_generated_column_names_keep_their_numbers(tmp_path):
    rows = [[label, "a", "b", size] for label, size in [("yes", "big"), ("no", "small")]]
    satvs.rules(rows, header=False, target="column1").save(path := tmp_path / "rules.json")
    assert list_classes(path, rows, header=False) == [("yes",), ()]


def test_other_columns_are_carried_through_unchanged(rules_path, cli):
    header = ["my  note", "salary", "signup"]
    notes = ["two  spaces", "two\nlines", " indented", "cafe\u0301", "NA", "?", "'=1", "=2", "007"]
    with (path := rules_path.with_name("new.csv")).open("w", newline="", encoding="utf-8") as file:
        rows = ([note, "1.50", "2040-01-01"] for note in notes)
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([header, *rows])
    assert cli("apply", rules_path, path, "--na", "NA", "-o", path.with_name("out.csv")).status == 0
    with path.with_name("out.csv").open(newline="", encoding="utf-8") as file:
        output_header, *output_rows = csv.reader(file)
    assert output_header == [*header, "classes", "rules"]
    expected_notes = ["'=2" if note == "=2" else note for note in notes]
    assert [row[:4] for row in output_rows] == [
        [note, "1.50", "2040-01-01", "yes"] for note in expected_notes
    ]


def test_apply_without_rows_prints_code(rules_path, cli):
    result = cli("apply", rules_path, "--format", "sql", "--dialect", "duckdb")
    assert result.out == """"salary" <= 987051 AND "signup" > DATE '2031-03-20'\n"""
    predicate = eval(cli("apply", rules_path, "--format", "python").out, {})
    assert [predicate(row) for row in ROWS] == [row["bonus"] == "yes" for row in ROWS]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "needs a table NEW"),
        (("new.csv", "--format", "sql"), "takes no NEW"),
        (("--format", "python", "--dialect", "mysql"), "requires --format sql"),
    ],
)
def test_conflicting_arguments_are_refused(rules_path, cli, arguments, message):
    result = cli("apply", rules_path, *arguments)
    assert result.status == 2 and message in result.err
