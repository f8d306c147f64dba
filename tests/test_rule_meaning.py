"""A rule means what it prints: in `apply`, `accepts`, Python source, SQL and the estimators.

The variable `SATVS_TEST_SEEDS` sets the number of tables for each kind of column.
"""

import csv
import os
import random
from contextlib import closing
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from itertools import product

import pandas as pd
import pytest

import satvs
from satvs.bitset import iter_runs
from satvs.model.attributes import Nominal
from satvs.model.schema import Schema
from satvs.rule_learning.prediction.base import LabelledRule
from satvs.rule_learning.prediction.rule_list import RuleList
from satvs.sklearn import RuleSetClassifier
from tests.databases import DIALECTS, connect_database
from tests.untidy_tables import (
    KIND_NAMES,
    ColumnKind,
    UntidyTable,
    check_sql,
    make_untidy_table,
    spell_plainly,
)

SEED_COUNT = int(os.environ.get("SATVS_TEST_SEEDS", 1))
CASES = [(kind_name, seed) for kind_name in KIND_NAMES for seed in range(SEED_COUNT)]


@pytest.fixture(params=DIALECTS)
def database(request):
    database = connect_database(request.param)
    with closing(database.connection):
        yield database


def is_within_printed_bounds(attribute, mask, value):
    """Compare the typed `value` with the bounds that the logic notation prints for `mask`."""
    if attribute.is_temporal:
        parse_bound = datetime.fromisoformat
        is_date = type(value) is date
        value = datetime.combine(value, time()) if is_date else value.replace(tzinfo=None)
    else:
        parse_bound, value = Decimal, Decimal(str(value))
    ranges = (attribute.get_range(*run) for run in iter_runs(mask & attribute.known_values_mask))
    return any(
        (not low or value > parse_bound(low.value))
        and (not high or value <= parse_bound(high.value))
        for low, high in ranges
    )


@cache
def learn_case(kind_name, seed):
    """Return a table, its exact rules, and whether they accept each of its rows as printed."""
    rng = random.Random(f"{kind_name} {seed}")
    table = make_untidy_table(rng, kind_name)
    language = rng.choice(["conjunction", "sets"])
    rule_set = satvs.rules(table.training_rows, positive="yes", language=language)
    dataset = rule_set.dataset

    def passes_test(index, mask, value):
        attribute, name = dataset.schema[index], list(table.kinds)[index]
        if attribute.is_continuous and value is not None:
            return is_within_printed_bounds(attribute, mask, value)
        rows = zip(table.typed_rows, dataset.codes[:, index].tolist(), strict=False)
        code = next((code for row, code in rows if row[name] == value), attribute.size - 1)
        return bool(mask >> code & 1)

    expected = [
        any(
            all(passes_test(index, term[index], value) for index, value in enumerate(row.values()))
            for term in rule_set.hypothesis.terms
        )
        for row in table.typed_rows
    ]
    errors = [(label == "yes") != bit for label, bit in zip(table.labels, expected, strict=False)]
    assert sum(errors) == rule_set.errors
    return table, rule_set, expected


@pytest.mark.parametrize(("kind_name", "seed"), CASES)
def test_apply_accepts_and_python_source_agree(tmp_path, kind_name, seed):
    table, rule_set, expected = learn_case(kind_name, seed)
    rule_set.save(rules_path := tmp_path / "rules.json")
    with (csv_path := tmp_path / "new.csv").open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, ["note", *table.kinds], restval="carried")
        writer.writeheader()
        writer.writerows(table.text_rows)
    for source in csv_path, pd.DataFrame(table.typed_rows, dtype=object).assign(note="carried"):
        for rules in rule_set, rules_path:
            assert [p.classes == ("yes",) for p in satvs.apply(rules, source)] == expected
    sources = rule_set.hypothesis.to_python(), satvs.load(rules_path).to_python()
    for predicate in rule_set.hypothesis.accepts, *(eval(source, {}) for source in sources):
        assert list(map(predicate, table.text_rows)) == expected
        assert list(map(predicate, table.typed_rows)) == expected
    assert satvs.load(rules_path).to_sql() == rule_set.hypothesis.to_sql()


@pytest.mark.parametrize(("kind_name", "seed"), CASES)
def test_sql_agrees_on_typed_and_text_columns(database, kind_name, seed):
    table, rule_set, expected = learn_case(kind_name, seed)
    check_sql(database, table, rule_set.hypothesis.to_sql, database.filter_rows, expected)


