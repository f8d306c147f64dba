import random
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from pysat.examples.rc2 import RC2
from pysat.formula import CNF, WCNF
from pysat.solvers import Solver

import satvs
from satvs.encoding.dimacs_reader import read_export
from satvs.version_space.version_space import VersionSpace
from tests.brute import make_random_case

ENCODINGS = Path(__file__).parents[2] / "encodings"
FILES = tomllib.loads((ENCODINGS / "files.toml").read_text())


def run_external_solver(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return subprocess.run([program, *arguments], capture_output=True, text=True).stdout


@pytest.fixture
def cnf_path(tmp_path):
    path = tmp_path / "enjoysport.cnf"
    satvs.learn(example="enjoysport").to_dimacs(path)
    return path


def find_first_model(path):
    with Solver(bootstrap_with=CNF(from_file=str(path))) as solver:
        assert solver.solve()
        return solver.get_model()


def write_solver_output(directory, text):
    path = directory / "answer.txt"
    path.write_text(text)
    return path


@pytest.mark.parametrize("name", FILES)
def test_example_encodings_match_export(name, cli):
    assert cli("export", *FILES[name].split()).out == (ENCODINGS / name).read_text()


def test_picosat_finds_exactly_the_members(tmp_path):
    rng = random.Random(0)
    for _ in range(80):
        case = make_random_case(rng, max_hypotheses=400)
        VersionSpace(case.to_problem()).to_dimacs(cnf := tmp_path / "a.cnf")
        hypotheses = satvs.decode(
            cnf, write_solver_output(tmp_path, run_external_solver("picosat", "--all", cnf))
        )
        assert len(hypotheses) == len(case.members)
        assert set(map(case.decode_hypothesis, hypotheses)) == case.members


def test_cadical_finds_a_member_or_reports_unsat(tmp_path):
    rng = random.Random(1)
    for _ in range(30):
        case = make_random_case(rng, max_hypotheses=400)
        VersionSpace(case.to_problem()).to_dimacs(cnf := tmp_path / "a.cnf")
        hypotheses = satvs.decode(
            cnf, write_solver_output(tmp_path, run_external_solver("cadical", cnf))
        )
        assert len(hypotheses) == min(1, len(case.members))
        assert set(map(case.decode_hypothesis, hypotheses)) <= case.members


@pytest.mark.parametrize("uses_bit_string", [True, False])
def test_maxsat_optimum_is_the_minimum_error_count(tmp_path, uses_bit_string):
    rng = random.Random(2)
    for _ in range(40):
        case = make_random_case(rng, noise=0, max_hypotheses=400)
        VersionSpace(case.to_problem()).to_dimacs(path := tmp_path / "a.wcnf", "wcnf")
        with RC2(WCNF(from_file=str(path))) as solver:
            model, cost = solver.compute(), solver.cost
        assert cost == min(len(case.find_misclassified_rows(h)) for h in case.hypotheses)
        if model:
            values = (
                "".join("01"[v > 0] for v in model)
                if uses_bit_string
                else " ".join(map(str, model))
            )
            text = f"o {cost}\ns OPTIMUM FOUND\nv {values}\n"
            (best,) = satvs.decode(path, write_solver_output(tmp_path, text))
            assert len(case.find_misclassified_rows(case.decode_hypothesis(best))) == cost


def test_maxsat_model_without_a_proof_is_reported_with_its_cost(tmp_path, caplog):
    rng, unproved_count = random.Random(3), 0
    for _ in range(30):
        case = make_random_case(rng, noise=0, max_hypotheses=400)
        VersionSpace(case.to_problem()).to_dimacs(path := tmp_path / "a.wcnf", "wcnf")
        with Solver(bootstrap_with=WCNF(from_file=str(path)).hard) as solver:
            model = solver.solve() and solver.get_model()
        for status in ("s SATISFIABLE", "o 0\ns OPTIMUM FOUND") if model else ():
            caplog.clear()
            text = f"{status}\nv {' '.join(map(str, model))}\n"
            (hypothesis,) = satvs.decode(path, write_solver_output(tmp_path, text))
            cost = len(case.find_misclassified_rows(case.decode_hypothesis(hypothesis)))
            expected = f"the model has cost {cost}, its number of errors, and is not proved optimal"
            assert caplog.messages == [expected] * (cost > 0)
            unproved_count += cost > 0
    assert unproved_count > 10


def test_maxsat_model_must_assign_the_variables_of_soft_clauses(tmp_path):
    space = satvs.learn(
        [{"a": "p", "ok": "no"}, {"a": "q", "ok": "yes"}], language="unbiased", closed=True
    )
    space.to_dimacs(path := tmp_path / "a.wcnf", "wcnf")
    with pytest.raises(satvs.InputError, match="does not assign variable 2"):
        satvs.decode(path, write_solver_output(tmp_path, "v -1"))


def test_minisat_result_files(cnf_path, cli):
    text = f"SAT\n{' '.join(map(str, find_first_model(cnf_path)))} 0\n"
    result = cli("decode", cnf_path, write_solver_output(cnf_path.parent, text), "--json")
    assert result.json["hypotheses"][0]["logic"] in satvs.learn(example="enjoysport")
    result = cli("decode", cnf_path, write_solver_output(cnf_path.parent, "UNSAT\n"), "--json")
    assert (result.status, result.json["hypotheses"]) == (1, [])


def test_projected_model_is_extended(cnf_path):
    model = find_first_model(cnf_path)
    full_line, projected_line = (
        f"v {' '.join(map(str, part))} 0\n" for part in (model, model[:13])
    )
    first, second = satvs.decode(
        cnf_path, write_solver_output(cnf_path.parent, full_line + projected_line)
    )
    assert first == second


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("v " + " ".join(map(str, range(1, 14))) + " 0", "falsifies the clause on line"),
        ("v 1 2 0", "does not assign variable 3"),
        ("v 1 -1 0", "both values"),
        ("v 1 2", "truncated"),
        ("v 999 0", "has variable 999"),
        ("c\nv 1 x 0", "line 2: expected integers"),
        ("s UNKNOWN", "contains no model"),
    ],
)
def test_invalid_solver_output_is_rejected(cnf_path, cli, text, expected_message):
    result = cli("decode", cnf_path, write_solver_output(cnf_path.parent, text))
    assert (result.status, result.out) == (2, "")
    assert expected_message in result.err


