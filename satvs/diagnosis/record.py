"""The data of a diagnosis, without its presentation. Rows are 1-based row numbers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from satvs.diagnosis.cause import Cause
from satvs.diagnosis.explanation import explain_conflict, find_row_indices
from satvs.diagnosis.ranking import LabelRanking, RankingMixin
from satvs.diagnosis.relaxations import Relaxation
from satvs.formulas.hypothesis import Hypothesis
from satvs.model.problem import Problem


@dataclass(frozen=True)
class QuickDiagnosis:
    """One conflict and the relaxations of an inconsistent problem."""

    problem: Problem = field(repr=False, compare=False)
    conflict: list[int] | None
    """A short MUS; None if none was found within the work budget."""
    relaxations: list[Relaxation]

    @property
    def sentence(self) -> str | None:
        return None if self.conflict is None else explain_conflict(self.problem, self.conflict)

    def to_json(self) -> dict[str, Any]:
        return {
            "conflict": self.conflict,
            "sentence": self.sentence,
            "fits_with": _format_relaxations(self.relaxations),
        }


@dataclass(frozen=True)
class DiagnosisRecord(RankingMixin):
    """The fields of a `Diagnosis`, and the input of its view."""

    problem: Problem = field(repr=False, compare=False)
    consistent: bool | None
    """None if the timeout expired before consistency was decided."""
    cause: Cause | None
    """None if the dataset is consistent."""
    label_ranking: LabelRanking = field(compare=False)
    contradictions: list[list[int]]
    """Groups of rows with the same attribute values and both labels."""
    conflicts: list[list[int]]
    """Minimal unsatisfiable subsets (MUSes) of the rows, shortest first."""
    repairs: list[list[int]]
    """Minimum correction sets of rows; unless `proved`, the smallest correction set found."""
    fewest_errors: int
    lower_bound: int
    proved: bool
    best: Hypothesis
    """A hypothesis with `fewest_errors` errors, consistent once the first repair is removed."""
    relaxations: list[Relaxation]
    """The smallest changes of options found that make the dataset consistent."""
    truncated_lists: frozenset[str]
    """The names of the list fields that may be incomplete."""
    finished: bool
    """False if the timeout interrupted a stage."""

    @property
    def fits_with(self) -> list[str]:
        """Each of `relaxations` as command-line flags."""
        return _format_relaxations(self.relaxations)

    @property
    def truncated(self) -> bool:
        return bool(self.truncated_lists)

    def explain(self, conflict: Sequence[int]) -> str:
        """Return a sentence that explains `conflict`, an item of `conflicts`."""
        return explain_conflict(self.problem, conflict)

    def find_row_indices(self, row_numbers: Sequence[int]) -> list[int]:
        """Return the indices of `row_numbers` in `problem.dataset`."""
        return find_row_indices(self.problem.dataset, row_numbers)

    def truncate_lists(
        self, limit: int, names: Sequence[str] = ("contradictions", "conflicts", "repairs")
    ) -> Self:
        """Return a copy with at most `limit` items in each of the list fields `names`."""
        prefixes: dict[str, Any] = {
            name: items[:limit] for name in names if len(items := getattr(self, name)) > limit
        }
        return replace(self, truncated_lists=self.truncated_lists.union(prefixes), **prefixes)

    def to_json(self) -> dict[str, Any]:
        return {
            "consistent": self.consistent,
            "cause": self.cause,
            **self.label_ranking.to_json(),
            "contradictions": self.contradictions,
            "conflicts": self.conflicts,
            "repairs": self.repairs,
            "fewest_errors": self.fewest_errors,
            "lower_bound": self.lower_bound,
            "proved": self.proved,
            "best": self.best.to_json(),
            "fits_with": self.fits_with,
            "truncated": self.truncated,
        }


@dataclass(frozen=True)
class MulticlassRecord(RankingMixin):
    """The fields of a `MulticlassDiagnosis`, and the input of its view."""

    label_ranking: LabelRanking = field(compare=False)
    classes: Mapping[str, DiagnosisRecord]
    """The one-vs-rest diagnosis of each class."""

    @property
    def consistent(self) -> bool | None:
        """Whether every class has a consistent hypothesis; None if that is undecided."""
        values = {diagnosis.consistent for diagnosis in self.classes.values()}
        return False if False in values else None if None in values else True

    @property
    def cause(self) -> Cause | None:
        """The classes' most frequent cause, counting each class once and once per suspect."""
        weights = Counter[Cause]()
        for diagnosis in self.classes.values():
            if diagnosis.cause:
                weights[diagnosis.cause] += 1 + len(diagnosis.suspects)
        return weights.most_common()[0][0] if weights else None

    @property
    def finished(self) -> bool:
        return all(diagnosis.finished for diagnosis in self.classes.values())

    def truncate_lists(self, limit: int) -> Self:
        """Return a copy with at most `limit` items in the lists of each class."""
        classes = {label: record.truncate_lists(limit) for label, record in self.classes.items()}
        return replace(self, classes=classes)

    def to_json(self) -> dict[str, Any]:
        return {
            "consistent": self.consistent,
            "cause": self.cause,
            **self.label_ranking.to_json(),
            "classes": {label: record.to_json() for label, record in self.classes.items()},
        }


def _format_relaxations(relaxations: Sequence[Relaxation]) -> list[str]:
    return [" ".join(option.format_flag() for option in options) for options in relaxations]
