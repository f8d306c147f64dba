"""The CNF of a problem, whose models are the members of its version space."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from satvs import limits
from satvs.bitset import BoolArray, bools_to_mask, find_lowest_bit, iter_set_bits
from satvs.deadline import check_deadline
from satvs.encoding.hypothesis_variables import HypothesisVariables
from satvs.messages import Option
from satvs.model.dataset import CodeArray, merge_duplicate_rows
from satvs.model.problem import Problem
from satvs.model.schema import Instance
from satvs.solvers.cnf import Cnf

# The literals per attribute in a row's AND gate.
_LITERALS_PER_VALUE = 3
# The literals per row and allowed error in the totalizer.
_LITERALS_PER_ERROR = 12


class LabelCounts(NamedTuple):
    """A distinct instance, with the number of its positive and negative rows."""

    instance: Instance
    positive_count: int
    negative_count: int


def iter_label_counts(
    codes: CodeArray, labels: BoolArray, literals_per_value: int = 1
) -> Iterator[LabelCounts]:
    """Yield the distinct rows in order of first occurrence.

    Raise `LimitError` if encoding them at `literals_per_value` exceeds `limits.LITERALS`.
    """
    rows, _, positive_counts, negative_counts = merge_duplicate_rows(codes, labels)
    limits.LITERALS.check(len(rows) * codes.shape[1] * literals_per_value)
    columns = rows.tolist(), positive_counts.tolist(), negative_counts.tolist()
    for row, positive_count, negative_count in zip(*columns, strict=True):
        check_deadline()
        yield LabelCounts(tuple(codes[row].tolist()), positive_count, negative_count)


def find_backbone_masks(problem: Problem) -> list[int]:
    """Return, per attribute, value codes that every member of a one-term space allows.

    These are the LGG of the codes that occur in more than `problem.noise` positive rows. With
    several terms, every mask is 0.
    """
    positive_codes = problem.dataset.codes[problem.dataset.labels]
    masks = []
    for attribute, column in zip(problem.schema, positive_codes.T, strict=True):
        mask = bools_to_mask(np.bincount(column, minlength=attribute.size) > problem.noise)
        masks.append(attribute.compute_lgg(mask) if mask and problem.terms == 1 else 0)
    return masks


class ProblemEncoding:
    """The hypothesis variables of `problem`, and the clauses of all its rows.

    `reduced` gives the same models with fewer clauses, which then differ from the format in
    encodings/README.md. `cnf` is an empty builder that receives the clauses.
    """

    def __init__(self, problem: Problem, reduced: bool = True, cnf: Cnf | None = None) -> None:
        self.problem = problem
        self.cnf = Cnf() if cnf is None else cnf
        self.hypothesis = HypothesisVariables(self.cnf, problem)
        codes = self._fix_backbone() if reduced else problem.dataset.codes
        has_gates = problem.terms > 1 or problem.noise > 0
        literals_per_value = problem.terms * (_LITERALS_PER_VALUE if has_gates else 1)
        rows = list(iter_label_counts(codes, problem.dataset.labels, literals_per_value))
        if reduced:
            # Positive rows shrink a BDD and negative rows grow it, so the positives come first.
            rows.sort(key=lambda row: row.negative_count >= row.positive_count)
        if problem.noise:
            self._encode_soft_rows(rows)
        else:
            self._encode_hard_rows(rows)

    def _fix_backbone(self) -> CodeArray:
        """Add the backbone as unit clauses. Return the rows with each backbone's codes merged."""
        problem = self.problem
        codes = problem.dataset.codes.copy(order="F")
        for index, mask in enumerate(find_backbone_masks(problem)):
            for code in iter_set_bits(mask):
                self.cnf.add_clause([self.hypothesis.terms[0].value_variables[index][code]])
            if mask:
                column = codes[:, index]
                column[problem.schema[index].evaluate(mask, column)] = find_lowest_bit(mask)
        return codes

    def _encode_hard_rows(self, rows: list[LabelCounts]) -> None:
        for instance, positive_count, negative_count in rows:
            check_deadline()
            if positive_count:
                self.hypothesis.require_label(instance, True)
            if negative_count:
                self.hypothesis.require_label(instance, False)

    def _encode_soft_rows(self, rows: list[LabelCounts]) -> None:
        noise = self.problem.noise
        # Every hypothesis misclassifies at least the minority of each instance's rows.
        slack = noise - sum(min(row.positive_count, row.negative_count) for row in rows)
        if slack < 0:
            self.cnf.add_clause([])
            return
        error_literals, weights = [], []
        for instance, positive_count, negative_count in rows:
            check_deadline()
            weight, label = abs(positive_count - negative_count), positive_count > negative_count
            if weight > slack:
                self.hypothesis.require_label(instance, label)
            elif weight:
                is_accepted = self.hypothesis.define_acceptance(instance)
                error_literals.append(-is_accepted if label else is_accepted)
                weights.append(weight)
        if sum(weights) > slack:
            literal_count = sum(weights) * slack * _LITERALS_PER_ERROR
            limits.LITERALS.check(literal_count, t"{Option('noise', noise)}")
        self.cnf.add_at_most(error_literals, slack, weights)
