"""Candidate Elimination without a bias, where a hypothesis is any set of instances.

T. Mitchell, Machine Learning (1997), section 2.7.2.

    S ← Ø;  G ← every instance
    for each row x:
        if x is positive, add x to S;  else remove x from G

Example: `satvs.trace(example="enjoysport", language="unbiased")`
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.negated_hypothesis import negate_terms
from satvs.model.dataset import Dataset
from satvs.model.instance_space import InstanceSpace
from satvs.model.schema import Instance, Schema, Term
from satvs.model.term import make_minterm
from satvs.textbook.steps import Dnf, Reason, Step, iter_labelled_instances


def run_unbiased_elimination(dataset: Dataset) -> Iterator[Step]:
    """Yield the initial state, then one step for each row of `dataset`."""
    schema, instance_count = dataset.schema, InstanceSpace(dataset.schema).size
    labels: dict[Instance, bool] = {}
    positives: list[Term] = []
    negatives: list[Term] = []

    def make_step(reason: str) -> Step:
        return Step(
            (Reason(reason),),
            specific=_PrefixBoundary(schema, Hypothesis, positives, len(positives)),
            general=_PrefixBoundary(schema, negate_terms, negatives, len(negatives)),
            count=1 << instance_count - len(labels),
        )

    step = make_step("No instance, and every instance.")
    yield step
    for x, is_positive in iter_labelled_instances(dataset):
        if not step.count:
            yield step.copy_unchanged("The version space is empty already.")
        elif labels.get(x) == is_positive:
            yield step.copy_unchanged("An earlier row has the same instance and label.")
        elif x in labels:
            reason = Reason("An earlier row gives this instance the other label.")
            step = Step((reason,), specific=(), general=(), count=0)
            yield step
        else:
            labels[x] = is_positive
            (positives if is_positive else negatives).append(make_minterm(x))
            step = make_step("Add the row to S." if is_positive else "Take the row out of G.")
            yield step


@dataclass(frozen=True)
class _PrefixBoundary(Sequence[Hypothesis]):
    """One hypothesis, made on demand from the first `length` of `minterms`, which steps share."""

    schema: Schema
    make_hypothesis: Callable[[Schema, Dnf], Hypothesis]
    minterms: list[Term]
    length: int

    def __len__(self) -> int:
        return 1

    @overload
    def __getitem__(self, index: int) -> Hypothesis: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hypothesis]: ...
    def __getitem__(self, index: Any) -> Any:
        return [self.make_hypothesis(self.schema, tuple(self.minterms[: self.length]))][index]
