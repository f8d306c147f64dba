"""The unbiased learner against an enumeration of all sets of instances."""

import pickle
import random
from itertools import combinations

import pytest

import satvs
from satvs.encoding.dimacs_reader import read_export
from satvs.solvers.cnf import Cnf
from satvs.solvers.sat import Solver
from tests.brute import make_random_case

ENJOYSPORT = ("--example", "enjoysport", "--language", "unbiased")


def iter_small_cases(count):
    """Yield a case of at most 8 instances, its dataset, and its members after each row."""
    rng = random.Random(0)
    while count:
        case = make_random_case(
            rng, 1, 0, bias=False, kinds=("closed", "order", "integers", "tree")
        )
        if len(case.instances) <= 8:
            count -= 1
            sizes = range(len(case.instances) + 1)
            members = [{frozenset(s) for n in sizes for s in combinations(case.instances, n)}]
            for row, label in zip(case.rows, case.labels, strict=True):
                members.append({member for member in members[-1] if (row in member) == label})
            yield case, case.to_dataset(), members


def list_extensions(case, hypotheses):
    return [case.compute_extension(case.decode_hypothesis(h)) for h in hypotheses]


def list_boundaries(members):
    return tuple([select(members, key=len)] if members else [] for select in (min, max))


def test_queries_match_brute_force():
    for case, dataset, (*_, members) in iter_small_cases(60):
        space = satvs.learn(dataset, language="unbiased")
        assert space.count() == len(members)
        assert (space.is_consistent(), space.is_converged()) == (bool(members), len(members) == 1)
        assert sorted(list_extensions(case, space), key=sorted) == sorted(members, key=sorted)
        boundaries = (list_extensions(case, space.specific), list_extensions(case, space.general))
        assert boundaries == list_boundaries(members)
        if not members:
            continue
        assert set(list_extensions(case, space.sample(5, seed=0))) <= members
        assert space.general[0].logic in space.general
        assert (space.general[0].logic in space.specific) == (len(members) == 1)
        names = [column.name for column in case.columns]
        votes = space.classify([dict(zip(names, x, strict=True)) for x in case.instances])
        assert [vote.yes for vote in votes] == [
            sum(x in m for m in members) for x in case.instances
        ]
        suggestion = space.suggest()
        if len(members) == 1:
            assert suggestion.instance is None
        else:
            x = tuple(value or "?" for value in suggestion.instance.values())
            assert 2 * suggestion.yes == 2 * sum(x in m for m in members) == len(members)
        for hypothesis in random.Random(0).sample(case.hypotheses, min(3, len(case.hypotheses))):
            formula = satvs.Hypothesis(dataset.schema, tuple(map(case.encode_term, hypothesis)))
            assert (formula.logic in space) == (case.compute_extension(hypothesis) in members)


def test_traces_match_brute_force():
    for case, dataset, members_by_step in iter_small_cases(40):
        boundary_trace, list_trace = (
            satvs.trace(dataset, algorithm, language="unbiased")
            for algorithm in ("candidate-elimination", "list-then-eliminate")
        )
        for step, list_step, members in zip(
            [boundary_trace.start, *boundary_trace.steps],
            [list_trace.start, *list_trace.steps],
            members_by_step,
            strict=True,
        ):
            boundaries = (list_extensions(case, step.specific), list_extensions(case, step.general))
            assert boundaries == list_boundaries(members)
            assert step.count == list_step.count == len(members)
            assert set(list_extensions(case, list_step.members)) == members


def test_export_has_one_model_per_member_and_decodes(tmp_path):
    cnf_path, models_path = tmp_path / "space.cnf", tmp_path / "models"
    for case, dataset, (*_, members) in iter_small_cases(15):
        satvs.learn(dataset, language="unbiased").to_dimacs(cnf_path)
        export, cnf = read_export(cnf_path), Cnf()
        assert export.variable_count == len(case.instances)
        cnf.clauses = export.clauses
        solver, variables = Solver(cnf), range(1, export.variable_count + 1)
        assignments = (
            [v if bits >> v - 1 & 1 else -v for v in variables]
            for bits in range(2 ** len(variables))
        )
        lines = [f"v {' '.join(map(str, each))} 0" for each in assignments if solver.solve(each)]
        models_path.write_text("\n".join(lines) or "s UNSATISFIABLE")
        assert len(lines) == len(members)
        assert set(list_extensions(case, satvs.decode(cnf_path, models_path))) == members


