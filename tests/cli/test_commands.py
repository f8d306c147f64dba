"""The commands, run in this process."""

import json
import logging
import math
from collections import Counter

import pytest

from satvs.cli.main import COMMANDS
from satvs.deadline import check_deadline, get_remaining_seconds
from satvs.textbook.trace import Trace
from tests.samples import ENJOYSPORT_ARGUMENTS


def test_learn_as_json(cli):
    payload = cli("learn", *ENJOYSPORT_ARGUMENTS, "--json").json
    expected = {"status": "open", "examples": 4, "count": 6, "hypothesis_space": 973}
    assert payload.items() >= expected.items()
    assert (payload["instance_space"], payload["general_count"], payload["truncated"]) == (
        96,
        2,
        False,
    )
    assert payload["specific"] == [
        {
            "logic": "Sky(Sunny) ∧ Temp(Warm) ∧ Wind(Strong)",
            "vector": "<Sunny, Warm, ?, Strong, ?, ?>",
        }
    ]


def test_a_truncated_list_is_reported(cli):
    payload = cli("learn", *ENJOYSPORT_ARGUMENTS, "--json", "--limit", 1).json
    assert (len(payload["general"]), payload["general_count"], payload["truncated"]) == (1, 2, True)
    assert "and 1 more" in cli("learn", *ENJOYSPORT_ARGUMENTS, "--limit", 1).out
    result = cli("enumerate", *ENJOYSPORT_ARGUMENTS, "--limit", 4)
    assert len(result.out.splitlines()) == 4 and "there are more" in result.err
    assert not cli("enumerate", *ENJOYSPORT_ARGUMENTS, "--limit", 6, "--json").json["truncated"]


def test_timeout_prints_the_partial_result(cli, intractable_table):
    result = cli("learn", intractable_table, "--timeout", 3, "--json")
    assert (result.status, result.json["count"], result.json["general_count"]) == (3, None, None)
    assert result.json["truncated"]
    assert "Partial" in cli("learn", intractable_table, "--timeout", 2).out
    result = cli("count", intractable_table, "--timeout", 1, "--json")
    assert (result.status, result.json["count"]) == (3, None)
    assert result.json.keys() == {"count", "count_lower_bound"}


def test_exit_statuses_of_an_empty_space(cli):
    result = cli("learn", "--example", "sky")
    assert result.status == 1 and "--language sets" in result.out
    assert cli("learn", "--example", "sky", "--json").json["status"] == "inconsistent"
    assert cli("count", "--example", "sky").out == "0\n"
    statuses = [cli(name, "--example", "sky").status for name in ("enumerate", "suggest", "export")]
    assert statuses == [1, 1, 0]


def test_samples_are_seeded_and_uniform(cli):
    first, repeated, other = (
        cli("enumerate", *ENJOYSPORT_ARGUMENTS, "--sample", 6000, "--seed", s).out
        for s in (1, 1, 2)
    )
    assert first == repeated != other
    draws = Counter(first.splitlines())
    assert draws.keys() == set(cli("enumerate", *ENJOYSPORT_ARGUMENTS).out.splitlines())
    assert all(850 < count < 1150 for count in draws.values())


def test_member_reports_the_reason_for_rejection(cli):
    assert cli("member", *ENJOYSPORT_ARGUMENTS, "<Sunny, ?, ?, ?, ?, ?>").status == 0
    result = cli("member", *ENJOYSPORT_ARGUMENTS, "Wind=Strong", "--json")
    assert (result.status, result.json["in_language"], result.json["wrong_rows"]) == (1, True, [3])
    assert not cli("member", *ENJOYSPORT_ARGUMENTS, "Sky=Sunny | Temp=Warm", "--json").json[
        "in_language"
    ]


def test_ascii_option_transliterates_symbols(cli):
    assert cli("learn", *ENJOYSPORT_ARGUMENTS, "--ascii").out.isascii()
    text = cli("enumerate", *ENJOYSPORT_ARGUMENTS, "--ascii", "--format", "jsonl").out
    assert "Sky(Sunny) & Temp(Warm)" in [json.loads(line)["logic"] for line in text.splitlines()]


def test_count_prints_thousands_of_digits(cli, tmp_path):
    column_count = 15_000
    lines = [",".join(f"x{n}" for n in range(column_count)) + ",y", "a," * column_count + "yes"]
    (path := tmp_path / "wide.csv").write_text("\n".join(lines))
    text = cli("count", path).out.strip()
    assert (len(text), text[-20:]) == (4516, str(pow(2, column_count, 10**20)).zfill(20))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("learn",), "--example"),
        (("learn", "nowhere.csv"), "nowhere.csv"),
        (("learn", "--example", "enjoysprot"), "enjoysport"),
        (("learn", *ENJOYSPORT_ARGUMENTS, "--target", "Skye"), "Sky"),
        (("learn", *ENJOYSPORT_ARGUMENTS, "--positive", "Yse"), "Yes"),
        (("learn", *ENJOYSPORT_ARGUMENTS, "--given", "Sky(Suny)"), "Sunny"),
        (("learn", *ENJOYSPORT_ARGUMENTS, "--terms", "0"), "--terms"),
        (("learn", *ENJOYSPORT_ARGUMENTS, "--terms", "100000"), "limit"),
        (("learn", *ENJOYSPORT_ARGUMENTS, "--noise", "some"), "--noise"),
        (("learn", *ENJOYSPORT_ARGUMENTS, "--noise", "auto"), "rules"),
        (("learn", *ENJOYSPORT_ARGUMENTS, "--solver", "glucose5"), "glucose"),
        (("learn", *ENJOYSPORT_ARGUMENTS, "--timeout", "-1"), "--timeout"),
        (("learn", *ENJOYSPORT_ARGUMENTS, "--noise", 10**20), "--noise"),
        (("learn", *ENJOYSPORT_ARGUMENTS, "--limit", 10**20), "--limit"),
        (("member", *ENJOYSPORT_ARGUMENTS), "FORMULA"),
        (("enumerate", *ENJOYSPORT_ARGUMENTS, "--terms", "2", "--format", "vector"), "--format"),
        (("enumerate", *ENJOYSPORT_ARGUMENTS, "--sample", "2", "--only", "general"), "--only"),
        (("export", *ENJOYSPORT_ARGUMENTS, "--format", "wcnf", "--noise", "1"), "--noise"),
        (("teach", *ENJOYSPORT_ARGUMENTS), "satvs examples"),
        (("teach", "x.csv", "--noise", "1"), "--noise"),
    ],
)
def test_invalid_input_names_its_cause(cli, arguments, cause):
    result = cli(*arguments)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err and "Traceback" not in result.err


