import csv
import math
import pickle
import random
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy

import satvs
from satvs.formulas.binding import bind_formulas
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.notation.latex import escape_latex
from satvs.formulas.notation.logic import format_value_code
from satvs.model.attributes import IntegerRange, Nominal, Numeric, Ordered
from satvs.model.evaluation import evaluate_formula
from satvs.model.schema import Schema
from tests.random_formulas import list_coded_instances, make_random_terms, make_special_name_schema

SKY = Nominal("Sky", ("Sunny", "Cloudy", "Rainy"), is_open=True, has_missing=True)
WIND = Nominal("Wind", ("Strong", "Weak"), aliases=(("Light", "Weak"),))
LENGTH = Numeric("a1", ("1.9", "3.0", "6.5"))


def make_hypothesis(attribute, mask):
    return Hypothesis(Schema((attribute,)), ((mask,),))


def evaluate_sql(condition, rows, column_type=""):
    """Return SQLite's value of `condition` for each of `rows`: 1, 0 or None."""
    columns = ", ".join('"' + name.replace('"', '""') + f'" {column_type}' for name in rows[0])
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({columns})")
        placeholders = ", ".join("?" * len(rows[0]))
        database.executemany(
            f"INSERT INTO t VALUES ({placeholders})", [[*r.values()] for r in rows]
        )
        return [result for (result,) in database.execute(f"SELECT {condition} FROM t")]


def evaluate_python(hypothesis, rows):
    predicate = eval(hypothesis.to_python(), {})
    results = list(map(predicate, rows))
    assert list(map(hypothesis.accepts, rows)) == results
    return results


@pytest.mark.parametrize(
    ("attribute", "mask", "logic", "entry"),
    [
        (SKY, 0b00001, "Sky(Sunny)", "Sunny"),
        (SKY, 0b01001, "(Sky(Sunny) ∨ Sky(missing))", "{Sunny, missing}"),
        (SKY, 0b11011, "¬Sky(Rainy)", "¬{Rainy}"),
        (SKY, 0b11001, "¬(Sky(Cloudy) ∨ Sky(Rainy))", "¬{Cloudy, Rainy}"),
        (SKY, 0b11111, "⊤", "?"),
        (LENGTH, 0b010, "2.45 < a1 ≤ 4.75", "(2.45, 4.75]"),
        (LENGTH, 0b101, "(a1 ≤ 2.45 ∨ a1 > 4.75)", "{(-∞, 2.45], (4.75, ∞)}"),
        (IntegerRange("x", tuple("01234")), 0b01110, "1 ≤ x ≤ 3", "[1, 3]"),
        (Ordered("size", ("S", "M", "L")), 0b011, "size ≤ M", "[S, M]"),
        (Nominal("bruises?", ("90-100", "b")), 1, "bruises?(90-100)", "90-100"),
        (Nominal("p-50", ("5more", "v")), 2, "p-50(v)", "v"),
        (Nominal("Air Temp", ("missing", "b")), 1, '"Air Temp"("missing")', '"missing"'),
    ],
)
def test_logic_and_vector(attribute, mask, logic, entry):
    assert make_hypothesis(attribute, mask).to_json() == {"logic": logic, "vector": f"<{entry}>"}


def test_term_and_column_order_is_preserved():
    schema = Schema((WIND, SKY))
    hypothesis = Hypothesis(schema, ((2, 1), (3, 0b11011)))
    assert str(hypothesis) == "(Wind(Weak) ∧ Sky(Sunny)) ∨ ¬Sky(Rainy)"
    assert hypothesis.to_ascii() == "(Wind(Weak) & Sky(Sunny)) | ~Sky(Rainy)"
    assert hypothesis.vector is None
    assert Hypothesis(schema, ()).to_json() == {"logic": "⊥", "vector": "<Ø, Ø>"}


def test_pickle_excludes_cached_row_evaluator():
    hypothesis = make_hypothesis(WIND, 2)
    assert hypothesis.accepts({"Wind": "Light"})
    pickled = pickle.dumps(hypothesis)
    assert b"RowEvaluator" not in pickled
    assert pickle.loads(pickled) == hypothesis
    assert pickle.loads(pickled).accepts({"Wind": "Light"})


def test_format_value_code():
    texts = [format_value_code(replace(SKY, values=("a b", "missing")), code) for code in range(4)]
    assert texts == ["a b", '"missing"', "missing", "(any other)"]


