"""The `satvs` process: standard streams, signals and exit."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from satvs.cli.status import ExitStatus
lazy from satvs.cli.main import run_cli


def main() -> NoReturn:
    """Run the command line in `sys.argv` and exit with its status."""
    try:
        _configure_process()
        status = run_cli(sys.argv[1:])
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):
                stream.flush()
    except KeyboardInterrupt:
        status = ExitStatus.INTERRUPTED
    # A worker thread may still be running past its deadline, and must not delay the exit.
    os._exit(status)


def _configure_process() -> None:
    # A count can exceed Python's default limit of 4,300 digits for `str(int)`.
    sys.set_int_max_str_digits(0)
    # Imports allocate many objects and no garbage, so collecting less often shortens start-up.
    gc.set_threshold(200_000)
    # SystemExit unwinds the stack, so that `open_atomic` removes its temporary file and `teach`
    # kills its child processes. Windows has no SIGHUP, and under nohup it stays ignored.
    for signal_number in [signal.SIGTERM, *([] if os.name == "nt" else [signal.SIGHUP])]:
        if signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, lambda signum, _: sys.exit(128 + signum))
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The parent process closed the stream.
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
