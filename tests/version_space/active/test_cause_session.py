import csv
import sys
import threading
from collections import Counter

import pytest

import satvs
from satvs.errors import LimitError
from tests.processes import requires_posix
from tests.samples import RELEASED
from tests.version_space.active.flag_tables import (
    CAUSES,
    EXPECTED_LOGIC,
    SHELL_TEST,
    assert_labels_match_causes,
    format_cause,
    make_oracle,
    write_flag_table,
    write_schema_file,
)


def list_causes(result):
    return [cause.logic for cause in result.causes]


@pytest.fixture
def table(tmp_path):
    return write_flag_table(tmp_path, 8)


@pytest.fixture
def run_teach(table, tmp_path, cli):
    schema = write_schema_file(tmp_path, table[1])

    def run_with_program(program, *options):
        command = ["sh", "-c", program] if isinstance(program, str) else program
        options = ("--schema", schema, "--yes-on", "failure", *options)
        return cli("teach", table[0], *options, "--", *command)

    return run_with_program


@requires_posix
@pytest.mark.parametrize("jobs", [1, 4])
def test_one_command_finds_every_cause(run_teach, table, jobs):
    result = run_teach(SHELL_TEST, "--json", "--jobs", jobs)
    output = result.json
    assert [cause["logic"] for cause in output["causes"]] == EXPECTED_LOGIC
    assert (result.status, output["strength"], output["flaky_rows"]) == (0, 3, [])
    assert output["status"] == "converged" and output["finished"]
    assert output["examples"] == 1 + output["questions"] + output["checks"]
    assert output["runs"] == result.err.count(" for f0=")
    assert result.err.startswith("Control 1: yes")
    assert result.err.index("Cause 1:") < result.err.index("Check 1:")
    assert_labels_match_causes(table[0])


@requires_posix
def test_max_runs_stops_with_status_3_and_the_search_resumes(run_teach, table):
    result = run_teach(SHELL_TEST, "--max-runs", 22)
    assert result.status == 3 and result.err.count(" for f0=") == 22
    assert EXPECTED_LOGIC[0] in result.out and "--max-runs" in result.out
    result = run_teach(SHELL_TEST)
    assert result.out.endswith("Every other valid combination of 3 settings has passed.\n")
    content = table[0].read_text()
    output = run_teach(SHELL_TEST, "--json").json
    assert [cause["logic"] for cause in output["causes"]] == EXPECTED_LOGIC
    assert output["runs"] <= 8 and table[0].read_text() == content


@requires_posix
@pytest.mark.parametrize("options", [(), ("--terms", 1, "--verify", 0)])
@pytest.mark.parametrize(
    ("program", "message"),
    [
        ([sys.executable, "-I", "-S", "-c", "import no_such_module"], "only ever answered yes"),
        ("no-such-command", "status 127"),
        ("/dev/null", "status 126"),
        ("true", "answered no in 10 control runs of row 1"),
    ],
)
def test_broken_program_adds_no_row(run_teach, table, program, message, options):
    content = table[0].read_text()
    result = run_teach(program, *options)
    assert (result.status, result.out) == (2, "") and message in result.err
    assert "Cause" not in result.err and table[0].read_text() == content


@requires_posix
def test_constant_program_adds_no_row_without_a_control_or_when_stopped(run_teach, table):
    content = table[0].read_text()
    assert run_teach("false", "--max-runs", 5).status == 3 and table[0].read_text() == content
    table[0].write_text(header := content.splitlines(keepends=True)[0])
    assert "only ever answered no" in run_teach("true").err and table[0].read_text() == header


@pytest.mark.parametrize("flipped_answer", [True, False])
def test_flaky_answer_is_corrected_in_the_table(table, flipped_answer):
    path, options = table
    flipped = []

    def answer_query(query):
        answer = make_oracle(*CAUSES)(query)
        if not flipped and query.kind == "question" and answer != flipped_answer:
            flipped.append(query.instance)
            return flipped_answer
        return answer

    result = satvs.teach(path, answer_query, strength=3, **options)
    assert sorted(list_causes(result)) == EXPECTED_LOGIC and result.finished
    assert_labels_match_causes(path)
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert [flipped[0].items() <= rows[n - 1].items() for n in result.flaky_rows] == [True]


