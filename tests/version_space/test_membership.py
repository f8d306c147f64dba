"""Whether a formula is a member of a version space, or of one of its boundaries."""

import random
from collections import Counter

import pytest

import satvs
from satvs.formulas.hypothesis import Hypothesis
from satvs.version_space.version_space import VersionSpace
from tests.brute import Case, make_random_case


@pytest.mark.parametrize("seed", range(4))
def test_membership_equals_brute_force(seed):
    rng = random.Random(seed)
    for _ in range(40):
        case = make_random_case(rng, max_hypotheses=300)
        space = VersionSpace(case.to_problem())
        unrestricted_case = Case(case.columns, [], [], "sets")
        for _ in range(3):
            terms = (
                rng.choice(case.hypotheses)
                if rng.random() < 0.6
                else rng.choices(unrestricted_case.all_terms, k=2)
            )
            membership = space.member(
                Hypothesis(space.problem.schema, tuple(map(case.encode_term, terms))).logic
            )
            extension = case.compute_extension(terms)
            assert membership.wrong_rows == case.find_misclassified_rows(terms)
            assert membership.in_language == (
                extension in map(case.compute_extension, case.hypotheses)
            )
            assert membership.member == (extension in map(case.compute_extension, case.members))


def test_membership_of_formula_with_unseen_value():
    space = satvs.learn(example="enjoysport", open=True)
    assert "Sky(Sunny) ∧ ¬Sky(Foggy)" in space
    assert not space.member("Sky(Sunny) ∨ Sky(Foggy)").in_language


def test_boundaries_contain_formulas():
    space = satvs.learn(example="enjoysport")
    assert "Sky(Sunny)" in space.general
    assert "Sky(Sunny) | (Sky(Sunny) & Temp(Warm))" in space.general
    assert "Sky(Sunny) ∧ Temp(Warm) ∧ Wind(Strong)" in space.specific
    assert "Sky(Sunny)" not in space.specific
    assert "Sky(Sunny) ∧ Temp(Warm)" not in space.general
    assert "Wind(Strong)" not in space.general
    assert "Sky(Sunny)" not in satvs.learn(example="sky").general
    assert all(member in space.general for member in space.general)
    with pytest.raises(satvs.InputError, match="Skye"):
        space.general.__contains__("Skye(Sunny)")


def test_boundary_membership_equals_brute_force():
    rng = random.Random(11)
    outcomes = Counter()
    for _ in range(80):
        case = make_random_case(rng, max_hypotheses=300)
        space = VersionSpace(case.to_problem())
        for boundary, expected in ((space.specific, case.specific), (space.general, case.general)):
            for terms in [*list(expected)[:2], *rng.choices(case.hypotheses, k=2)]:
                hypothesis = Hypothesis(space.problem.schema, tuple(map(case.encode_term, terms)))
                assert (hypothesis.logic in boundary) == (terms in expected)
                outcomes[terms in expected] += 1
    assert min(outcomes[True], outcomes[False]) > 50


def test_batch_membership_equals_linear_search():
    rng = random.Random(12)
    for _ in range(30):
        space = VersionSpace(make_random_case(rng, max_hypotheses=200).to_problem())
        for batch in space.blocks():
            expected = set(batch[::2])
            assert all((member in batch[::2]) == (member in expected) for member in batch[:20])


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Sky(Sunny) | Temp(Warm)", "Sky(Sunny) ∨ Temp(Warm)"),
        ("Temp(Warm) | Temp(Cold) & Sky(Sunny)", "Temp(Warm) ∨ (Sky(Sunny) ∧ Temp(Cold))"),
        ("Sky(Cloudy) | Sky(Sunny)", "Sky(Cloudy) ∨ Sky(Sunny)"),
        ("~(~Sky(Sunny) & ~Temp(Warm))", "Sky(Sunny) ∨ Temp(Warm)"),
        ("Sky(Sunny) | Sky(Sunny) & Temp(Warm)", "Sky(Sunny)"),
    ],
)
def test_member_answers_as_typed_if_that_is_a_member(typed, expected):
    membership = satvs.learn(example="enjoysport", terms=2).member(typed)
    assert (membership.member, membership.hypothesis.logic) == (True, expected)
