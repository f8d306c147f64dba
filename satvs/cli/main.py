"""The `satvs` command: subcommand dispatch, shared options and error reporting."""

import inspect
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated, Any
lazy import traceback
lazy from importlib import metadata

import typer
from typer.core import TyperCommand, TyperGroup

from satvs import limits
from satvs.cli.log_handler import print_log_records
from satvs.cli.options import COMMON_FLAGS, FILE_OPTIONS, TABLE_OPTIONS
from satvs.cli.output import ascii_only, print_stderr
from satvs.cli.progress import show_progress
from satvs.cli.status import ExitStatus
from satvs.errors import EmptySpaceError, InputError
lazy from satvs.api.options import DEFAULT_TIMEOUT, get_timeout
lazy from satvs.deadline import limit_time
lazy from satvs.files import is_closed_pipe

# Each is the function `run_command` of the module of that name, whose docstring is its help.
COMMANDS = (
    "learn",
    "count",
    "enumerate",
    "member",
    "diagnose",
    "rules",
    "fit",
    "apply",
    "classify",
    "suggest",
    "teach",
    "trace",
    "check",
    "compare",
    "simplify",
    "export",
    "decode",
    "draw",
    "report",
    "examples",
)
_UNLIMITED_BY_DEFAULT = ("enumerate", "teach")
_OPTION_GROUPS = {"options": TABLE_OPTIONS, "file_options": FILE_OPTIONS}


class _FlagHelpMixin:
    """Removes `<bool>` from the help of flags, since they take no value."""

    def get_params(self, context: Any) -> list[Any]:
        parameters: list[Any] = super().get_params(context)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        return parameters


class _Command(_FlagHelpMixin, TyperCommand):
    pass


class _Group(_FlagHelpMixin, TyperGroup):
    pass


def run_cli(arguments: Sequence[str]) -> int:
    """Run the command line `arguments` and return its exit status."""
    start_time = time.monotonic()
    app = typer.Typer(cls=_Group, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_handle_global_options)
    # Building a Typer command is slow, so only the requested one is built.
    for name in [arguments[0]] if arguments and arguments[0] in COMMANDS else COMMANDS:
        command = import_module(f"satvs.cli.commands.{name}").run_command
        app.command(name, cls=_Command)(_adapt_command(name, command, start_time))
    try:
        app(list(arguments), prog_name="satvs")
    except SystemExit as error:
        # Typer and rich exit with 1 if the pipe is closed while they print the help.
        return 0 if is_closed_pipe(error.__context__) else int(error.code or 0)
    except OSError as error:
        if is_closed_pipe(error):
            return ExitStatus.SUCCESS
        print_stderr(f"satvs: {error}")
        return ExitStatus.INVALID_INPUT
    return ExitStatus.SUCCESS


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print("satvs", metadata.version("satvs"), flush=True)
        raise typer.Exit


def _handle_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Exact concept learning: which hypotheses fit a table of examples, through SAT.

    Start with: satvs learn --example enjoysport
    """


def _adapt_command(
    name: str, command: Callable[..., ExitStatus], start_time: float
) -> Callable[..., None]:
    """Return a Typer callback that declares the shared options and exits with `command`'s status.

    Each parameter of `command` that is a key of `_OPTION_GROUPS` is expanded to that group.
    """
    declared = inspect.signature(command).parameters
    groups = {key: group for key, group in _OPTION_GROUPS.items() if key in declared}

    def invoke_command(*, ascii: bool, verbose: bool, **arguments: Any) -> None:
        for key, group in groups.items():
            values = {option: arguments.pop(option) for option in group}
            arguments[key] = {option: v for option, v in values.items() if v is not None}
        with ascii_only.set(ascii or not _can_encode("∧")), print_log_records(verbose):
            status = _run_and_report_errors(
                lambda: _run_with_time_limit(name, command, arguments, start_time)
            )
        raise typer.Exit(status)

    keyword_only = inspect.Parameter.KEYWORD_ONLY
    parameters = [declared[key].replace(kind=keyword_only) for key in declared if key not in groups]
    parameters += [
        inspect.Parameter(option, keyword_only, default=False, annotation=annotation)
        for option, annotation in COMMON_FLAGS.items()
    ]
    parameters += [
        inspect.Parameter(option, keyword_only, default=None, annotation=annotation)
        for group in groups.values()
        for option, annotation in group.items()
    ]
    invoke_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    invoke_command.__annotations__ = {p.name: p.annotation for p in parameters}
    # Typer keeps the line breaks inside a paragraph, and then wraps each line again.
    invoke_command.__doc__ = re.sub(r"(?<=\S)\n(?=\S)", " ", inspect.getdoc(command) or "")
    return invoke_command


def _run_with_time_limit(
    name: str, command: Callable[..., ExitStatus], arguments: dict[str, Any], start_time: float
) -> ExitStatus:
    """Call `command` under one deadline, so that it exits within the timeout of `start_time`."""
    limits.COUNT_OPTION.check(arguments.get("limit") or 0, "--limit")
    options = arguments.get("options", {})
    # `--noise` is parsed as a string, because it may be `auto`.
    with suppress(KeyError, ValueError):
        options["noise"] = int(options["noise"])
    if "options" in arguments:
        options.setdefault("timeout", None if name in _UNLIMITED_BY_DEFAULT else DEFAULT_TIMEOUT)
    if (seconds := get_timeout(options, None)) is not None:
        seconds -= time.monotonic() - start_time + _compute_output_reserve(seconds)
    with limit_time(seconds), show_progress(name):
        return command(**arguments)


def _compute_output_reserve(timeout: float) -> float:
    """Return the seconds of `timeout` for stopping the workers and printing the result.

    The fixed part covers the grace period of a worker and the import of sympy. The proportional
    part is for the size of a result, which grows with the time of its search.
    """
    return min(timeout / 4, 0.7 + timeout / 30)


def _run_and_report_errors(function: Callable[[], ExitStatus]) -> ExitStatus:
    """Call `function`, and convert an exception to a message and an exit status."""
    try:
        status = function()
        sys.stdout.flush()
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED
    except TimeoutError:
        print_stderr("satvs: out of time; increase --timeout")
        return ExitStatus.TIMEOUT
    except EmptySpaceError as error:
        print_stderr(t"satvs: {error}")
        return ExitStatus.NEGATIVE_ANSWER
    except (InputError, OSError) as error:
        if is_closed_pipe(error):
            return ExitStatus.SUCCESS
        print_stderr(t"satvs: {error}")
        return ExitStatus.INVALID_INPUT
    except MemoryError:
        print_stderr("satvs: out of memory: the problem is too large for this machine")
        return ExitStatus.INVALID_INPUT
    except Exception:
        print_stderr(f"{traceback.format_exc()}satvs: internal error; please report this traceback")
        return ExitStatus.INTERNAL_ERROR
    return status


def _can_encode(symbol: str) -> bool:
    return bool(symbol.encode(sys.stdout.encoding or "utf-8", errors="ignore"))
