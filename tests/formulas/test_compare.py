import random

import pytest
import sympy

import satvs
from tests.random_formulas import list_all_rows, make_random_formula

# One representative of each class of values that the formulas can distinguish.
DOMAINS = {"E": [False, True], "c": ["p", "q", "other"], "x": [0.5, 1, 1.5, 2, 2.5]}


@pytest.fixture(
    params=[
        {},
        {"truth_table_max_instances": 0},
        {"truth_table_max_instances": 0, "direct_encoding_max_values": 0},
    ],
    ids=["truth table", "direct encoding", "order encoding"],
)
def search_method(request, set_tuning):
    set_tuning(**request.param)


@pytest.mark.usefixtures("search_method")
def test_relations_and_witnesses_against_brute_force():
    rng = random.Random(1)
    rows, observed_relations = list_all_rows(DOMAINS), set()
    for _ in range(250):
        (a, f), (b, g) = (make_random_formula(rng, DOMAINS, rng.randint(0, 2)) for _ in range(2))
        first, second = ({n for n, row in enumerate(rows) if h(row)} for h in (f, g))
        relations = {
            "equivalent": first == second,
            "more-general": first > second,
            "more-specific": first < second,
            "disjoint": not first & second,
            "overlapping": True,
        }
        comparison = satvs.compare(a, b)
        expected = next(name for name, holds in relations.items() if holds)
        assert comparison.relation == expected, (a, b)
        observed_relations.add(comparison.relation)
        for witness, accepting, rejecting, difference in (
            (comparison.only_first, f, g, first - second),
            (comparison.only_second, g, f, second - first),
        ):
            assert (witness is not None) == bool(difference)
            assert witness is None or (accepting(witness) and not rejecting(witness)), (a, b)
    assert len(observed_relations) == 5


@pytest.mark.parametrize(
    ("first", "second", "options", "relation"),
    [
        ("Sky(Sunny) ∧ Wind(Strong)", "Sky(Sunny)", {}, "more-specific"),
        ("Sky(Sunny)", "Sky(Rainy)", {}, "disjoint"),
        ("Sky(Sunny) ∨ Sky(Cloudy)", "¬Sky(Rainy)", {}, "more-specific"),
        ("Sky(Sunny) ∨ Sky(Cloudy)", "¬Sky(Rainy)", {"example": "enjoysport"}, "equivalent"),
        ("E ∧ I", "I & E", {}, "equivalent"),
        ("a", "A", {}, "overlapping"),
        ("~E", "E(no)", {}, "equivalent"),
        ("<Sunny, ?, ?>", "<Sunny, Warm, ?>", {}, "more-general"),
        ("<Ø, Ø>", "<a, b>", {}, "more-specific"),
        ("x < 3", "x <= 2", {}, "more-general"),
        ("x < 3", "x <= 2", {"schema": {"x": {"integers": [0, 9]}}}, "equivalent"),
        ("x < 3", "x <= 2", {"schema": {"x": {"numeric": True}}}, "more-general"),
        ("legs > 2", "legs(4)", {"schema": {"legs": [0, 2, 4]}}, "equivalent"),
        ("~(x <= 1)", "x > 1 & ~x(missing)", {}, "more-general"),
        (
            "not(yes) & in(a)",
            '"not"(yes)',
            {"schema": {"not": ["yes", "no"], "in": ["a"]}},
            "equivalent",
        ),
        ("true", "false", {}, "more-general"),
    ],
)
def test_relation_depends_on_domains(first, second, options, relation):
    assert satvs.compare(first, second, **options).relation == relation


def test_bound_is_not_rounded_to_a_table_threshold():
    table = [{"x": n, "label": "yes" if n < 3 else "no"} for n in (2, 3, 5)]
    comparison = satvs.compare("x <= 2.4", "x <= 2.45", table, numeric="x")
    assert 2.4 < comparison.only_second["x"] <= 2.45


def test_witness_preserves_precision():
    comparison = satvs.compare("x <= 1", "x < 1.00000000000000000002")
    assert comparison.only_second == {"x": "1.00000000000000000001"}


