"""Options and suggested commands, spelled so that they can be pasted into a shell."""

import os
import shlex
from collections.abc import Iterator
lazy import subprocess

from satvs.cli.options import CommandOptions
from satvs.messages import Message, MessageText, Option
lazy from satvs.api.options import DEFAULT_TIMEOUT
lazy from satvs.render.document import Command, OptionSyntax

_IS_WINDOWS = os.name == "nt"


def format_message(text: MessageText) -> str:
    """Render `text` with its options as quoted flags."""
    return text if isinstance(text, str) else Message(text).render(_format_flag)


def make_shell_syntax(data: str | None, options: CommandOptions) -> OptionSyntax:
    """Return the syntax whose suggested commands repeat the table `data` and the `options`."""

    def format_command(command: Command) -> str:
        overrides = {option.name: option.value for option in command.options}
        return format_command_line(command.name, data, options | overrides)

    return OptionSyntax(_format_flag, format_command)


def format_command_line(command: str, data: str | None, options: CommandOptions) -> str:
    """Return the command line that runs `command` on the table `data` with `options`."""
    # A path that starts with a dash would be parsed as an option.
    operands = [] if data is None else [f"./{data}" if data[1:] and data[0] == "-" else data]
    return " ".join(["satvs", command, *map(_quote_argument, operands), *_iter_flags(options)])


def _iter_flags(options: CommandOptions) -> Iterator[str]:
    for name, value in options.items():
        if value not in (None, []) and (name, value) != ("timeout", DEFAULT_TIMEOUT):
            yield _format_flag(Option(name, f"{value:g}" if isinstance(value, float) else value))


def _format_flag(option: Option) -> str:
    return option.format_flag(_quote_argument)


def _quote_argument(argument: str) -> str:
    quoted = shlex.quote(argument)
    if not _IS_WINDOWS or quoted == argument:
        return quoted
    # Windows shells accept double quotes only. The leading space forces them, and is removed.
    return '"' + subprocess.list2cmdline([" " + argument])[2:]