def test_enjoysport_in_each_command(cli, tmp_path):
    payload = cli("learn", *ENJOYSPORT, "--json").json
    assert (payload["count"], payload["hypothesis_space"]) == (2**92, 2**96)
    assert payload["specific"][0]["logic"].count("∨") == 2
    assert payload["general"][0]["logic"] == (
        "¬(Sky(Rainy) ∧ Temp(Cold) ∧ Humidity(High) ∧ Wind(Strong) ∧ Water(Warm)"
        " ∧ Forecast(Change))"
    )
    assert "2^92 of 2^96 hypotheses fit." in cli("learn", *ENJOYSPORT).out
    assert cli("count", *ENJOYSPORT).out == f"{2**92}\n"
    assert cli("member", *ENJOYSPORT, "Sky(Sunny) xor Wind(Weak)").status == 0
    assert cli("member", *ENJOYSPORT, "Wind(Strong)", "--json").json["wrong_rows"] == [3]
    assert cli("suggest", *ENJOYSPORT, "--json").json["yes"] == 2**91
    assert cli("trace", *ENJOYSPORT, "--json").json["result"]["count"] == 2**92
    assert "p cnf 96 4\n" in cli("export", *ENJOYSPORT).out
    assert "\n1 -" in cli("export", *ENJOYSPORT, "--format", "wcnf").out
    assert "Rainy" in cli("draw", *ENJOYSPORT).out
    days = tmp_path / "days.csv"
    days.write_text(
        "Sky,Temp,Humidity,Wind,Water,Forecast\n"
        "Sunny,Warm,,Strong,Warm,Same\nSunny,,High,Strong,Warm,Same\nRainy,,High,Weak,Warm,Same\n"
    )
    rows = cli("classify", *ENJOYSPORT, days, "--json").json["rows"]
    assert [row["yes"] for row in rows] == [2**92, None, 2**91]
    assert cli("suggest", *ENJOYSPORT, "--pool", days, "--json").json["row"] == 3


def test_suggestion_satisfies_valid():
    space = satvs.learn(example="enjoysport", language="unbiased")
    assert space.suggest(valid="Sky(Cloudy)").instance["Sky"] == "Cloudy"
    pool = [space.suggest().instance | {"Sky": sky} for sky in ("Rainy", "Cloudy")]
    assert space.suggest(pool, valid="Sky(Cloudy)").row == 2


def test_added_rows_and_pickles_stay_unbiased():
    space = satvs.learn(example="enjoysport", language="unbiased")
    extended = space.add(["Rainy", "Warm", "High", "Weak", "Cool", "Same"], True)
    assert pickle.loads(pickle.dumps(extended & space)).count() == 2**91
    with pytest.raises(satvs.InputError, match="differ in language"):
        space & satvs.learn(example="enjoysport", language="sets")


def test_contradiction_is_named(cli, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("x,y\na,yes\nb,no\na,no\n")
    result = cli("learn", table, "--closed", "--language", "unbiased")
    assert result.status == 1
    assert "rows 1 and 3" in result.err


@pytest.mark.parametrize(
    "arguments",
    [
        ("learn", "--terms", 2),
        ("learn", "--noise", 1),
        ("count", "--given", "Sky(Sunny)"),
        ("trace", "--algorithm", "find-s"),
        ("enumerate",),
        ("rules",),
        ("diagnose",),
        ("report", "-o", "unwritten.html"),
    ],
)
def test_unsupported_commands_and_biases_are_rejected(cli, arguments):
    result = cli(*arguments, *ENJOYSPORT)
    assert (result.status, result.out) == (2, "")
    assert "--language unbiased" in result.err


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([{"x": "a", "y": "yes"}], {}, "closed=True"),
        ([{"x": n / 2, "y": "yes"} for n in range(20)], {}, "'x' is continuous"),
        (
            [{f"x{n}": value for n in range(17)} | {"y": "yes"} for value in "ab"],
            {"closed": True},
            "100,000 instances",
        ),
    ],
)
def test_domains_must_be_finite_and_small(rows, options, message):
    with pytest.raises(satvs.InputError, match=message):
        satvs.learn(rows, language="unbiased", **options)