@pytest.mark.usefixtures("search_method")
def test_witness_prefers_known_values():
    comparison = satvs.compare("c != p & d != p", "c(q) & d(p) & false")
    assert comparison.only_first == {"c": "q", "d": "other"}


def test_hypothesis_and_sympy_arguments():
    specific = satvs.learn(example="enjoysport").specific[0]
    assert satvs.compare(specific, "~Sky(Cloudy) & ~Sky(Rainy)").relation == "more-specific"
    assert satvs.compare(specific, specific.to_sympy()).relation == "equivalent"
    a, b, c, x = sympy.symbols("E I S x")
    for expression, text in [
        (sympy.Xor(a, b, c), "E <-> I <-> S"),
        (sympy.Xor(a, b), "E <-> ~I"),
        (sympy.Equivalent(a, b, c), "E & I & S | ~E & ~I & ~S"),
        (sympy.ITE(a, b, c), "E & I | ~E & S"),
        (a >> (x <= sympy.Rational(5, 2)), "E -> x <= 2.5"),
        (sympy.Symbol("Sky(Sunny)") & sympy.Symbol("Sky(Rainy)"), "false"),
    ]:
        assert satvs.compare(expression, text).relation == "equivalent"
    with pytest.raises(satvs.InputError, match="expected a Boolean sympy expression, got Add"):
        satvs.compare(x + 1, "true")


def test_sympy_floats_keep_all_their_digits():
    x = sympy.Symbol("x")
    assert satvs.compare(x <= 1.0, x <= 1.0000000000000002).relation == "more-specific"
    assert satvs.compare(x <= 0.1, "x <= 0.1").relation == "equivalent"


def test_large_formulas():
    pairs = [(f"a{n}(p)", f"x > {n}") for n in range(400)]
    first = " | ".join(f"{a} & {b}" for a, b in pairs)
    second = "~(" + " & ".join(f"(~{a} | ~{b})" for a, b in pairs[:-1]) + ")"
    comparison = satvs.compare(first, second)
    assert comparison.relation == "more-general"
    assert comparison.only_first["a399"] == "p"
    assert comparison.only_first["x"] > 399


def test_bound_on_nominal_numbers_suggests_the_numeric_option():
    table = [{"x": n, "label": "yes" if n < 3 else "no"} for n in (2, 3, 5)]
    with pytest.raises(satvs.InputError, match="x is nominal and has no order; use numeric='x'"):
        satvs.compare("x <= 2", "true", table, nominal="x")


def test_command(cli):
    assert cli("compare", "E ∧ I", "I & E").status == 0
    result = cli("compare", "Sky(Sunny)", "Sky != Rainy", "--json")
    assert result.status == 1
    assert result.json == {
        "relation": "more-specific",
        "only_first": None,
        "only_second": {"Sky": "other"},
    }
    for option in (["--terms", "2"], ["--closed"], ["--solver", "none"]):
        result = cli("compare", "a", "b", *option)
        assert result.status == 2
        assert option[0] in result.err


def test_truth_table_lists_exactly_the_differences():
    rng = random.Random(2)
    domains = {"a": [False, True], "b": [False, True], "c": [False, True]}
    for _ in range(40):
        (first, f), (second, g) = (make_random_formula(rng, domains, 2) for _ in range(2))
        table = satvs.compare(first, second, table=True).table
        for row in list_all_rows(domains):
            matches = [
                (entry.first, entry.second)
                for entry in table
                if all(text == str(row[name]).lower() for name, text in entry.instance.items())
            ]
            assert matches == [(f(row), g(row))] * (f(row) != g(row)), (first, second)


def test_truth_table_shows_intervals_and_has_a_limit(cli):
    result = cli("compare", "x < 3 & Sky(Sunny)", "x <= 3 & Sky(Sunny)", "--table", "--json")
    assert result.json["table"] == [
        {"instance": {"x": "3", "Sky": "Sunny"}, "first": False, "second": True}
    ]
    result = cli("compare", " | ".join(f"p{index}" for index in range(17)), "true", "--table")
    assert result.status == 2
    assert "65,536" in result.err
