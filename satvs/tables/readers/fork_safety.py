"""A guard against the deadlock of polars in a forked process, which lacks its worker threads."""

import os
import sys

from satvs.errors import InputError

_has_inherited_polars = False


def _record_fork() -> None:
    global _has_inherited_polars
    _has_inherited_polars = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_record_fork)


def is_polars_usable() -> bool:
    return not _has_inherited_polars


def check_polars_usable(source: str) -> None:
    """Raise `InputError` if reading `source` with polars could deadlock."""
    if not is_polars_usable():
        raise InputError(
            f"cannot read {source} in a process that was forked after polars was loaded; start "
            "workers with the 'spawn' or 'forkserver' method, or save the table as CSV"
        )
