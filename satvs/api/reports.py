"""`report`: one HTML page about a table."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import PurePath
from typing import Unpack

from satvs.api.html_report.analysis import analyse_space
from satvs.api.html_report.page import Report, render_report
from satvs.api.options import Options, get_timeout
from satvs.api.spaces import learn
from satvs.deadline import limit_time
from satvs.errors import InputError
from satvs.files import PathLike, open_atomic
from satvs.messages import Message, Option, logger
from satvs.tables.options import TableSource

_BIAS_OPTIONS = ("language", "terms", "noise", "tolerance", "max_attributes", "given", "bins")
_captured_warnings: ContextVar[list[Message] | None] = ContextVar("warnings", default=None)


def report(
    data: TableSource = None, output: PathLike | None = None, **options: Unpack[Options]
) -> Report:
    """Build an offline HTML page with the verdict, the diagram, the rules and the parsed data.

    Write it to `output`, if that is given. The sections share one timeout, and the page marks
    those that are partial.

    >>> report(example="sky").verdict
    'No hypothesis fits the 3 rows.'
    """
    if options.get("language") == "unbiased":
        raise InputError(t"report does not take {Option('language', 'unbiased')}; `draw` does")
    with limit_time(get_timeout(options)), _capture_warnings() as warnings:
        space = learn(data, **options)
        dataset = space.problem.dataset
        title = options.get("example") or PurePath(dataset.source).name
        bias_options = [
            Option(name, value)
            for name in _BIAS_OPTIONS
            if (value := options.get(name)) is not None
        ]
        # Open the file first, so that an invalid path fails before the search.
        with nullcontext() if output is None else open_atomic(output, dataset.input_paths) as file:
            analysis = analyse_space(space)
            page = render_report(analysis, title, bias_options, warnings)
            if file is not None:
                file.write(page.html)
    return page


@contextmanager
def _capture_warnings() -> Iterator[list[Message]]:
    """Collect the warnings that the current context logs, without suppressing them."""
    warnings: list[Message] = []

    def capture_record(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and _captured_warnings.get() is warnings:
            warnings.append(
                Message(record.msg if isinstance(record.msg, Message) else record.getMessage())
            )
        return True

    logger.addFilter(capture_record)
    try:
        with _captured_warnings.set(warnings):
            yield warnings
    finally:
        logger.removeFilter(capture_record)
