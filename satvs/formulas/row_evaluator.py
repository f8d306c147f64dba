"""Evaluation of a DNF or CNF on one row of raw values."""

from collections.abc import Mapping

from satvs.model.attributes import Ordered
from satvs.model.connectives import collect_conditions
from satvs.model.formula import And, Condition, Formula, Or
from satvs.model.schema import Schema
from satvs.tables.row_encoder import CodeRange, RowEncoder


class RowEvaluator:
    """Agrees with the exported SQL and Python predicates: an unknown value fails a condition."""

    def __init__(self, schema: Schema, formula: Formula) -> None:
        self._formula = formula
        self._encoder = RowEncoder(schema, use_thresholds=True)
        conditions = collect_conditions(formula)
        self._attribute_indices = sorted({condition.attribute_index for condition in conditions})

    def evaluate_row(self, row: Mapping[str, object]) -> bool:
        """Evaluate the formula on `row`. An invalid value of a tested attribute always raises."""
        code_ranges = self._encoder.encode_row(row, self._attribute_indices)
        return _evaluate_code_ranges(self._formula, code_ranges)


def _evaluate_code_ranges(formula: Formula, code_ranges: dict[int, CodeRange]) -> bool:
    if isinstance(formula, Condition):
        return not Ordered.make_interval_mask(*code_ranges[formula.attribute_index]) & ~formula.mask
    assert isinstance(formula, And | Or)
    results = (_evaluate_code_ranges(operand, code_ranges) for operand in formula.operands)
    return all(results) if isinstance(formula, And) else any(results)