def test_names_stay_in_their_comment_lines(tmp_path):
    name, value = "a\n1 0\np cnf 1 1", 'x"\r\n-1 0'
    space = satvs.learn([{name: value, "y": "yes"}, {name: "z", "y": "no"}])
    space.to_dimacs(cnf := tmp_path / "a.cnf")
    assert sum(line.startswith("p ") for line in cnf.read_text().splitlines()) == 1
    text = f"v {' '.join(map(str, find_first_model(cnf)))} 0"
    assert satvs.decode(cnf, write_solver_output(tmp_path, text)) == list(space)


def test_corrupted_files_raise_only_input_errors(cnf_path):
    rng = random.Random(3)
    files = [cnf_path.read_text(), f"v {' '.join(map(str, find_first_model(cnf_path)))} 0\n"]
    error_count = 0
    for _ in range(400):
        texts, file_index = list(files), rng.randrange(2)
        start = rng.randrange(len(texts[file_index]))
        replacement = rng.choice(
            ["", "0", "-", " ", "\n", "9" * 30, '"', "[", "h ", "v ", "é", "\0"]
        )
        texts[file_index] = (
            texts[file_index][:start]
            + replacement
            + texts[file_index][start + rng.choice([0, 1, 40]) :]
        )
        cnf_path.write_text(texts[0], encoding="utf-8")
        try:
            satvs.decode(cnf_path, write_solver_output(cnf_path.parent, texts[1]))
        except satvs.InputError:
            error_count += 1
    assert 100 < error_count < 400


@pytest.mark.parametrize("format", ["dimacs", "wcnf"])
def test_file_of_many_chunks_round_trips(tmp_path, format):
    rng = random.Random(1)
    rows = [{"x": (x := rng.random()), "y": rng.random(), "ok": x > 0.5} for _ in range(6000)]
    path = tmp_path / "large.cnf"
    satvs.learn(rows).to_dimacs(path, format)
    prefix = "h " if format == "wcnf" else ""
    expected = [
        (number, [int(token) for token in line.removeprefix(prefix).split()[:-1]])
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if line.startswith(prefix) and line[0] not in "cp"
    ]
    assert len(expected) > 80_000
    export = read_export(path)
    assert list(zip(export.line_numbers, export.clauses[:], strict=True)) == expected