@cache
def fit_estimator(kind_name):
    """Return a table, an estimator fitted on its texts, and its prediction for each row."""
    table = make_untidy_table(random.Random(kind_name), kind_name)
    frame = pd.DataFrame(table.text_rows)
    rows = zip(table.labels, table.typed_rows, strict=False)
    labels = ["it's both" if row == table.typed_rows[0] else label for label, row in rows]
    estimator = RuleSetClassifier().fit(frame[: len(labels)], labels, [20] * len(labels))
    assert estimator.n_rules_
    return table, estimator, estimator.predict(frame).tolist()


@pytest.mark.parametrize("kind_name", KIND_NAMES)
def test_estimator_agrees_with_its_saved_rule_list(tmp_path, kind_name):
    table, estimator, expected = fit_estimator(kind_name)
    assert estimator.predict(pd.DataFrame(table.typed_rows, dtype=object)).tolist() == expected
    estimator.save(path := tmp_path / "model.json")
    rule_list = satvs.load(path)
    for rows in table.text_rows, table.typed_rows:
        assert [p.prediction for p in satvs.apply(path, rows)] == expected
        assert list(map(eval(rule_list.to_python(), {}), rows)) == expected
    pairs = list(zip(rule_list.hypotheses, rule_list.rules, strict=True))
    assert expected == [
        next((rule.label for h, rule in pairs if h.accepts(row)), rule_list.default_label)
        for row in table.text_rows
    ]


@pytest.mark.parametrize("kind_name", KIND_NAMES)
def test_estimator_agrees_with_its_sql(database, kind_name):
    table, estimator, expected = fit_estimator(kind_name)
    check_sql(database, table, estimator.to_sql, database.select_values, expected)


@pytest.mark.parametrize("name", ["cell", "cell_text", "d", "fraction"])
@pytest.mark.parametrize("date_format", ["%Y%m%d", "%d.%m.%Y %H:%M"])
def test_declared_date_format_under_the_name_of_an_sql_alias(database, name, date_format):
    moments = [datetime(2024, 2, 27) + timedelta(days) for days in range(6)]
    texts = [moment.strftime(date_format) for moment in moments]
    expected = [moment.month == 3 for moment in moments]
    rows = {name: texts, "hit": expected}
    hypothesis = satvs.rules(rows, schema={name: {"date": date_format}}).hypothesis
    predicate = eval(hypothesis.to_python(), {})
    assert [predicate({name: value}) for value in texts + moments] == 2 * expected
    kinds = {name: ColumnKind("TIMESTAMP", moments, spell_plainly)}
    table = UntidyTable(kinds, [{name: m} for m in moments], [{name: t} for t in texts], [])
    check_sql(database, table, hypothesis.to_sql, database.filter_rows, expected)


@pytest.mark.parametrize("maximum", [1, 4])
def test_fraction_in_an_integer_range_is_compared_with_the_printed_bounds(database, maximum):
    cases = list(product(range(maximum + 1), [False, True], [False, True]))
    rows = [{"n": n, "a": a, "b": b, "hit": b if n else a} for n, a, b in cases]
    rule_set = satvs.rules(rows, schema={"n": {"integers": [0, maximum]}})
    new_rows = [{"n": n, "a": False, "b": True} for n in (0, 0.5, 1, 1.5, None)]
    expected = [False, False, True, maximum > 1, False]  # The rule prints `n ≥ 1` or `n = 1`.
    predictions = satvs.apply(rule_set, new_rows)
    assert [bool(p.classes) for p in predictions] == expected
    assert [bool(p.undecided) for p in predictions] == [False, False, False, False, True]
    assert list(map(rule_set.hypothesis.accepts, new_rows)) == expected
    column_types = {"n": "REAL", "a": "BOOLEAN", "b": "BOOLEAN"}
    database.load_rows(column_types, [row.values() for row in new_rows])
    assert database.filter_rows(rule_set.hypothesis.to_sql(database.dialect)) == expected


@pytest.mark.parametrize(
    ("positives", "logic", "accepted"),
    [
        ([0], "n = 0", [0]),
        ([3], "n = 3", [3]),
        ([0, 1], "n ≤ 1", [-1, -0.5, 0, 1]),
        ([2, 3], "n ≥ 2", [2, 3, 3.5, 4]),
    ],
)
def test_number_outside_an_integer_range_is_compared_with_the_printed_bounds(
    database, tmp_path, positives, logic, accepted
):
    rows = [{"n": n, "hit": n in positives} for n in range(4)]
    rule_set = satvs.rules(rows, schema={"n": {"integers": [0, 3]}})
    rule_set.save(path := tmp_path / "rules.json")
    hypothesis = rule_set.hypothesis
    assert hypothesis.logic == logic
    new_rows = [{"n": n} for n in (-1, -0.5, 0, 1, 2, 3, 3.5, 4)]
    expected = [row["n"] in accepted for row in new_rows]
    assert [bool(p.classes) for p in satvs.apply(path, new_rows)] == expected
    for predicate in hypothesis.accepts, eval(hypothesis.to_python(), {}):
        assert list(map(predicate, new_rows)) == expected
    kinds = {"n": ColumnKind("REAL", [], spell_plainly)}
    table = UntidyTable(kinds, new_rows, [{"n": str(row["n"])} for row in new_rows], [])
    check_sql(database, table, hypothesis.to_sql, database.filter_rows, expected)


