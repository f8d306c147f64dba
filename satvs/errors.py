"""The exceptions that report a problem with the user's input or query."""

from satvs.messages import Message, MessageText


class InputError(ValueError):
    """An invalid table, formula, schema or option. The message names the cause."""

    def __init__(self, *texts: MessageText) -> None:
        self.message = Message(*texts)
        super().__init__(self.message)


class LimitError(InputError):
    """An input that exceeds one of the limits in `satvs.limits`."""


class EmptySpaceError(ValueError):
    """The query requires a member, and the version space is empty."""

    def __init__(
        self,
        message: MessageText = "no hypothesis fits: `diagnose` says why, and `rules` finds rules",
    ) -> None:
        super().__init__(Message(message))
