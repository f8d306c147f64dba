"""The command line as a child process."""

import os
import subprocess
import sys

import pytest

SATVS_COMMAND = [sys.executable, "-m", "satvs"]
requires_posix = pytest.mark.skipif(
    os.name != "posix", reason="needs POSIX signals, devices or a shell"
)


def run_process(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([*SATVS_COMMAND, *map(str, arguments)], timeout=120, **options)


def start_process(*arguments):
    return subprocess.Popen(
        [*SATVS_COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
