import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

import satvs
from satvs.solvers.sat_names import SOLVERS
from satvs.version_space.summary import count_hypothesis_space
from satvs.version_space.version_space import VersionSpace
from tests.brute import make_random_case


def parse_rows(text):
    return [dict(zip("xyz", row[1:], strict=False)) | {"label": row[0]} for row in text.split()]


def collect_vectors(hypotheses):
    return {hypothesis.vector for hypothesis in hypotheses}


def test_enjoysport_matches_the_textbook():
    space = satvs.learn(example="enjoysport")
    summary = space.summary()
    assert (summary.instance_space, summary.hypothesis_space, summary.count) == (96, 973, 6)
    assert collect_vectors(space.specific) == {"<Sunny, Warm, ?, Strong, ?, ?>"}
    assert collect_vectors(space.general) == {"<Sunny, ?, ?, ?, ?, ?>", "<?, Warm, ?, ?, ?, ?>"}
    dataset = space.problem.dataset
    counts = [satvs.learn(dataset.select_rows(slice(length))).count() for length in range(5)]
    assert counts == [973, 64, 32, 28, 6]
    assert "Sky(Sunny) ∧ Wind(Strong)" in space
    assert "Wind(Strong)" not in space


@pytest.mark.parametrize(
    ("example", "options", "count"),
    [
        ("enjoysport", {"open": True}, 6),
        ("enjoysport", {"language": "sets"}, 12),
        ("enjoysport", {"language": "sets", "open": True}, 192),
        ("enjoysport", {"terms": 2}, 5867),
        ("enjoysport", {"terms": 2, "open": True}, 3248),
        ("enjoysport", {"noise": 1}, 36),
        ("sky", {}, 0),
        ("sky", {"language": "sets"}, 32),
        ("sky", {"language": "sets", "open": True}, 64),
        ("rectangles", {}, 42),
    ],
)
def test_known_counts(example, options, count):
    space = satvs.learn(example=example, **options)
    assert space.count() == len(set(space)) == count


def test_general_boundary_is_independent_of_row_order():
    for rows in permutations(parse_rows("+aaa -bab -abb -bba")):
        space = satvs.learn(list(rows))
        assert space.count() == 4
        assert collect_vectors(space.general) == {"<a, a, ?>", "<a, ?, a>", "<?, a, a>"}


def test_single_member_space_is_converged():
    space = satvs.learn(parse_rows("+01 -11 -00"))
    assert space.summary().status == "converged"
    assert collect_vectors(space) == {"<0, 1>"}


def test_given_restricts_the_general_boundary():
    space = satvs.learn(example="enjoysport", given="Sky(Sunny) ∧ (Temp(Warm) ∨ Wind(Strong))")
    assert collect_vectors(space.general) == {
        "<Sunny, Warm, ?, ?, ?, ?>",
        "<Sunny, ?, ?, Strong, ?, ?>",
    }


def test_adding_rows_and_intersecting():
    rows = parse_rows("+aaa -bab -abb -bba")
    expected = {"<a, a, a>", "<a, a, ?>", "<a, ?, a>", "<?, a, a>"}
    assert collect_vectors(satvs.learn(rows[:2]) & satvs.learn(rows[2:])) == expected
    assert (
        collect_vectors(satvs.learn(rows[:3]).add({"x": "b", "y": "b", "z": "a"}, False))
        == expected
    )
    with pytest.raises(satvs.InputError, match="differ in noise"):
        satvs.learn(rows) & satvs.learn(rows, noise=1)


def test_given_holds_after_a_new_value():
    space = satvs.learn(parse_rows("+aa -bb"), given="x=a").add({"x": "c", "y": "c"}, False)
    assert collect_vectors(space) == {"<a, a>", "<a, ?>"}


@pytest.mark.parametrize("limit", [0, None])
def test_summary_without_limit_lists_all_members(limit):
    # Each negative differs in its own pair of attributes, so G has 2⁵ members.
    positive = {f"x{index}": "a" for index in range(10)} | {"label": "yes"}
    negatives = [
        positive | {f"x{index}": "b", f"x{index + 5}": "b", "label": "no"} for index in range(5)
    ]
    space = satvs.learn([positive, *negatives])
    assert len(space.summary().general.members) == 20
    summary = space.summary(limit)
    assert (len(summary.specific.members), len(summary.general.members)) == (1, 32)
    assert not summary.to_json()["truncated"]


@pytest.mark.parametrize("limit", [0, None])
def test_diagnose_without_limit_lists_all_repairs(limit):
    # Each of 5 instances has both labels, and any subset of them is a hypothesis: 2⁵ repairs.
    rows = [{"x": value, "label": label} for value in "abcde" for label in ("yes", "no")]
    space = satvs.learn(rows, language="sets")
    assert len(space.diagnose().repairs) == 20
    assert len(space.diagnose(limit=limit).repairs) == 32


@pytest.mark.parametrize("limit", [-1, 1.5, "3"])
@pytest.mark.parametrize("method", ["summary", "diagnose", "to_svg", "to_dot"])
def test_invalid_limit_is_an_input_error(method, limit):
    with pytest.raises(satvs.InputError, match="limit must be an integer >= 0"):
        getattr(satvs.learn(example="sky"), method)(limit=limit)


def test_boundaries_are_sequences():
    general = satvs.learn(parse_rows("+aaa -bab -abb -bba")).general
    members = list(general)
    assert [general[0], general[-1]] == [members[0], members[2]]
    assert general[1:] == members[1:] and general[::-1] == members[::-1]
    with pytest.raises(IndexError):
        general[3]


@pytest.mark.parametrize("solver", SOLVERS)
def test_results_are_independent_of_the_solver(solver):
    rng = random.Random(7)
    for _ in range(25):
        case = make_random_case(rng, max_hypotheses=300)
        space = VersionSpace(case.to_problem(solver=solver))
        assert list(space) == list(VersionSpace(case.to_problem()))
        assert set(map(case.decode_hypothesis, space.general)) == case.general
        assert set(map(case.decode_hypothesis, space.specific)) == case.specific


@pytest.mark.parametrize("options", [{}, {"terms": 2}, {"noise": 1}])
def test_space_is_thread_safe(options):
    def run_queries(space):
        return space.summary().to_json(), list(space), space.suggest(), "Sky(Sunny)" in space

    expected = run_queries(satvs.learn(example="enjoysport", **options))
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(run_queries, [satvs.learn(example="enjoysport", **options)] * 6))
    assert results == [expected] * 6


def test_space_survives_pickling():
    space = satvs.learn(example="enjoysport", terms=2)
    assert space.count() == pickle.loads(pickle.dumps(space)).count() == 5867


@pytest.mark.parametrize("order", list(permutations(range(4))))
def test_capped_boundary_lists_fewest_conditions_first(order):
    # Each negative differs in the first attribute and one other: G is that one, or the other three.
    rows = ["aaaa+", "bbaa-", "baba-", "baab-"]
    data = [{f"x{index}": row[index] for index in order} | {"label": row[4]} for row in rows]
    general = satvs.learn(data).summary(limit=1).general
    assert ([member.logic for member in general.members], general.count) == (["x0(a)"], 2)


def test_hypothesis_space_of_two_terms_matches_brute_force():
    for seed in range(150):
        case = make_random_case(random.Random(seed), 2, noise=0, bias=False, max_hypotheses=2000)
        assert count_hypothesis_space(case.to_problem()) == len(case.hypotheses), case
