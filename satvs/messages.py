"""Messages for users: option references, logging and text helpers.

A message that mentions an option is a template string with an `Option` in it. Python shows the
option as a keyword, and the command line as a flag:

>>> message = Message(t"'legs' is numeric; override with {Option('nominal', 'legs')}")
>>> print(message)
'legs' is numeric; override with nominal='legs'
>>> message.options
(Option(name='nominal', value='legs'),)
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from string.templatelib import Template, convert
lazy import difflib

logger = logging.getLogger("satvs")

type MessageText = str | Template | Message


@dataclass(frozen=True)
class Option:
    """An option under its Python keyword, with a suggested value or None."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value!r}"

    def format_flag(self, quote: Callable[[str], str] = str) -> str:
        """Return the command-line spelling. `quote` escapes the value for a shell."""
        flag = f"--{'no-' if self.value is False else ''}{self.name.replace('_', '-')}"
        if self.value is None or isinstance(self.value, bool):
            return flag
        values = self.value if isinstance(self.value, list | tuple) else [self.value]
        return " ".join(f"{flag} {quote(str(value))}" for value in values)


class Message:
    """Text in which options stay structured until an interface renders them.

    Messages, templates and errors that are interpolated in a template keep their options.
    """

    def __init__(self, *texts: MessageText) -> None:
        self.parts = tuple(part for text in texts for part in _iter_parts(text))

    @property
    def options(self) -> tuple[Option, ...]:
        return tuple(part for part in self.parts if isinstance(part, Option))

    def render(self, format_option: Callable[[Option], str] = str) -> str:
        return "".join(p if isinstance(p, str) else format_option(p) for p in self.parts)

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return repr(self.render())


def _iter_parts(value: object, format_spec: str = "") -> Iterator[str | Option]:
    match value:
        case Option():
            yield value
        case Message():
            yield from value.parts
        case Exception(args=[Message() as message]):
            yield from message.parts
        case Template():
            for part in value:
                if isinstance(part, str):
                    yield part
                else:
                    yield from _iter_parts(convert(part.value, part.conversion), part.format_spec)
        case _:
            yield format(value, format_spec)


def log_warning(text: MessageText) -> None:
    """Log how an input was interpreted. The command line prints it as a `note:`."""
    logger.warning(Message(text))


def log_work(method: str, **statistics: object) -> None:
    """Log at level INFO that a backend or search method ran, with its work counters."""
    if logger.isEnabledFor(logging.INFO):
        counters = " ".join(f"{name}={value}" for name, value in statistics.items())
        logger.info("%s", f"{method}: {counters}" if counters else method)


def find_close_match(word: str, candidates: Iterable[str]) -> str | None:
    """Return the candidate that `word` is most likely a typo of, or None."""
    by_folded_case = {candidate.casefold(): candidate for candidate in candidates}
    matches = difflib.get_close_matches(word.casefold(), by_folded_case, n=1, cutoff=0.7)
    return by_folded_case[matches[0]] if matches else None


def format_suggestion(word: str, candidates: Iterable[str]) -> str:
    """Return the suffix `; did you mean 'x'?`, or "" if no candidate is close to `word`."""
    match = find_close_match(word, candidates)
    return "" if match is None else f"; did you mean {match!r}?"


def format_list(items: Iterable[object], max_items: int = 20) -> str:
    """Join the first `max_items` items with commas, and count the remainder."""
    texts = [str(item) for item in items]
    suffix = f" and {len(texts) - max_items:,} more" if len(texts) > max_items else ""
    return ", ".join(texts[:max_items]) + suffix


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """Return `1 row` or `2,000 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
