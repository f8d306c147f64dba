import random
from contextlib import suppress

import numpy as np
import pytest

from satvs import InputError, LimitError
from satvs.formulas.binding import bind_formulas, bind_formulas_exactly
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.normal_form import expand_to_dnf
from satvs.model.attributes import IntegerRange, Nominal, Numeric, Ordered, Taxonomy
from satvs.model.evaluation import evaluate_formula
from satvs.model.schema import Schema
from tests.random_formulas import (
    SPECIAL_NAMES,
    list_all_rows,
    list_coded_instances,
    make_random_formula,
    make_random_terms,
    make_special_name_schema,
)

SCHEMA = Schema(
    (
        Nominal("Sky", ("Sunny", "Cloudy", "Rainy")),
        Nominal("Wind", ("Strong", "Weak"), aliases=(("Light", "Weak"),)),
        Nominal("v", ("no", "yes")),
        Nominal("population", ("v", "or"), is_open=True, has_missing=True),
        Ordered("size", ("small", "medium", "large")),
        IntegerRange("n", tuple("0123")),
        Numeric("x", ("1", "2", "4")),
        Taxonomy("shape", ("square", "triangle", "circle"), nodes=(("polygon", 3),)),
    )
)


def normalise_formula(text):
    schema, (formula,) = bind_formulas([text], SCHEMA)
    return Hypothesis(schema, tuple(expand_to_dnf(formula, schema))).logic


@pytest.mark.parametrize(
    ("text", "logic"),
    [
        ("Sky=Sunny and not Wind=Light", "Sky(Sunny) ∧ Wind(Strong)"),
        ("sky(SUNNY) v Sky == 'Cloudy'", "(Sky(Sunny) ∨ Sky(Cloudy))"),
        ("Sky not in {Sunny, Cloudy}", "Sky(Rainy)"),
        ("Sky(Sunny) ∧ Sky(Rainy)", "⊥"),
        ("v v v ^ v", "v(yes)"),
        ("~v*population(v)", "v(no) ∧ population(v)"),
        ("population != or & population != missing", "¬(population(or) ∨ population(missing))"),
        ("population(new)", "population(new)"),
        ("size > small", "size ≥ medium"),
        ("large > size >= medium", "size(medium)"),
        ("0.5 < n <= 2", "1 ≤ n ≤ 2"),
        ("2 > n", "n ≤ 1"),
        ("n = 2.0", "n = 2"),
        ("x <= 2.01", "x ≤ 3"),
        ("x < 2", "x ≤ 1.5"),
        ("x in (-inf, 100]", "⊤"),
        ("x(missing)", "⊥"),
        ("shape(square)+shape(triangle)", "shape(polygon)"),
        ("Sky(Sunny)->false", "(Sky(Cloudy) ∨ Sky(Rainy))"),
        ("v<->true", "v(yes)"),
        ("v<=>n<2=>false", "(v(yes) ∧ n ≥ 2) ∨ (v(no) ∧ n ≤ 1)"),
        ("v=>false", "v(no)"),
        ("false & v <-> false | false -> false", "⊥"),
        ("<Sunny, ?, ?, ?, ?, [1, 2], ?, polygon>", "Sky(Sunny) ∧ 1 ≤ n ≤ 2 ∧ shape(polygon)"),
        ("<Wind=Weak, Sky=?, n!=0>", "Wind(Weak) ∧ n ≥ 1"),
        ("<Ø, Ø, …>", "⊥"),
        ("(Sunny, ?, ?, ?, ?, [1, 2], ?, ?)", "Sky(Sunny) ∧ 1 ≤ n ≤ 2"),
        ("({Sunny}, ?, ?, ?, ?, ?, ?, ?,) & (v)", "Sky(Sunny) ∧ v(yes)"),
        ("((Sky=Sunny, v=?) | (Wind=Weak, v=?))", "Sky(Sunny) ∨ Wind(Weak)"),
        ("['sunny', '?', '?', '?', '?', 2, '?', '?']", "Sky(Sunny) ∧ n = 2"),
        ("['Sunny' 'Weak' '?' '?' '?' '?' '?' '?']", "Sky(Sunny) ∧ Wind(Weak)"),
        ("('∅', '∅')", "⊥"),
        ("{<Sky=Sunny>, [Wind=Weak]}", "Sky(Sunny) ∨ Wind(Weak)"),
        ("{} | v", "v(yes)"),
        ("v xor true", "v(no)"),
        ("v ⊕ v ⊕ v", "v(yes)"),
        ("v XOR v xor v xor v", "⊥"),
        ("v xor v & false", "v(yes)"),
        ("true | v xor true", "⊤"),
        ("<{}, {}, ...>", "⊥"),
        ("<Sky=Sunny> ∨ <Wind=Weak>", "Sky(Sunny) ∨ Wind(Weak)"),
    ],
)
def test_accepted_syntax(text, logic):
    assert normalise_formula(text) == logic


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "empty"),
        ("Sky(Sunny", r"position 10: unexpected end of input, expected '\)'"),
        ("Sky(Sunny))", "position 11: unmatched"),
        ("Sky(Sunny) an v", "position 12: .*did you mean 'and'"),
        ("Sky(Very Sunny)", 'needs "quotes"'),
        ('Sky("Sunny)', "position 5: unterminated string"),
        ("v & Skyy(Sunny)", "position 5: there is no attribute 'Skyy'; did you mean 'Sky'"),
        ("Sky(Suny)", "position 5: .*only Sunny, Cloudy, Rainy; did you mean 'Sunny'"),
        ("Sunny", r"did you mean Sky\(Sunny\)"),
        ("Sky", "needs a value"),
        ("Sky < Rainy", "no order"),
        ("x < big", "compared as a number"),
        ("n = 7", "from 0 to 3"),
        ("v & v ^ v", "position 7: .*ambiguous.*xor"),
        ("(Sunny, ?)", "2 entries for 8 attributes"),
        ("{v, v", "position 6: unexpected end of input, expected ',' or '}'"),
        ("(v & v; v)", r"position 7: expected a connective such as & or \| or '\)', got ';'"),
        ("(v & v, v)", r"position 7: expected '\)', got ','$"),
        ("<Sunny,>", "position 8: expected a name or value or '{', got '>'$"),
        ("[a b, c]", "position 5: expected a name or value or ']', got ','$"),
        ("x in [1, 2", r"expected '\)' or ']'"),
        ("v &", "position 4: unexpected end of input, expected a name or value$"),
        ("1 < n > 2", "same direction"),
        ("<Sunny, ?>", "2 entries for 8 attributes"),
        ("x < 1e999999999999", "digits of a number"),
        ("__import__('os').getcwd()", "position"),
    ],
)
def test_error_reports_position_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        normalise_formula(text)


