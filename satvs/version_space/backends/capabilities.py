"""Optional queries of a `Backend`. Callers have a slower general method for the other backends."""

from typing import Protocol, runtime_checkable

from satvs.formulas.hypothesis import Hypothesis


@runtime_checkable
class UsageCounter(Protocol):
    def count_usage(self) -> list[int]:
        """Count the members that test each attribute. Raise `LimitError` to decline."""


@runtime_checkable
class IncrementalCounter(Protocol):
    def get_count_lower_bound(self) -> int:
        """Return the members that an interrupted `count_members` has counted, without searching."""


@runtime_checkable
class WitnessProvider(Protocol):
    def get_witness(self) -> Hypothesis | None:
        """Return the member that `is_consistent` has found, if any, without searching."""
