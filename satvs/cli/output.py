"""Printing of results, JSON and diagnostics on the standard streams."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import typer

from satvs.cli.options import CommandOptions
from satvs.cli.progress import stop_progress
from satvs.cli.shell_command import format_message, make_shell_syntax
from satvs.formulas.notation.plain_text import escape_control_characters, transliterate_symbols
from satvs.messages import MessageText
lazy from satvs.render.document import Document, Style
lazy from satvs.render.writers.text import TextWriter

ascii_only = ContextVar("ascii_only", default=False)

_COLOUR_BY_STYLE = {"heading": None, "good": "green", "bad": "red", "partial": "yellow"}


def sanitise_text(text: str) -> str:
    """Escape the control characters of `text` and, under `ascii_only`, transliterate symbols."""
    return escape_control_characters(transliterate_symbols(text) if ascii_only.get() else text)


def print_line(text: MessageText = "", style: Style | None = None) -> None:
    """Print `text`. `style` selects a colour, on a terminal only and never under NO_COLOR."""
    stop_progress()
    line = sanitise_text(format_message(text))
    if style and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        typer.secho(line, fg=_COLOUR_BY_STYLE[style], bold=True)
    else:
        print(line)


def print_document(
    document: Document, data: str | None = None, options: CommandOptions | None = None
) -> None:
    """Print `document`. Its suggested commands repeat the user's `data` and `options`."""
    writer = TextWriter(make_shell_syntax(data, options or {}), sanitise_text)
    for text, style in writer.iter_lines(document):
        print_line(text, style)


def format_json(result: Mapping[str, object]) -> str:
    """Return `result` as one line of JSON that is safe for a terminal."""
    return escape_control_characters(json.dumps(result, ensure_ascii=ascii_only.get()))


def print_json(result: Mapping[str, object]) -> None:
    """Print `result` as one line of JSON."""
    stop_progress()
    print(format_json(result))


@contextmanager
def print_json_on_timeout(result: Mapping[str, object], *, is_enabled: bool) -> Iterator[None]:
    """If `is_enabled` and the block times out, print `result` before the error propagates."""
    try:
        yield
    except TimeoutError:
        if is_enabled:
            print_json(result)
        raise


def print_raw(text: str) -> None:
    """Write machine-readable `text`, such as CSV or DIMACS: verbatim UTF-8 except on a terminal."""
    stop_progress()
    if sys.stdout.isatty():
        sys.stdout.write(escape_control_characters(text))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))


def print_stderr(message: MessageText, end: str = "\n") -> None:
    """Print a warning, an error or a prompt on standard error, ignoring write errors."""
    with suppress(OSError):
        print(sanitise_text(format_message(message)), end=end, file=sys.stderr, flush=True)