def make_stored_value(rng, attribute, code):
    """Return a random database representation of the value `code`."""
    if code >= len(attribute.values):
        blanks = [None, *(blank for blank in ("", "?") if blank not in attribute.values)]
        return rng.choice(blanks) if attribute.missing_mask >> code & 1 else "never seen"
    value = attribute.values[code]
    return rng.choice([value, float(value)]) if attribute.is_numeric else value


def test_sql_and_python_agree_with_coded_evaluation():
    rng = random.Random(1)
    for _ in range(400):
        schema = make_special_name_schema(rng)
        # The table readers never produce a blank value or one with surrounding whitespace.
        if any(not value or value != value.strip() for a in schema for value in a.values):
            continue
        hypothesis = Hypothesis(schema, make_random_terms(rng, schema))
        instances = rng.choices(list_coded_instances(schema), k=40)
        rows = [
            {a.name: make_stored_value(rng, a, code) for a, code in zip(schema, row, strict=True)}
            for row in instances
        ]
        expected = hypothesis.evaluate_rows(np.array(instances)).tolist()
        assert evaluate_sql(hypothesis.to_sql(), rows) == expected, hypothesis.to_sql()
        assert evaluate_python(hypothesis, rows) == expected, hypothesis.to_python()


def test_python_distinguishes_missing_from_the_string_none():
    rows = [{"Sky": value} for value in (None, math.nan, pd.NA, "", " ? ", "None", "nan")]
    assert evaluate_python(make_hypothesis(SKY, 0b01000), rows) == [True] * 5 + [False] * 2


@pytest.mark.parametrize("column_type", ["", "TEXT", "INTEGER", "REAL"])
def test_nominal_values_stored_as_numbers(column_type):
    legs = Nominal("legs", ("2", "4"), is_open=True)
    rows = [{"legs": value} for value in ("4", 4, 4.0, 2, 40)]
    expected = [True, True, True, False, False]
    assert evaluate_sql(make_hypothesis(legs, 0b010).to_sql(), rows, column_type) == expected
    assert evaluate_python(make_hypothesis(legs, 0b010), rows) == expected


def test_aliases_match_and_unknown_blank_fails_every_condition():
    rows = [{"Wind": value} for value in ("Light", "Strong", "", None)]
    assert evaluate_sql(make_hypothesis(WIND, 2).to_sql(), rows) == [1, 0, 0, None]
    assert evaluate_python(make_hypothesis(WIND, 2), rows) == [True, False, False, False]
    rows = [{"a1": value} for value in ("2", "", "?", None)]
    assert evaluate_sql(make_hypothesis(LENGTH, 1).to_sql(), rows) == [1, 0, 0, None]
    assert evaluate_python(make_hypothesis(LENGTH, 1), rows) == [True, False, False, False]


def test_yes_and_no_match_case_insensitively():
    rows = [{"a": a, "label": label} for a, label in [("Yes", "+"), ("yes", "+"), ("NO", "-")]]
    (hypothesis,) = satvs.learn(rows, schema={"a": ["yes", "no"]}).specific
    assert (
        evaluate_sql(hypothesis.to_sql(), rows)
        == evaluate_python(hypothesis, rows)
        == [True, True, False]
    )


def test_integer_range_predicates_agree_on_fractions_and_outliers():
    attribute = IntegerRange("n", tuple("0123"))
    rows = [{"n": value} for value in (-5, 0.5, 1, 1.5, 2, 2.5, 9)]
    for mask, expected in [
        (0b0011, [True, True, True, False, False, False, False]),
        (0b0110, [False, False, True, True, True, False, False]),
        (0b1100, [False, False, False, False, True, True, True]),
        (0b1000, [False] * 7),
    ]:
        hypothesis = make_hypothesis(attribute, mask)
        assert evaluate_sql(hypothesis.to_sql(), rows) == expected
        assert evaluate_python(hypothesis, rows) == expected


def test_numeric_missing_marker_fails_a_range_that_has_an_alias():
    table = [{"n": n, "ok": n != "5"} for n in ("one", "2", "5", "-999")]
    schema = {"n": {"integers": [0, 9], "aliases": {"one": 1}}}
    result = satvs.simplify("n <= 3", table, schema=schema, na="-999")
    rows = [{"n": value} for value in (1, 2, 5, -999)]
    assert evaluate_sql(result.to_sql("sqlite"), rows) == [1, 1, 0, 0]


