"""The outcome of `teach`."""

from dataclasses import dataclass, field
from typing import Any

from satvs.formulas.hypothesis import Hypothesis


@dataclass(frozen=True, kw_only=True)
class SessionStatistics:
    """The fields from `causes` on are those of a search for every cause."""

    questions: int
    """Answered questions. Like `checks`, it excludes undone answers, controls and repeats."""
    checks: int
    runs: int
    """Queries of every kind that were answered or skipped."""
    finished: bool
    """Whether no query remains and no cause is unconfirmed."""
    timed_out: bool
    reached_max_runs: bool
    surprise: bool = False
    """Whether the answer to a check contradicted every member, in exact halving."""

    causes: list[Hypothesis] | None = None
    """One minimal term for each confirmed cause, in the order found; None in exact halving."""
    unconfirmed_causes: list[Hypothesis] = field(default_factory=list)
    strength: int | None = None
    """Every valid combination of this many settings has passed, or occurs only inside causes."""
    sampled_values: dict[str, list[str]] = field(default_factory=dict)
    """The values that `strength` refers to, for each order that is too long to cover."""
    skipped: int = 0
    """Instances that the oracle could not test."""
    untestable: list[Hypothesis] = field(default_factory=list)
    """Combinations of settings that were only ever skipped."""
    flaky_rows: list[int] = field(default_factory=list)
    """The numbers of the table's rows whose instance has had both answers."""
    unexplained_rows: list[int] = field(default_factory=list)
    """The numbers of the table's failing rows outside `causes`."""

    def to_json(self) -> dict[str, Any]:
        keys = ["questions", "checks", "surprise", "finished", "runs"]
        if self.causes is not None:
            keys += ["strength", "sampled_values", "skipped", "flaky_rows", "unexplained_rows"]
        term_lists = {
            key: [term.to_json() for term in getattr(self, key)]
            for key in ("causes", "unconfirmed_causes", "untestable")
            if self.causes is not None
        }
        return {key: getattr(self, key) for key in keys} | term_lists
