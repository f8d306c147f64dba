import io
import pickle
import random
import sys

import pytest

import satvs
from satvs.version_space.active.oracles import Answer
from tests.version_space.active.flag_tables import (
    format_cause,
    make_cause,
    make_oracle,
    write_flag_table,
)


def list_members(result):
    return [hypothesis.logic for hypothesis in result.space]


@pytest.mark.parametrize("flag_count", [1, 7, 24])
def test_conjunction_needs_at_most_one_query_per_attribute(tmp_path, flag_count):
    rng = random.Random(flag_count)
    for size in (0, flag_count // 2, flag_count):
        cause = make_cause(*rng.sample(range(flag_count), size))
        path, options = write_flag_table(tmp_path, flag_count)
        result = satvs.teach(path, make_oracle(cause), **options)
        assert list_members(result) == [format_cause(cause)]
        assert result.finished and result.questions <= flag_count
        assert len(path.read_text().splitlines()) == 2 + result.questions


@pytest.mark.parametrize("seed", range(3))
def test_three_of_sixty_flags_need_at_most_18_queries(tmp_path, seed):
    cause = make_cause(*random.Random(seed).sample(range(60), 3))
    path, options = write_flag_table(tmp_path, 60)
    result = satvs.teach(path, make_oracle(cause), max_attributes=3, **options)
    assert list_members(result) == [format_cause(cause)]
    assert result.questions <= 18


@pytest.mark.parametrize("flag_count", [4, 30])
def test_session_starts_from_an_empty_table(tmp_path, flag_count):
    cause = {"f0": "on", "f1": "off", "f3": "on"}
    path, options = write_flag_table(tmp_path, flag_count, has_positive_row=False)
    result = satvs.teach(path, make_oracle(cause), **options)
    assert list_members(result) == [format_cause(cause)]


@pytest.mark.parametrize(
    "second_cause",
    [make_cause(5, 9), {"f5": "off", "f9": "off"}, {"f5": "off", "f9": "on"}, {"f7": "off"}],
)
def test_checks_detect_a_second_cause(tmp_path, second_cause):
    path, options = write_flag_table(tmp_path, 20)
    result = satvs.teach(path, make_oracle(make_cause(1, 2), second_cause), verify=10, **options)
    assert result.surprise and not result.space


def test_two_causes_with_two_terms(tmp_path):
    path, options = write_flag_table(tmp_path, 8)
    second_cause = {"f5": "off", "f6": "on"}
    result = satvs.teach(
        path, make_oracle(make_cause(1, 2), second_cause), terms=2, max_attributes=2, **options
    )
    assert result.space.is_converged()
    assert f"{format_cause(make_cause(1, 2))} ∨ {format_cause(second_cause)}" in result.space


def test_only_valid_instances_are_queried(tmp_path):
    path, options = write_flag_table(tmp_path, 6)
    result = satvs.teach(
        path, make_oracle(make_cause(1)), valid="f0=on -> f1=on", verify=5, **options
    )
    assert not any(line.startswith("on,off") for line in path.read_text().splitlines())
    assert list_members(result) == ["f1(on)"] and result.checks == 5


def test_members_that_differ_only_on_invalid_instances_have_converged(tmp_path, cli):
    path, options = write_flag_table(tmp_path, 4)
    valid = "f0=on -> f1=on"
    space = satvs.teach(path, make_oracle(make_cause(0)), valid=valid, **options).space
    assert {h.logic for h in space} == {"f0(on)", "f0(on) ∧ f1(on)"}
    assert space.is_converged() and space.summary().status == "converged"
    assert pickle.loads(pickle.dumps(space)).is_converged()
    assert not satvs.learn(path, **options).is_converged()
    assert cli("suggest", path, "--json").json["instance"]["f1"] != "on"
    assert cli("suggest", path, "--valid", valid, "--json").json["instance"] is None


def test_suggested_pool_row_is_valid(tmp_path):
    path, options = write_flag_table(tmp_path, 2)
    pool = [{"f0": "off", "f1": "on"}, {"f0": "on", "f1": "off"}, {"f0": "new", "f1": "?"}]
    space = satvs.learn(path, **options)
    assert space.suggest(pool[:2]).row == 1
    assert space.suggest(pool[:2], valid="f0=on").row == 2
    assert satvs.learn(path).suggest(pool, valid="f0=on").row == 2


def test_skipped_value_does_not_block_other_attributes(tmp_path):
    path, options = write_flag_table(tmp_path, 10)
    result = satvs.teach(
        path,
        lambda query: None if query.instance["f0"] == "off" else make_oracle(make_cause(4))(query),
        **options,
    )
    assert set(list_members(result)) == {"f4(on)", "f0(on) ∧ f4(on)"}
    assert not result.finished


def test_answers_are_persisted_immediately_and_a_session_resumes(tmp_path):
    path, options = write_flag_table(tmp_path, 6)

    def quit_at_fourth_query(query):
        assert len(path.read_text().splitlines()) == 1 + query.number
        return Answer.QUIT if query.number == 4 else make_oracle(make_cause(2))(query)

    assert not satvs.teach(path, quit_at_fourth_query, **options).finished
    result = satvs.teach(path, make_oracle(make_cause(2)), **options)
    assert (list_members(result), result.questions) == (["f2(on)"], 3)


def test_prompt_handles_invalid_input_undo_and_skip(tmp_path, cli, monkeypatch):
    (path := tmp_path / "t.csv").write_text("a;b;ok\n1;1;+\n0;0;-\n")
    monkeypatch.setattr(sys, "stdin", io.StringIO("maybe\nno\nundo\nS\nYes\nq\n"))
    result = cli("teach", path, "--json")
    assert (result.status, result.json["questions"], result.json["status"]) == (0, 1, "converged")
    assert path.read_text() in ("a;b;ok\n1;1;+\n0;0;-\n" + row for row in ("0;1;+\n", "1;0;+\n"))


def test_single_valued_attribute_logs_a_warning(tmp_path, cli, monkeypatch):
    (path := tmp_path / "t.csv").write_text("os,cc,ok\nlinux,gcc,yes\nlinux,clang,no\n")
    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    assert "only one value is known for os" in cli("teach", path).err


class TestSubprocessOracle:
    @pytest.fixture
    def run_teach(self, tmp_path, cli):
        path = tmp_path / "t.csv"

        def run_with_program(code, *options):
            path.write_text("opt-level,lto,pic,bug\n1,1,1,yes\n")
            (schema := tmp_path / "s.toml").write_text(
                "[attributes]\n"
                + "".join(f'{name} = ["0", "1"]\n' for name in ("opt-level", "lto", "pic"))
            )
            prelude = "import json, os, sys; x = json.load(sys.stdin); e = os.environ; "
            program = [sys.executable, "-S", "-c", prelude + code]
            return cli("teach", path, "--schema", schema, "--json", *options, "--", *program)

        return run_with_program

    def test_instance_is_passed_on_stdin_and_in_the_environment(self, run_teach):
        code = "sys.exit(not (x['lto'] == e['SATVS_opt_level'] == '1'))"
        output = run_teach(code, "--terms", 1).json
        assert output["specific"][0]["vector"] == "<1, 1, ?>"
        assert (output["status"], output["questions"], output["checks"]) == ("converged", 3, 4)

    def test_crash_means_yes_on_failure_and_is_otherwise_an_error(self, run_teach):
        code = "x['pic'] == '1' and os.kill(os.getpid(), 9)"
        assert run_teach(code, "--yes-on", "failure").json["general"][0]["logic"] == "pic(1)"
        failed_result = run_teach(code)
        assert failed_result.status == 2 and "--yes-on failure" in failed_result.err

    def test_unexpected_answer_suggests_more_terms(self, run_teach):
        result = run_teach("sys.exit(x['lto'] == x['pic'] == '0')", "--terms", 1)
        assert result.status == 1 and "--terms 2" in result.err

    def test_colliding_variable_names_are_rejected(self, tmp_path):
        (path := tmp_path / "t.csv").write_text("a-b,a.b,ok\n1,1,yes\n0,0,no\n")
        with pytest.raises(satvs.InputError, match="SATVS_a_b"):
            satvs.teach(path, [sys.executable])
