"""The cost of misclassifying each row, from class weights and row weights."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from satvs.bitset import BoolArray, FloatArray
from satvs.errors import InputError
from satvs.messages import Option, format_list, format_suggestion
from satvs.model.dataset import Dataset
from satvs.tables.cell_text import format_value
from satvs.tables.name_matching import match_names

type ClassWeight = Mapping[Any, float] | Literal["balanced"] | None


@dataclass(frozen=True, eq=False)
class Weighting:
    """A row's cost is its class weight times its row weight.

    Only the ratios of costs matter. With `row_counts`, each row stands for that many copies.
    """

    class_weights: FloatArray | Literal["balanced"] | None = None
    row_weights: FloatArray | None = None
    row_counts: FloatArray | None = None

    @property
    def is_uniform(self) -> bool:
        return self.class_weights is None and self.row_weights is None

    def select_rows(self, rows: BoolArray) -> Weighting:
        return replace(
            self,
            row_weights=None if self.row_weights is None else self.row_weights[rows],
            row_counts=None if self.row_counts is None else self.row_counts[rows],
        )

    def compute_costs(self, dataset: Dataset) -> FloatArray:
        """Return the cost of one copy of each row. `balanced` gives each class the same total."""
        costs = np.ones(len(dataset)) if self.row_weights is None else self.row_weights
        class_weights = self.class_weights
        if isinstance(class_weights, str):
            row_totals = costs if self.row_counts is None else costs * self.row_counts
            totals = np.bincount(dataset.class_codes, row_totals, len(dataset.classes))
            mean_total = totals.sum() / max(1, int(np.count_nonzero(totals)))
            class_weights = mean_total / np.where(totals > 0, totals, np.inf)
        return costs if class_weights is None else costs * class_weights[dataset.class_codes]

    def compute_weights(self, dataset: Dataset) -> FloatArray:
        """Return the costs, scaled so that their sum is Kish's effective sample size.

        Unequal costs make an error count noisier, and this scale makes the list smaller to match.
        """
        costs = self.compute_costs(dataset)
        if not costs.any():
            return costs
        costs = costs / costs.max()
        weights = costs if self.row_counts is None else costs * self.row_counts
        return weights * float(weights.sum() / (weights * costs).sum())


def resolve_class_weights(
    class_weight: ClassWeight, dataset: Dataset
) -> FloatArray | Literal["balanced"] | None:
    """Validate the option `class_weight`, and convert a mapping to one weight per class."""
    if class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced"):
        return class_weight
    option, labels = Option("class_weight"), dataset.classes
    if not isinstance(class_weight, Mapping):
        raise InputError(t"{option} must be 'balanced' or a weight by label, got {class_weight!r}")
    weights: dict[str, float] = {}
    for key, weight in class_weight.items():
        name = format_value(key)
        if (label := match_names([name], labels).get(name)) is None:
            raise InputError(
                t"{option}: {dataset.target!r} has no label {name!r}, only "
                t"{format_list(labels)}{format_suggestion(name, labels)}"
            )
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise InputError(t"{option} of {name!r} must be a finite number >= 0, got {weight!r}")
        if weights.setdefault(label, float(weight)) != weight:
            raise InputError(t"{option} has two weights for {label!r}")
    return np.array([weights.get(label, 1.0) for label in labels])
