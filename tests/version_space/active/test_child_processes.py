"""The real command with real scripts: signals, descendants and resuming."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.processes import SATVS_COMMAND, requires_posix, run_process, start_process
from tests.version_space.active.flag_tables import (
    EXPECTED_LOGIC,
    SHELL_TEST,
    assert_labels_match_causes,
    write_flag_table,
    write_schema_file,
)

pytestmark = requires_posix


@pytest.fixture
def teach_arguments(tmp_path):
    path, options = write_flag_table(tmp_path, 8)
    return "teach", path, "--schema", write_schema_file(tmp_path, options), "--yes-on", "failure"


def read_until(stream, prefix):
    while not (line := stream.readline()).startswith(prefix):
        assert line, f"the stream ended before {prefix!r}"


@pytest.mark.parametrize(("signal_name", "jobs"), [("SIGHUP", 1), ("SIGTERM", 3)])
def test_signal_ends_the_program_and_its_descendants(teach_arguments, signal_name, jobs):
    # The control fails at once. Each later run leaves an orphan and waits for a child.
    script = "env | grep -q '^SATVS_.*=off' || exit 1; (sleep 60 &); sleep 60 & echo started; wait"
    with start_process(
        *teach_arguments, "--jobs", jobs, "--timeout", 100, "--", "sh", "-c", script
    ) as process:
        read_until(process.stderr, b"started")
        process.send_signal(signal_number := getattr(signal, signal_name))
        # Every descendant holds the pipe of standard error, which ends only when all have exited.
        process.communicate(timeout=30)
    assert process.returncode == 128 + signal_number


def test_descendants_end_when_the_program_shares_the_terminal(teach_arguments):
    master_fd, terminal_fd = os.openpty()
    launcher = (
        "import os, sys; os.close(os.open(sys.argv[1], os.O_RDWR)); "
        "os.execv(sys.argv[2], sys.argv[2:])"
    )
    script = 'read reply < /dev/tty; sleep 60 & echo "got $reply"; wait'
    command = [*SATVS_COMMAND, *map(str, teach_arguments), "--", "sh", "-c", script]
    with subprocess.Popen(
        [sys.executable, "-c", launcher, os.ttyname(terminal_fd), *command],
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        os.write(master_fd, b"hello\n")
        read_until(process.stderr, b"got hello")
        process.terminate()
        process.communicate(timeout=30)
    assert process.returncode == 128 + signal.SIGTERM
    os.close(master_fd)
    os.close(terminal_fd)


def test_killed_search_resumes_from_the_table(teach_arguments):
    arguments = (*teach_arguments, "--json", "--", "sh", "-c", SHELL_TEST)
    with start_process(*arguments) as process:
        read_until(process.stderr, b"Cause 1")
        process.kill()
    path = teach_arguments[1]
    saved_content = path.read_text()
    result = run_process(*arguments)
    assert [cause["logic"] for cause in json.loads(result.stdout)["causes"]] == EXPECTED_LOGIC
    assert b"Question" not in result.stderr.partition(b"Cause 1")[0]
    assert path.read_text().startswith(saved_content)
    assert_labels_match_causes(path)
