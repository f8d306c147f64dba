"""Printing of the `satvs` logger's records on standard error."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from satvs.cli.output import print_stderr
from satvs.cli.shell_command import format_message
from satvs.messages import Message, logger


@contextmanager
def print_log_records(verbose: bool) -> Iterator[None]:
    """Print the warnings that are logged in the block and, if `verbose`, the INFO records."""
    handler = _StderrHandler(logging.INFO if verbose else logging.WARNING)
    previous_level = logger.level
    logger.addHandler(handler)
    if verbose:
        logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.setLevel(previous_level)
        logger.removeHandler(handler)


class _StderrHandler(logging.Handler):
    """Prints each distinct warning once, since a command may read a table twice."""

    def __init__(self, level: int) -> None:
        super().__init__(level)
        self._printed_warnings: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text = record.msg if isinstance(record.msg, Message) else record.getMessage()
        message = format_message(text)
        if record.levelno < logging.WARNING:
            print_stderr(f"verbose: {message}")
        elif message not in self._printed_warnings:
            self._printed_warnings.add(message)
            print_stderr(f"note: {message}")
