import json
import math
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

from satvs.cli.main import run_cli
from satvs.tuning import TUNING

SHARED_DATA_DIRECTORY = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture
def shared():
    """Return the directory of public tables, which is not part of the project."""
    if not SHARED_DATA_DIRECTORY.is_dir():
        pytest.skip("the public tables are not in ../shared/data")
    return SHARED_DATA_DIRECTORY


@pytest.fixture(params=[math.inf, 0], ids=["interpreted", "compiled"])
def jit_mode(request, set_tuning):
    """Run the test once with every kernel interpreted, and once with every kernel compiled."""
    set_tuning(jit_threshold_seconds=request.param)


@pytest.fixture
def set_tuning():
    """Return a function that overrides tuning parameters until the end of the test."""
    with ExitStack() as stack:
        yield lambda **values: stack.enter_context(TUNING.override(**values))


@dataclass
class CliResult:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Return a function that runs a command line in this process."""

    def run_command(*arguments):
        capsys.readouterr()
        status = run_cli([str(argument) for argument in arguments])
        return CliResult(status, *capsys.readouterr())

    return run_command


@pytest.fixture
def write_file(tmp_path):
    """Return a function that writes text or bytes to a temporary file, and returns its path."""

    def write_content(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content
