"""Exit statuses."""

from enum import IntEnum


class ExitStatus(IntEnum):
    """The statuses that docs/reference.md lists."""

    SUCCESS = 0
    NEGATIVE_ANSWER = 1
    INVALID_INPUT = 2
    TIMEOUT = 3
    INTERNAL_ERROR = 70
    INTERRUPTED = 130
