import errno
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from satvs import files
from satvs.errors import InputError
from satvs.files import is_closed_pipe, open_atomic


def test_failed_write_keeps_the_original_and_no_temporary_file(tmp_path):
    path = tmp_path / "out.cnf"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), open_atomic(path) as file:
        file.write("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_hard_link_to_an_input_is_not_replaced(tmp_path):
    path, link = tmp_path / "table.csv", tmp_path / "link.csv"
    path.write_text("data")
    link.hardlink_to(path)
    with pytest.raises(InputError, match="is an input"), open_atomic(link, [path]):
        pass
    assert path.read_text() == "data"


def test_missing_directory_is_reported(tmp_path):
    with (
        pytest.raises(InputError, match=r"cannot write .*nowhere"),
        open_atomic(tmp_path / "nowhere/x"),
    ):
        pass


def test_next_write_removes_the_temporary_file_of_a_killed_process_only(tmp_path):
    source = (
        "import sys, satvs.files\nwith satvs.files.open_atomic('a'): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"PYTHONPATH": str(Path(files.__file__).parents[1])}
    command = [sys.executable, "-c", source]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes) as process:
        process.stdout.readline()
        with open_atomic(tmp_path / "b"):
            pass
        assert len(list(tmp_path.iterdir())) == 2
        process.kill()
    with open_atomic(tmp_path / "b"):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["b"]


def test_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    (path := tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write a file of any mode.
    with pytest.raises(InputError, match="read-only"), open_atomic(path):
        pass
    assert path.read_text() == "old"


@pytest.fixture
def windows_platform(monkeypatch):
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))


def test_einval_of_a_write_is_a_closed_pipe_on_windows(windows_platform):
    assert is_closed_pipe(OSError(errno.EINVAL, "Invalid argument"))
    assert not is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "a?.csv"))
    assert not is_closed_pipe(OSError(errno.ENOSPC, "No space left on device"))


def test_replacing_an_open_file_on_windows(tmp_path, monkeypatch, windows_platform):
    path, replace_file, failures = tmp_path / "out.csv", Path.replace, iter(range(2))

    def replace_open_file(source, destination):
        if destination.exists() or next(failures, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace_file(source, destination)

    monkeypatch.setattr(Path, "replace", replace_open_file)
    with open_atomic(path) as stream:
        stream.write("first")
    with pytest.raises(InputError, match="may have it open"), open_atomic(path) as stream:
        stream.write("second")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["first"]