def test_false_row_of_a_log_is_outvoted_and_preserved(table):
    path, options = table
    path.write_text(content := path.read_text() + "off," * 8 + "yes\n" + "?," * 8 + "yes\n")
    result = satvs.teach(path, make_oracle(*CAUSES), strength=3, **options)
    assert sorted(list_causes(result)) == EXPECTED_LOGIC and result.flaky_rows[0] == 2
    assert path.read_text().startswith(content) and result.space.is_consistent()


def test_unsettled_cause_is_unconfirmed(table):
    path, options = table
    run_counts = Counter()

    def alternate_answers(query):
        run_counts[key := tuple(query.instance.values())] += 1
        return run_counts[key] % 2 == 0

    result = satvs.teach(path, alternate_answers, strength=2, **options)
    assert result.unconfirmed_causes and not result.causes and not result.finished


@pytest.mark.parametrize("untestable", [{"f0": "off"}, {"f0": "off", "f7": "off"}])
def test_combination_that_is_always_skipped_is_reported(table, untestable):
    path, options = table

    def answer_query(query):
        return None if make_oracle(untestable)(query) else make_oracle(*CAUSES)(query)

    result = satvs.teach(path, answer_query, strength=3, **options)
    assert sorted(list_causes(result)) == EXPECTED_LOGIC
    assert [term.logic for term in result.untestable] == [format_cause(untestable)]
    assert result.strength == len(untestable) - 1


def test_search_ends_if_its_only_failure_is_skipped_when_repeated(table):
    path, options = table

    def answer_query(query):
        return None if "off" not in query.instance.values() else False

    result = satvs.teach(path, answer_query, strength=2, **options)
    assert not result.causes and not result.finished and result.unexplained_rows == [1]


def test_orders_ranges_and_constraints(tmp_path):
    (schema := tmp_path / "s.toml").write_text(
        '[attributes]\ncc = ["gcc", "clang", "icc"]\nlto = ["on", "off"]\n'
        'opt = { order = ["O0", "O1", "O2", "O3"] }\nthreads = { integers = [1, 200] }\n'
    )

    def answer_query(query):
        cc, lto, opt, threads = query.instance.values()
        assert (lto, opt) != ("on", "O0")
        return (cc == "icc" and opt >= "O2") or (lto == "on" and int(threads) > 37)

    result = satvs.teach(
        tmp_path / "new.csv", answer_query, strength=2, valid="lto=on -> opt!=O0", schema=schema
    )
    assert sorted(list_causes(result)) == ["cc(icc) ∧ opt ≥ O2", "lto(on) ∧ threads ≥ 38"]
    assert result.sampled_values == {"threads": ["1", "51", "101", "150", "200"]}


def test_jobs_run_concurrently(table):
    path, options = table
    barrier = threading.Barrier(3, timeout=30)

    def answer_query(query):
        if query.kind == "check" and query.number <= 3:
            barrier.wait()
        return make_oracle(CAUSES[0])(query)

    result = satvs.teach(path, answer_query, strength=3, jobs=3, **options)
    assert list_causes(result) == EXPECTED_LOGIC[:1] and result.checks >= 3


def test_invalid_options_are_rejected(tmp_path):
    path, options = write_flag_table(tmp_path, 60)
    with pytest.raises(LimitError, match="combinations"):
        satvs.teach(path, make_oracle(), strength=7, **options)
    with pytest.raises(satvs.InputError, match="does not take terms"):
        satvs.teach(path, make_oracle(), strength=2, terms=2, **options)


def test_table_taught_by_the_first_release_resumes(tmp_path):
    """That release stopped at the second cause."""
    path = (RELEASED / "builds.csv").copy_into(tmp_path)
    content = path.read_text()
    causes = [{"compiler": "clang", "lto": "on"}, {"opt": "O2", "pic": "off"}]
    result = satvs.teach(path, make_oracle(*causes), strength=3, schema=RELEASED / "builds.toml")
    assert list_causes(result) == list(map(format_cause, causes))
    assert path.read_text().startswith(content)