def test_control_characters_never_reach_the_terminal(cli, tmp_path):
    (path := tmp_path / "t.csv").write_text('"a\x1b[2J",y\n"\x07x\x9b","\x1b[31m"\nz,no\n')
    for command in ("learn", "enumerate", "suggest", "diagnose", "rules", "trace"):
        extra = ("--algorithm", "find-s") * (command == "trace")
        result = cli(command, path, "--positive", "\x1b[31m", *extra)
        assert result.out and not set(result.out + result.err) & set("\x1b\x07\x9b")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_and_the_verbose_option(cli, name):
    text = cli(name, "--help").out
    assert f"satvs {name} " in text.partition("Example")[2]
    assert "--verbose" in text


def test_timeout_while_writing_exits_3_and_leaves_no_file(cli, intractable_table):
    result = cli(
        "export",
        intractable_table,
        "--terms",
        30,
        "--timeout",
        0.5,
        "-o",
        intractable_table.with_name("a.cnf"),
    )
    assert (result.status, [path.name for path in intractable_table.parent.iterdir()]) == (
        3,
        ["hard.csv"],
    )


@pytest.mark.parametrize(
    ("formula", "is_member"),
    [("x <= 2.5", True), ("x < 4.5", True), ("x <= 3 | x > 100", False), ("0 < x <= 3", False)],
)
def test_a_threshold_matches_a_cut_point_only_between_observed_values(
    cli, tmp_path, formula, is_member
):
    (path := tmp_path / "t.csv").write_text("x,y\n1.5,yes\n2.5,yes\n4.5,no\n")
    assert cli("member", path, formula, "--numeric", "x", "--json").json["member"] is is_member


def test_timeout_while_formatting_a_trace_truncates_it(cli, monkeypatch):
    def to_json_slowly(self):
        while self.max_steps is None:
            check_deadline()
        return to_json(self)

    to_json = Trace.to_json
    monkeypatch.setattr(Trace, "to_json", to_json_slowly)
    result = cli(
        "trace", "--example", "restaurant", "--algorithm", "current-best", "--json", "--timeout", 2
    )
    assert (result.status, result.json["truncated"], len(result.json["steps"])) == (3, True, 5)


def test_verbose_logs_work_on_standard_error_only_when_requested(cli, caplog):
    arguments = ("trace", *ENJOYSPORT_ARGUMENTS, "--algorithm", "find-s", "--json")
    verbose = cli(*arguments, "--verbose")
    # Each of the three positive rows generalises the hypothesis.
    assert "verbose: find-s: rows=4 updates=3" in verbose.err.splitlines()
    assert not logging.getLogger("satvs").isEnabledFor(logging.INFO)
    with caplog.at_level(logging.INFO, "satvs"):
        default = cli(*arguments)
    assert (default.out, default.err) == (verbose.out, "")


@pytest.mark.parametrize(
    "arguments",
    [
        ("learn", *ENJOYSPORT_ARGUMENTS),
        ("learn", "--example", "sky"),
        ("enumerate", *ENJOYSPORT_ARGUMENTS),
        ("member", *ENJOYSPORT_ARGUMENTS, "Wind=Strong"),
        ("diagnose", "--example", "sky"),
        ("rules", *ENJOYSPORT_ARGUMENTS, "--all"),
        ("trace", *ENJOYSPORT_ARGUMENTS),
    ],
)
def test_the_largest_limit_lists_everything(cli, arguments):
    result = cli(*arguments, "--limit", 5 * 10**18)
    assert result.out and result.status in (0, 1)
    assert result == cli(*arguments, "--limit", 0)


def test_search_deadline_leaves_time_for_printing(cli, monkeypatch):
    remaining_seconds = []

    def record_remaining_seconds(*_, **__):
        remaining_seconds.append(get_remaining_seconds())
        raise TimeoutError

    monkeypatch.setattr("satvs.cli.commands.count.learn", record_remaining_seconds)
    for timeout in (2, 60, 0):
        assert cli("count", *ENJOYSPORT_ARGUMENTS, "--timeout", timeout).status == 3
    assert remaining_seconds[0] <= 1.5 and 45 < remaining_seconds[1] < 59
    assert remaining_seconds[2] == math.inf


@pytest.mark.parametrize("arguments", [(), ("learn",)])
def test_help_shows_no_value_for_flags(cli, arguments):
    help_text = cli(*arguments, "--help").out
    assert "--help" in help_text and "bool" not in help_text