def test_unseen_value_logs_warning(caplog):
    schema = Schema((Nominal("Sky", ("Sunny", "AA"), is_open=True),))
    extended_schema, _ = bind_formulas(["Sky(Suny) | Sky(sunny) | Sky(Aa)"], schema)
    assert extended_schema[0].values == ("Sunny", "AA", "Suny", "Aa")
    assert "did you mean 'Sunny'" in caplog.text


def test_semantics_match_python_predicate():
    rng = random.Random(1)
    domains = {"Sky": ["Sunny", "Cloudy", "Rainy"], "v": [False, True], "n": [0, 1, 2, 3]}
    schema = Schema(tuple(SCHEMA[SCHEMA.attribute_indices[name]] for name in domains))
    codes = np.array(list_coded_instances(schema))
    for _ in range(300):
        text, predicate = make_random_formula(rng, domains, 3)
        expected = list(map(predicate, list_all_rows(domains)))
        _, (formula,) = bind_formulas([text], schema)
        assert evaluate_formula(formula, schema, codes).tolist() == expected, text
        dnf = Hypothesis(schema, tuple(expand_to_dnf(formula, schema)))
        assert dnf.evaluate_rows(codes).tolist() == expected, text


def test_print_parse_round_trip():
    rng = random.Random(2)
    for _ in range(700):
        schema = make_special_name_schema(rng)
        hypothesis = Hypothesis(schema, make_random_terms(rng, schema))
        codes = np.array(list_coded_instances(schema))
        for text in filter(None, [hypothesis.logic, hypothesis.vector, hypothesis.to_ascii()]):
            assert text.isprintable()
            bound_schema, (formula,) = bind_formulas([text], schema)
            assert bound_schema == schema, text
            assert (
                evaluate_formula(formula, schema, codes) == hypothesis.evaluate_rows(codes)
            ).all(), text


def test_fuzzed_text_raises_only_input_errors():
    rng = random.Random(3)
    words = [
        *SCHEMA.attribute_indices,
        "Sunny",
        "small",
        "polygon",
        "1",
        "2.5",
        "?",
        "Ø",
        "missing",
    ]
    operators = [*"()(){}[]<>,,=~&|'\"\\", "<=", "!=", "->", "<->", " in ", " v ", " not "]
    seeds = ["<Sky=Sunny, x=(1, 2], n=¬{1, 2}>", "1 < x <= 2 & ~(v | shape in {polygon})"]
    parsed_count = 0
    for _ in range(2000):
        text = rng.choice([*seeds, "", make_random_formula(rng, {"n": [0, 1], "v": [True]}, 1)[0]])
        for _ in range(rng.randint(1, 3)):
            offset, fragment = (
                rng.randint(0, len(text)),
                rng.choice(rng.choice([words, operators, SPECIAL_NAMES])),
            )
            text = text[:offset] + fragment + text[offset + rng.randint(0, 3) :]
        with suppress(InputError):
            rng.choice([bind_formulas, bind_formulas_exactly])([text], SCHEMA)
            parsed_count += 1
        with suppress(InputError):
            bind_formulas_exactly([text], None)
    assert parsed_count > 20


@pytest.mark.parametrize(
    "text",
    ["(" * 100_000 + "v" + ")" * 100_000, "{" * 100_000, "~" * 100_000 + "v", "v&" * 500_000 + "v"],
    ids=["parentheses", "braces", "negations", "length"],
)
def test_limits(text):
    with pytest.raises(LimitError):
        normalise_formula(text)


def test_long_chains_and_maximum_nesting():
    assert normalise_formula(" <-> ".join(["v"] * 2001)) == "v(yes)"
    assert normalise_formula("(v <-> " * 100 + "v" + ")" * 100) == "v(yes)"
    assert normalise_formula(" -> ".join(["v"] * 2000 + ["false"])) == "v(no)"


def test_dnf_expansion_limit():
    schema, (formula,) = bind_formulas_exactly(
        [" & ".join(f"(a{n} | b{n})" for n in range(40))], None
    )
    with pytest.raises(LimitError):
        expand_to_dnf(formula, schema)
