"""A version space whose members are compared on the valid instances only."""

from dataclasses import replace
from typing import Any, override

from satvs.deadline import OutOfTime, run_with_timeout
from satvs.version_space.active.query_domain import parse_validity_constraint
from satvs.version_space.backends.witnesses import find_disputed_instance
from satvs.version_space.summary import Summary
from satvs.version_space.version_space import VersionSpace


class ConstrainedVersionSpace(VersionSpace):
    """`space`, which has converged if its members agree wherever the formula `valid` holds."""

    def __init__(self, space: VersionSpace, valid: str) -> None:
        super().__init__(space.problem, space.timeout, space._definition)
        self._space, self._valid = space, valid

    @override
    def is_converged(self) -> bool:
        def do_members_agree() -> bool:
            constraint = parse_validity_constraint(self._valid, self.problem)
            return find_disputed_instance(self.problem, constraint) is None

        return self.is_consistent() and run_with_timeout(do_members_agree, self.timeout)

    @override
    def summary(self, limit: int | None = 20) -> Summary:
        try:
            is_converged = self.is_converged()
        except OutOfTime:
            is_converged = None
        return replace(super().summary(limit), is_converged=is_converged)

    @override
    def __reduce__(self) -> tuple[Any, ...]:
        return ConstrainedVersionSpace, (self._space, self._valid)
