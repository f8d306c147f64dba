"""`rules` on the public tables in the shared directory."""

import pytest

import satvs


@pytest.mark.parametrize(
    ("table", "label", "conjunction", "sets"),
    [
        ("mushroom", "poisonous", 6, 3),
        ("tic-tac-toe", "positive", 8, 8),
        ("kr-vs-kp", "nowin", 23, 22),
        ("house-votes-84", "republican", 11, 7),
        ("car", "unacc", 18, 14),
        ("monks-2-test", "1", 142, 15),
    ],
)
def test_minimum_term_counts_of_public_tables(shared, table, label, conjunction, sets):
    for language, expected_terms in (("conjunction", conjunction), ("sets", sets)):
        rule_set = satvs.rules(shared / "uci" / f"{table}.csv", positive=label, language=language)
        assert (rule_set.terms, rule_set.errors, rule_set.proved) == (expected_terms, 0, True)


def test_numeric_tables(shared):
    setosa = satvs.rules(shared / "uci" / "iris.csv", positive="Iris-setosa")
    assert (setosa.terms, setosa.tests, setosa.proved) == (1, 1, True)
    wine = satvs.rules(shared / "uci" / "wine.csv")
    sizes = {label: (rule_set.terms, rule_set.tests) for label, rule_set in wine.items()}
    assert sizes == {"1": (1, 3), "2": (2, 6), "3": (1, 3)}
    assert wine.proved


def test_published_qca_solutions(shared):
    def find_solutions(table, **options):
        rule_set = satvs.rules(shared / "qca" / table, id="case", all=True, **options)
        return {
            frozenset(str(r.hypothesis) for r in rule_set.get_rules(h)) for h in rule_set.solutions
        }

    assert find_solutions("lipset.csv") == {frozenset({"DEV(1) ∧ STB(1)"})}
    assert find_solutions("lipset.csv", positive="0") == {frozenset({"DEV(0)", "STB(0)"})}
    conservative = {"DEV(1) ∧ URB(0) ∧ LIT(1) ∧ STB(1)", "DEV(1) ∧ LIT(1) ∧ IND(1) ∧ STB(1)"}
    assert find_solutions("lipset.csv", remainders="exclude") == {frozenset(conservative)}
    common = frozenset({"WS(1)", "ES(1) ∧ WM(1)", "QU(1) ∧ LP(1)"})
    assert find_solutions("krook.csv") == {common | {"ES(0) ∧ LP(1)"}, common | {"WM(1) ∧ LP(1)"}}


def test_contradictory_rows_are_reported(shared):
    rule_set = satvs.rules(shared / "uci" / "soybean.csv", positive="alternarialeaf-spot")
    assert (rule_set.contradictions, rule_set.errors) == ([[582, 601]], 1)
    assert "row 582 (line 583), row 601 (line 602)" in str(rule_set)


def test_objectives_that_allow_errors(shared):
    monks = shared / "uci" / "monks-3.csv"
    min_error_rules = satvs.rules(monks, language="sets", terms=2)
    assert (min_error_rules.wrong_rows, min_error_rules.proved) == ([4, 21, 64, 67, 68], True)
    min_term_rules = satvs.rules(monks, language="sets", noise=5)
    assert (min_term_rules.terms, min_term_rules.errors, min_term_rules.proved) == (2, 5, True)
    fitted_rules = satvs.rules(monks, language="sets", noise="auto")
    assert fitted_rules.finished and not fitted_rules.proved
    assert {4, 21, 64, 67, 68} <= set(fitted_rules.wrong_rows)


def test_a_finished_search_gives_the_same_rules_alone_and_among_other_classes(shared):
    car = shared / "uci" / "car.csv"
    rule_sets = satvs.rules(car, language="sets")
    assert rule_sets["acc"].to_json() == satvs.rules(car, language="sets", positive="acc").to_json()
