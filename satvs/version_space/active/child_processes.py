"""Child processes that end, together with their descendants, when their owner stops."""

import math
import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

lazy import psutil

from satvs.deadline import OutOfTime, get_remaining_seconds

_STDERR_DESCRIPTOR = 2
# `select` rejects an infinite timeout.
_MAX_WAIT_SECONDS = 1e6


class ChildProcesses:
    """Runs commands, from any number of threads, until `kill_all`."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._is_closed = False
        # A process group also holds descendants whose parent has exited. But only the terminal's
        # foreground group can prompt, so a command that may wait for a person stays in that.
        may_prompt = math.isinf(get_remaining_seconds()) and _has_terminal()
        self._uses_process_groups = os.name == "posix" and not may_prompt

    def run_command(
        self, command: Sequence[str], stdin_text: str, variables: Mapping[str, str]
    ) -> int:
        """Run `command` with `variables` added to its environment, and return its exit status."""
        with self._lock:
            if self._is_closed:
                raise OutOfTime
            child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=_STDERR_DESCRIPTOR,  # Standard output is reserved for the result.
                env=os.environ | variables,
                process_group=0 if self._uses_process_groups else None,
            )
            self._running.add(child)
        try:
            timeout = min(get_remaining_seconds(), _MAX_WAIT_SECONDS)
            child.communicate(stdin_text.encode(), timeout)
        except subprocess.TimeoutExpired:
            raise OutOfTime from None
        with self._lock:
            self._running.remove(child)
        return child.returncode

    def kill_all(self) -> None:
        """Kill the commands that have not finished, and start no more."""
        with self._lock:
            self._is_closed = True
            children = list(self._running)
        for child in children:
            # `Popen.kill` ends one process. On Windows it is `TerminateProcess`, and there are no
            # process groups to signal, so the descendants are listed first, by their parent IDs.
            descendants = []
            with suppress(psutil.Error):
                if child.poll() is None:
                    descendants = psutil.Process(child.pid).children(recursive=True)
            if self._uses_process_groups:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
            child.kill()
            for descendant in descendants:
                with suppress(psutil.Error):
                    descendant.kill()
            child.wait()


def _has_terminal() -> bool:
    """Return whether this process has a controlling terminal, on POSIX."""
    try:
        Path("/dev/tty").open("rb", buffering=0).close()
    except OSError:
        return False
    return True
