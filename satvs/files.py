"""Reading of program-generated text files, and atomic writing."""

import errno
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TextIO
lazy import platform
lazy import shutil
lazy import zlib

lazy import psutil

from satvs.errors import InputError

type PathLike = str | os.PathLike[str]

_REPLACE_RETRY_SECONDS = 2.0
_REPLACE_POLL_SECONDS = 0.05


def is_closed_pipe(error: BaseException | None) -> bool:
    """Return whether `error` is that of a write to a pipe whose reader has exited."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.filename is None:
        # The C runtime maps ERROR_NO_DATA to EINVAL, as `subprocess.Popen.communicate` expects too.
        return error.errno in (errno.EPIPE, errno.EINVAL)
    return isinstance(error, BrokenPipeError)


def read_text(path: PathLike) -> str:
    """Read the UTF-8 file at `path`, or standard input for `-`."""
    return "".join(map("".join, iter_line_blocks(path)))


def iter_line_blocks(path: PathLike) -> Iterator[list[str]]:
    """Yield the text of `read_text` as lists of lines, of about a megabyte each."""
    try:
        with nullcontext(sys.stdin) if path == "-" else Path(path).open(encoding="utf-8-sig") as f:
            while lines := f.readlines(1 << 20):
                yield lines
    except TimeoutError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        byte = error.object[error.start]
        raise InputError(f"{path} is not UTF-8 text (invalid byte {byte:#04x})") from error


@contextmanager
def open_atomic(path: PathLike, input_paths: Iterable[PathLike] = ()) -> Iterator[TextIO]:
    """Open a UTF-8 stream whose content replaces `path` once it is complete and synced to disk.

    Raise `InputError` if `path` is the same file as one of `input_paths`. Newlines are not
    translated.
    """
    output_path = Path(path)
    if output_path.exists() and any(
        Path(input_path).exists() and output_path.samefile(input_path) for input_path in input_paths
    ):
        raise InputError(f"{path} is an input of this run; write to another file")
    try:
        if output_path.exists() and not output_path.is_file():
            # A device or a pipe, such as /dev/stdout, must not be replaced by a rename.
            with output_path.open("w", encoding="utf-8", newline="") as stream:
                yield stream
        else:
            with _open_replacement(output_path.resolve()) as stream:
                yield stream
    except BrokenPipeError, TimeoutError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def _open_replacement(path: Path) -> Iterator[TextIO]:
    """Open a temporary file beside `path`, and rename it to `path` if the block succeeds."""
    if path.exists() and not os.access(path, os.W_OK):
        # A rename needs only the directory's permission on POSIX.
        raise PermissionError(errno.EACCES, "it is read-only")
    # A process ID is meaningful only on its own host, and the directory may be shared.
    prefix = f".satvs-{zlib.crc32(os.fsencode(platform.node())):08x}-"
    _remove_orphaned_files(path.parent, prefix)
    temporary_path = path.with_name(f"{prefix}{os.getpid()}-{os.urandom(6).hex()}.tmp")
    try:
        with temporary_path.open("x", encoding="utf-8", newline="") as stream:
            if path.exists():
                shutil.copymode(path, temporary_path)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        _replace_file(temporary_path, path)
    finally:
        temporary_path.unlink(missing_ok=True)


def _remove_orphaned_files(directory: Path, prefix: str) -> None:
    """Delete the temporary files in `directory` whose writer was killed."""
    for path in directory.glob(f"{prefix}*.tmp"):
        match = re.fullmatch(r"([0-9]{1,9})-[0-9a-f]{12}", path.stem.removeprefix(prefix))
        if match and not psutil.pid_exists(int(match[1])):
            with suppress(OSError):
                path.unlink()


def _replace_file(source: Path, destination: Path) -> None:
    """Rename `source` to `destination`, which Windows refuses while a program has either open.

    A virus scanner or an indexer holds a new file briefly; a spreadsheet, until it is closed.
    """
    deadline = time.monotonic() + _REPLACE_RETRY_SECONDS
    while True:
        try:
            source.replace(destination)
        except PermissionError as error:
            if sys.platform != "win32":
                raise
            if time.monotonic() >= deadline:
                reason = "another program, such as a spreadsheet, may have it open; close it there"
                raise PermissionError(error.errno, reason) from error
            time.sleep(_REPLACE_POLL_SECONDS)
        else:
            return
