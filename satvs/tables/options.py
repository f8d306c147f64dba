"""The options for reading a table. Each is a Python keyword and a command-line flag."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, TypedDict

from satvs.errors import InputError
from satvs.files import PathLike
from satvs.messages import format_suggestion

type TableSource = Any
"""A path, `-`, a pandas or polars frame, a list of dicts, or a two-dimensional array."""


class FileOptions(TypedDict, total=False):
    """Each option overrides a detected property of the file."""

    sheet: str | None
    delimiter: str | None
    header: bool | None
    encoding: str | None
    na: str | float | Sequence[str | float] | None
    """The texts that denote a missing value. This applies to every kind of table."""


FORMAT_OPTIONS = ("delimiter", "encoding", "header", "sheet")
"""The `FileOptions` that apply to some formats only."""


class ReadOptions(FileOptions, total=False):
    example: str | None
    schema: PathLike | Mapping[str, Any] | None
    """A schema file, or the content of its `[attributes]` table."""
    closed: bool
    open: bool
    target: str | None
    positive: object
    id: str | None
    ignore: str | Sequence[str]
    numeric: str | Sequence[str]
    nominal: str | Sequence[str]
    missing: Literal["value", "drop"]


def reject_unknown_options(options: Mapping[str, object], known_names: Collection[str]) -> None:
    """Raise `InputError` if a key of `options` is not one of `known_names`."""
    for name in options:
        if name not in known_names:
            raise InputError(f"unknown option {name!r}{format_suggestion(name, known_names)}")
