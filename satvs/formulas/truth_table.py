"""The truth table of two formulas, restricted to the instances on which they differ."""

import math
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from satvs import limits
from satvs.formulas.coarsening import Coarsening
from satvs.formulas.notation.logic import format_value_code
from satvs.formulas.notation.vector import format_vector_entry
from satvs.model.attributes import Attribute, Ordered
from satvs.model.evaluation import evaluate_formula
from satvs.model.formula import Formula
from satvs.model.schema import Schema


class TruthTableRow(NamedTuple):
    instance: dict[str, str]
    """For each tested attribute, a value or an interval on which both formulas are constant."""
    first: bool
    second: bool


def list_differences(schema: Schema, first: Formula, second: Formula) -> list[TruthTableRow]:
    """Evaluate both formulas on each combination of the values of the attributes they test."""
    coarsening = Coarsening(schema, [first, second])
    domains = {
        index: _label_blocks(schema[index], starts)
        for index, starts in zip(coarsening.fine_indices, coarsening.block_starts, strict=True)
    }
    limits.TRUTH_TABLE_ROWS.check(math.prod(map(len, domains.values())), "truth table")
    combinations = list(product(*domains.values()))
    codes = np.array([[block for block, _ in row] for row in combinations], np.intp)
    first_values, second_values = (
        evaluate_formula(formula, coarsening.schema, codes).tolist()
        for formula in coarsening.formulas
    )
    names = [schema[index].name for index in domains]
    return [
        TruthTableRow(dict(zip(names, (label for _, label in row), strict=True)), left, right)
        for row, left, right in zip(combinations, first_values, second_values, strict=True)
        if left != right
    ]


def _label_blocks(attribute: Attribute, block_starts: list[int]) -> list[tuple[int, str]]:
    """Return a block index and a label for each interval of an ordered attribute, or each value."""
    labels = []
    for block, (start, stop) in enumerate(pairwise(block_starts)):
        if attribute.is_ordered:
            mask = Ordered.make_interval_mask(start, stop - 1)
            labels.append((block, format_vector_entry(attribute, mask)))
        else:
            labels += [(block, format_value_code(attribute, code)) for code in range(start, stop)]
    return labels
