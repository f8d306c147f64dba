"""The state of an algorithm after each row, and helpers that the algorithms share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, overload

from satvs.deadline import check_deadline
from satvs.formulas.hypothesis import Hypothesis
from satvs.model.dataset import Dataset
from satvs.model.schema import Instance, Schema, Term

type Dnf = tuple[Term, ...]
"""The terms of a hypothesis. Ø has none."""


class Reason(NamedTuple):
    """One sentence that explains an update, and the hypotheses that it refers to."""

    text: str
    hypotheses: Sequence[Hypothesis] = ()


@dataclass(frozen=True, slots=True)
class Step:
    """The state after one row. A field that the algorithm does not maintain is None."""

    reasons: tuple[Reason, ...] = ()
    changed: bool = True
    hypothesis: Hypothesis | None = None
    specific: Sequence[Hypothesis] | None = None
    general: Sequence[Hypothesis] | None = None
    members: Sequence[Hypothesis] | None = None
    count: int | None = None
    row: int = 0
    """The row number, or 0 for the initial state."""

    def copy_unchanged(self, reason: str) -> Step:
        """Return this state for a row that changes nothing, explained by `reason`."""
        return replace(self, reasons=(Reason(reason),), changed=False)


@dataclass(frozen=True)
class LazyHypotheses(Sequence[Hypothesis]):
    """A sequence that creates its hypotheses on demand: a boundary can be exponentially long."""

    schema: Schema
    dnfs: Sequence[Dnf]

    def __len__(self) -> int:
        return len(self.dnfs)

    def __iter__(self) -> Iterator[Hypothesis]:
        # The inherited method indexes `dnfs`, which takes linear time for `ExpandedFamilies`.
        return (Hypothesis(self.schema, dnf) for dnf in self.dnfs)

    @overload
    def __getitem__(self, index: int) -> Hypothesis: ...
    @overload
    def __getitem__(self, index: slice) -> LazyHypotheses: ...
    def __getitem__(self, index: int | slice) -> Hypothesis | LazyHypotheses:
        if isinstance(index, slice):
            return LazyHypotheses(self.schema, self.dnfs[index])
        return Hypothesis(self.schema, self.dnfs[index])


def make_bottom_term(schema: Schema) -> Term:
    """Return <Ø, …, Ø>, which covers no instance and is subsumed by every term."""
    return (0,) * len(schema)


def make_conjunction(schema: Schema, term: Term) -> Hypothesis:
    """Return the hypothesis of `term`, or Ø if one of its masks is empty."""
    return Hypothesis(schema, (term,) if all(term) else ())


def generalise_to_instance(schema: Schema, term: Term, instance: Instance) -> Term:
    """Return the least general generalisation (LGG) of `term` and `instance`."""
    return tuple(
        mask if mask >> value_code & 1 else attribute.compute_lgg(mask | 1 << value_code)
        for attribute, mask, value_code in zip(schema, term, instance, strict=True)
    )


def iter_checking_deadline[T](items: Iterable[T]) -> Iterator[T]:
    """Yield `items`, checking the deadline before each."""
    for item in items:
        check_deadline()
        yield item


def partition_items[T](
    items: Iterable[T], predicate: Callable[[T], object]
) -> tuple[list[T], list[T]]:
    """Return the distinct `items` that satisfy `predicate`, and those that do not."""
    results = {item: bool(predicate(item)) for item in iter_checking_deadline(items)}
    satisfying = [item for item, is_satisfied in results.items() if is_satisfied]
    return satisfying, [item for item, is_satisfied in results.items() if not is_satisfied]


def iter_labelled_instances(dataset: Dataset) -> Iterator[tuple[Instance, bool]]:
    """Yield each row of `dataset` with its label, checking the deadline before each."""
    for row_index, is_positive in iter_checking_deadline(enumerate(dataset.labels.tolist())):
        yield dataset.get_instance(row_index), is_positive
