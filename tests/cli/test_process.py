"""Behaviour of a real process: signals, pipes, consoles and imports."""

import os
import random
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

import satvs
from tests.processes import SATVS_COMMAND, requires_posix, run_process, start_process
from tests.samples import ENJOYSPORT_ARGUMENTS
from tests.version_space.active.flag_tables import write_flag_table, write_schema_file


def list_imported_packages(*arguments):
    log = run_process(
        *arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, text=True
    ).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


def test_small_jobs_skip_heavy_imports():
    heavy_packages = {"numba", "polars", "pandas", "sklearn", "oxidd"}
    assert not list_imported_packages("--help") & (heavy_packages | {"numpy", "sympy", "pysat"})
    heavy_packages.add("sympy")
    assert not list_imported_packages("learn", *ENJOYSPORT_ARGUMENTS) & heavy_packages
    # sympy prints the negations and disjunctions of values.
    arguments = ("learn", "--example", "sky", "--language", "sets")
    assert list_imported_packages(*arguments) & heavy_packages == {"sympy"}


def test_version_is_printed():
    assert run_process("--version", text=True).stdout.startswith("satvs 0.")


def test_a_console_without_logic_symbols_gets_ascii():
    result = run_process(
        "learn", *ENJOYSPORT_ARGUMENTS, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert result.returncode == 0 and b"Sky(Sunny) & Temp(Warm)" in result.stdout


def test_a_closed_pipe_exits_0_silently(intractable_table):
    with start_process("enumerate", intractable_table) as process:
        assert process.stdout.readline().startswith(b"<")
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


@requires_posix
@pytest.mark.parametrize("options", [(), ("--noise", 1), ("--terms", 2)])
def test_sigint_exits_130_silently(intractable_table, options):
    with start_process("count", intractable_table, *options) as process:
        time.sleep(3)
        process.send_signal(signal.SIGINT)
        assert (process.wait(20), process.stdout.read(), process.stderr.read()) == (130, b"", b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error():
    with Path("/dev/full").open("w") as full:
        result = run_process("export", *ENJOYSPORT_ARGUMENTS, stdout=full, text=True)
    assert result.returncode == 2 and "No space left" in result.stderr


@requires_posix
def test_a_failed_write_preserves_the_existing_file(tmp_path):
    import resource

    (path := tmp_path / "a.cnf").write_text("old")
    result = run_process(
        *("export", *ENJOYSPORT_ARGUMENTS, "--terms", 3, "-o", path),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert result.returncode == 2
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@requires_posix
def test_a_killed_export_leaves_no_partial_file(intractable_table, tmp_path):
    path = tmp_path / "out" / "a.cnf"
    path.parent.mkdir()
    with start_process("export", intractable_table, "--terms", 8, "-o", path) as process:
        while process.poll() is None and not any(path.parent.iterdir()):
            time.sleep(0.005)
        process.kill()
    expected = "".join(satvs.learn(intractable_table, terms=8).iter_dimacs_chunks())
    assert not path.exists() or path.read_text() == expected


@requires_posix
def test_teach_killed_at_random_moments_loses_no_answer(tmp_path):
    rng = random.Random(0)
    path, options = write_flag_table(tmp_path, 30)
    arguments = ("teach", path, "--schema", write_schema_file(tmp_path, options), "--terms", 1)
    arguments += ("--", "sh", "-c", 'test "$SATVS_f7" = on')
    path.write_text(path.read_text() + "on," * 7 + "off," * 23 + "no\n")
    answer_count = 0
    for _ in range(4):
        with start_process(*arguments) as process:
            for prefix in [b"Control"] * 2 + [b"Question"] * 3:
                assert process.stderr.readline().startswith(prefix)
            time.sleep(rng.random() / 100)
            process.kill()
        # The third answer was announced, and perhaps not yet saved.
        rows = len(satvs.learn(path, **options).problem.dataset) - 2
        assert rows >= answer_count + 2
        answer_count = rows
    assert run_process(*arguments).returncode == 0
    assert [h.logic for h in satvs.learn(path, **options)] == ["f7(on)"]


@requires_posix
@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_only_on_a_terminal(no_color):
    read_fd, write_fd = os.openpty()
    run_process(
        "learn", *ENJOYSPORT_ARGUMENTS, stdout=write_fd, env=os.environ | {"NO_COLOR": no_color}
    )
    assert (b"\x1b[" in os.read(read_fd, 10_000)) == (not no_color)
    os.close(read_fd)
    os.close(write_fd)


def test_shell_completion_lists_commands():
    variables = {"_SATVS_COMPLETE": "complete_bash", "COMP_WORDS": "satvs en", "COMP_CWORD": "1"}
    assert run_process(env=os.environ | variables, text=True).stdout.split() == ["enumerate"]


@requires_posix
def test_closed_streams_and_pipes_give_no_traceback():
    def run_in_shell(arguments):
        result = subprocess.run(
            f"{shlex.join(SATVS_COMMAND)} {arguments}", shell=True, capture_output=True
        )
        assert b"Traceback" not in result.stdout + result.stderr
        return result

    assert run_in_shell("count --example enjoysport 2>&-").stdout == b"6\n"
    assert run_in_shell("count --example enjoysport >&-").returncode == 0
    assert run_in_shell("count - <&-").returncode == 2
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    for option in ("--help", "--version"):
        assert run_process(option, stdout=write_fd).returncode == 0
    os.close(write_fd)


def test_output_for_programs_is_utf8_on_any_console(tmp_path):
    (path := tmp_path / "t.csv").write_text("città,y\nRomà,yes\nB,no\n", encoding="utf-8")
    result = run_process(
        "rules",
        path,
        "--format=sql",
        "--dialect=duckdb",
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert result.stdout.decode() == "\"città\" = 'Romà'\n"


@requires_posix
def test_timeout_kills_the_oracle_and_its_children(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b,y\non,on,yes\noff,off,no\n")
    # The child holds the pipe of standard error, so the run cannot return before it is gone.
    assert (
        run_process("teach", path, "--timeout", 2, "--", "sh", "-c", "sleep 500 & wait").returncode
        == 3
    )


@requires_posix
def test_timeout_interrupts_a_prompt(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b,y\non,on,yes\noff,off,no\n")
    read_fd, write_fd = os.pipe()
    assert run_process("teach", path, "--timeout", 2, stdin=read_fd).returncode == 3
    os.close(read_fd)
    os.close(write_fd)


def test_parallel_folds_leave_no_worker_process():
    # A surviving worker would hold both pipes open, past the timeout of `run_process`.
    result = run_process("fit", "--example", "playtennis", "--folds", 2, "--jobs", 2)
    assert (result.returncode, result.stderr) == (0, b"")