@pytest.mark.parametrize("sql_type", ["DOUBLE PRECISION", "DECIMAL(12, 3)"])
def test_point_separates_thousands_only_in_a_text_column(database, sql_type):
    texts = ["-3.000,5", "-2.000", "-900,5", "2,5", "900", "1.100", "2.000,5"]
    rule_set = satvs.rules({"x": texts, "hit": [abs(i - 3) > 1 for i in range(len(texts))]})
    assert rule_set.hypothesis.logic in ("x ≤ -1450.25 ∨ x > 1000", "x > 1000 ∨ x ≤ -1450.25")
    cases = [
        ("1,234", 1.234, False),
        ("-1,789", -1.789, False),
        ("999,125", 999.125, False),
        ("1.234", 1234, True),
        ("-1.789", -1789, True),
        ("1.234.567", 1234567, True),
        ("-1234.567", -1234.567, False),
    ]
    text_rows, typed_rows = ([{"x": case[index]} for case in cases] for index in (0, 1))
    expected = [is_accepted for _, _, is_accepted in cases]
    assert list(map(rule_set.hypothesis.accepts, text_rows + typed_rows)) == 2 * expected
    kinds = {"x": ColumnKind(sql_type, [], spell_plainly, is_canonical=False)}
    table = UntidyTable(kinds, typed_rows, text_rows, [])
    check_sql(database, table, rule_set.hypothesis.to_sql, database.filter_rows, expected)


def test_trailing_minus_is_read_where_training_had_no_negative_number(database):
    texts = ["1,5", "2,5", "3,5", "7,5", "8,5", "9,5"]
    hypothesis = satvs.rules({"x": texts, "hit": 3 * [False] + 3 * [True]}).hypothesis
    text_rows, typed_rows = [{"x": "8,5-"}, {"x": "8,5"}], [{"x": -8.5}, {"x": 8.5}]
    expected = [False, True]
    for predicate in hypothesis.accepts, eval(hypothesis.to_python(), {}):
        assert list(map(predicate, text_rows)) == expected
    kinds = {"x": ColumnKind("REAL", [], spell_plainly, is_canonical=False)}
    table = UntidyTable(kinds, typed_rows, text_rows, [])
    check_sql(database, table, hypothesis.to_sql, database.filter_rows, expected)


def test_no_value_or_label_ends_its_string_literal(database):
    rng = random.Random(0)
    pieces = ["'", "\\", '"', "--", "/*", ";", "%", "$$", "x", "\\'", "`", "é"]
    texts = tuple(dict.fromkeys("".join(rng.choices(pieces, k=4)) + "\\" * n for n in [0, 1] * 25))
    schema = Schema((Nominal("a", texts),))
    rules = tuple(LabelledRule((1 << code,), text) for code, text in enumerate(texts))
    rule_list = RuleList(schema, "label", texts, rules, "\\")
    database.load_rows({"a": "TEXT"}, [[text] for text in (*texts, "other")])
    modes = {
        "mysql": "SET sql_mode = 'NO_BACKSLASH_ESCAPES'",
        "postgres": "SET standard_conforming_strings = off",
    }
    for statement in ["SELECT 1", modes.get(database.dialect, "SELECT 1")]:
        database.run_statement(statement)
        for dialect in [database.dialect] + [None] * (database.dialect != "mysql"):
            assert database.select_values(rule_list.to_sql(dialect)) == [*texts, "\\"]


def test_dialects_give_the_plain_form():
    rows = [{"tenure": n, "plan": "ab"[n % 2], "left": n <= 15 and n % 2 == 0} for n in (2, 3, 14)]
    rows += [{"tenure": n, "plan": "a", "left": False} for n in (17, 20, 30)]
    hypothesis = satvs.rules(rows).hypothesis
    for dialect in ("sqlite", "duckdb", "postgres"):
        assert hypothesis.to_sql(dialect) == """"tenure" <= 15.5 AND "plan" = 'a'"""
    assert hypothesis.to_sql("mysql").startswith("`tenure` <= 15.5 AND ")
    with pytest.raises(
        satvs.InputError, match=r"dialect must be one of .* did you mean 'postgres'"
    ):
        hypothesis.to_sql("postgresql")
