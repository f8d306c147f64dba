"""Membership oracles, which answer the queries of `teach`."""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from satvs.deadline import OutOfTime, check_deadline
from satvs.errors import InputError
from satvs.messages import Option
from satvs.model.schema import Schema
from satvs.version_space.active.child_processes import ChildProcesses

# The convention of `git bisect run`.
_SKIP_EXIT_STATUS = 125
# POSIX shells, `env` and `xargs` report with these statuses that they could not start a command.
_REASONS_BY_START_FAILURE_STATUS = {126: "is not executable", 127: "was not found"}


type QueryKind = Literal["question", "check", "control", "repeat"]


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    SKIP = "skip"
    UNDO = "undo"
    QUIT = "quit"


@dataclass(frozen=True)
class MembershipQuery:
    """A request for the label of `instance`."""

    instance: dict[str, str | None]
    number: int
    """Starts at 1; each `kind` is numbered separately."""
    total: int | None
    """The size of the version space; None if counting it would delay the query."""
    expected: bool | None = None
    """The label that a check or a control should get; otherwise None."""
    kind: QueryKind = "question"
    """A check looks for another cause, a control reproduces a row, and a repeat confirms a run."""


type MembershipOracle = Callable[[MembershipQuery], Answer]


class SubprocessOracle:
    """Runs `command` without a shell, with the instance on stdin and in the environment."""

    def __init__(
        self, command: Sequence[str], schema: Schema, yes_on: Literal["success", "failure"]
    ) -> None:
        if isinstance(command, str) or not command:
            raise InputError(
                f"teacher must be a callable or a list of a program and its arguments, "
                f"got {command!r}"
            )
        if yes_on not in ("success", "failure"):
            raise InputError(t"{Option('yes_on')} must be 'success' or 'failure', got {yes_on!r}")
        self._command = list(map(str, command))
        self._yes_on = yes_on
        self._variable_names = _make_variable_names(schema)
        self._children = ChildProcesses()

    @property
    def suspect_answers(self) -> list[Answer]:
        """The answers that are not saved until the other one has shown that the program works.

        A run that succeeds where a failure is sought is what most runs of a working program do.
        """
        return [Answer.YES] if self._yes_on == "failure" else [Answer.YES, Answer.NO]

    def close(self) -> None:
        """Kill the runs in progress, with their descendants."""
        self._children.kill_all()

    def __call__(self, query: MembershipQuery) -> Answer:
        check_deadline()
        program = self._command[0]
        variables = {
            self._variable_names[name]: value or "" for name, value in query.instance.items()
        }
        stdin_text = json.dumps(query.instance) + "\n"
        try:
            status = self._children.run_command(self._command, stdin_text, variables)
        except OutOfTime:
            raise
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise InputError(f"cannot run {program}: {reason}") from error
        if status == _SKIP_EXIT_STATUS:
            return Answer.SKIP
        if reason := _REASONS_BY_START_FAILURE_STATUS.get(status):
            raise InputError(
                f"{program} exited with status {status}, which means that a command {reason}; "
                "that run is not an answer"
            )
        if self._yes_on == "failure":
            return Answer.YES if status else Answer.NO
        if status in (0, 1):
            return Answer.NO if status else Answer.YES
        outcome = (
            f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        )
        raise InputError(
            t"{program} {outcome}; expected 0 (yes), 1 (no) or {_SKIP_EXIT_STATUS} (skip). "
            t"With {Option('yes_on', 'failure')}, any failure counts as yes"
        )


def _make_variable_names(schema: Schema) -> dict[str, str]:
    """Map each attribute name to its environment variable. Raise `InputError` on a collision."""
    variable_names: dict[str, str] = {}
    attributes_by_variable: dict[str, str] = {}
    for name in schema.attribute_indices:
        variable = variable_names[name] = "SATVS_" + re.sub(r"\W", "_", name)
        # Environment variable names are case-insensitive on Windows.
        key = variable.upper() if os.name == "nt" else variable
        if (first_name := attributes_by_variable.setdefault(key, name)) != name:
            raise InputError(
                f"columns {first_name!r} and {name!r} both map to the environment variable "
                f"{variable}; rename one"
            )
    return variable_names