def test_negation_without_schema_accepts_null():
    rows = [{"Sky": value} for value in ("Rainy", "Sunny", None)]
    assert evaluate_sql(satvs.simplify("~Sky(Rainy)").to_sql(), rows) == [0, 1, 1]


def test_python_compares_beyond_float_precision():
    times = ("1700000000000000001", "1700000000000000002")
    rows = [{"t": int(time)} for time in times]
    assert evaluate_python(make_hypothesis(Numeric("t", times), 1), rows) == [True, False]


def test_sql_of_many_terms_stays_within_sqlite_depth_limit():
    attribute = Nominal("a", tuple(f"v{n}" for n in range(3000)))
    hypothesis = Hypothesis(Schema((attribute,)), tuple((1 << n,) for n in range(2999)))
    assert evaluate_sql(hypothesis.to_sql(), [{"a": "v2998"}, {"a": "v2999"}]) == [1, 0]


def test_accepts_rejects_invalid_row():
    with pytest.raises(satvs.InputError, match="no 'Wind'; did you mean 'wind'"):
        make_hypothesis(WIND, 1).accepts({"wind": "Weak"})
    with pytest.raises(satvs.InputError, match="did you mean 'Weak'"):
        make_hypothesis(WIND, 1).accepts({"Wind": "Waek"})


@pytest.mark.parametrize(
    ("table", "label"), [("house-votes-84", "republican"), ("iris", "Iris-versicolor")]
)
def test_exported_rules_reproduce_training_labels(shared, table, label):
    path = shared / "uci" / f"{table}.csv"
    (hypothesis, *_) = satvs.rules(path, positive=label, language="sets").solutions
    rows = list(csv.DictReader(path.read_text().splitlines()))
    labels = [[*row.values()][-1] == label for row in rows]
    frame = pd.read_csv(path, na_values="?").to_dict("records")
    for records in (rows, frame):
        assert evaluate_sql(hypothesis.to_sql(), records) == labels
        assert evaluate_python(hypothesis, records) == labels


def test_sympy_round_trip():
    rng = random.Random(2)
    for _ in range(150):
        schema = make_special_name_schema(rng)
        hypothesis = Hypothesis(schema, make_random_terms(rng, schema))
        codes = np.array(list_coded_instances(schema))
        _, (formula,) = bind_formulas([pickle.loads(pickle.dumps(hypothesis.to_sympy()))], schema)
        assert (
            evaluate_formula(formula, schema, codes) == hypothesis.evaluate_rows(codes)
        ).all(), hypothesis


def test_sympy_expression_supports_printing_and_substitution():
    shape = Nominal("cap_shape", ("x1", "x2"), is_open=True)
    expression = Hypothesis(Schema((shape, LENGTH)), ((0b110, 1),)).to_sympy()
    assert sympy.pretty(expression, use_unicode=True) == "a1 ≤ 2.45 ∧ ¬cap_shape(x1)"
    assert r"\text{cap\_shape(x1)}" in sympy.latex(expression)
    assert expression.subs({"a1": 2, "cap_shape(x1)": False}) is sympy.true
    assert not sympy.satisfiable(expression & ~expression)
    assert sympy.simplify_logic(expression | ~expression) is sympy.true


def test_latex_escapes_names():
    assert make_hypothesis(SKY, 0b11011)._repr_latex_() == r"$\lnot \text{Sky}(\text{Rainy})$"
    assert (
        make_hypothesis(Nominal("a b", ("c\\", "d")), 1).to_latex()
        == r"\text{a b}(\text{c\textbackslash{}})"
    )
    assert escape_latex("50% a_b--c \\input{x}") == r"50\% a\_b-{}-c \textbackslash{}input\{x\}"
    assert escape_latex("x ≥ 1") == r"x $\geq$ 1"


def test_latex_has_no_unescaped_special_character():
    rng = random.Random(3)
    math_symbol = r"\$\\(land|top|leq|infty|ldots)\$"
    command_pattern = math_symbol + r"|\\(text[a-z]*|lnot|land|lor|top|bot|leq|geq|[#$%&_{}])"
    for _ in range(200):
        schema = make_special_name_schema(rng)
        remainder = re.sub(
            command_pattern, "", Hypothesis(schema, make_random_terms(rng, schema)).to_latex()
        )
        assert not re.search(r"[\\#$%&_^~\n]", remainder)
        assert remainder.count("{") == remainder.count("}")
