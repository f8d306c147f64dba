"""A CNF builder with Tseitin gates and totalizers that preserves the model count.

Every auxiliary variable is defined in both directions, so an assignment of the inputs extends to at
most one model, and a model counter needs no projection. Literals are DIMACS integers or the
constants `TRUE` and `FALSE`, which are folded and never appear in a clause.

Reference: Bailleux and Boufkhad, "Efficient CNF Encoding of Boolean Cardinality Constraints", 2003.

>>> cnf = Cnf()
>>> a, b = cnf.add_variable(), cnf.add_variable()
>>> cnf.add_clause([cnf.define_and([a, b, TRUE]), FALSE])
>>> cnf.clauses
[[-3, 1], [-3, 2], [3, -1, -2], [3]]
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from operator import neg
from typing import NamedTuple

from satvs.deadline import check_deadline

TRUE = 1 << 40
FALSE = -TRUE

type Clause = list[int]

# Up to this many literals, the pairwise at-most-one encoding is smaller than a totalizer.
_MAX_PAIRWISE_LITERALS = 8


class AndGate(NamedTuple):
    """`output` is equivalent to the conjunction of `inputs`."""

    output: int
    inputs: tuple[int, ...]


class AtMost(NamedTuple):
    """The `weights` of the true `literals` sum to at most `bound`, or `unless` is true."""

    literals: Sequence[int]
    weights: Sequence[int]
    bound: int
    unless: int


class Cnf:
    """A list of `clauses`, and the higher-level `constraints` that they encode, for BDDs."""

    def __init__(self) -> None:
        self.variable_count = 0
        self.clauses: list[Clause] = []
        self.constraints: list[AndGate | AtMost | Clause] = []
        self._gate_outputs: dict[tuple[int, ...], int] = {}

    def add_variable(self) -> int:
        """Return a new variable."""
        self.variable_count += 1
        if not self.variable_count % 1024:
            check_deadline()
        return self.variable_count

    def add_clause(self, literals: Iterable[int]) -> None:
        """Require the disjunction of `literals`."""
        if (clause := self._emit_clause(literals)) is not None:
            self.constraints.append(clause)

    def define_and(self, literals: Iterable[int]) -> int:
        """Return a literal equivalent to the conjunction of `literals`, reusing an equal gate."""
        distinct_literals = dict.fromkeys(literals)
        if FALSE in distinct_literals:
            return FALSE
        distinct_literals.pop(TRUE, None)
        inputs = tuple(distinct_literals)
        if len(inputs) <= 1:
            return inputs[0] if inputs else TRUE
        if (output := self._gate_outputs.get(inputs)) is None:
            output = self._gate_outputs[inputs] = self._add_and_gate(inputs)
        return output

    def _add_and_gate(self, inputs: tuple[int, ...]) -> int:
        output = self.add_variable()
        self.clauses += [[-output, literal] for literal in inputs]
        self.clauses.append([output, *map(neg, inputs)])
        self.constraints.append(AndGate(output, inputs))
        return output

    def define_or(self, literals: Iterable[int]) -> int:
        """Return a literal equivalent to the disjunction of `literals`."""
        return -self.define_and(map(neg, literals))

    def define_prefix_ors(self, literals: Sequence[int]) -> list[int]:
        """Return a list whose entry `k` is equivalent to the disjunction of `literals[:k]`.

        `literals` are distinct and not constant. The later gates have an input that only this
        chain knows, so they are not recorded for reuse: that would double an export's memory.
        """
        outputs = [self.define_or(literals[:count]) for count in range(min(len(literals), 2) + 1)]
        for literal in literals[2:]:
            outputs.append(-self._add_and_gate((-outputs[-1], -literal)))
        return outputs

    def define_iff(self, left: int, right: int) -> int:
        """Return a literal that is true if and only if `left` equals `right`."""
        return self.define_and([self.define_or([-left, right]), self.define_or([left, -right])])

    def add_at_most(
        self,
        literals: Sequence[int],
        bound: int,
        weights: Sequence[int] | None = None,
        unless: int = FALSE,
    ) -> None:
        """Require the `weights` of the true `literals` to sum to at most `bound`, or `unless`."""
        weights = [1] * len(literals) if weights is None else weights
        if sum(weights) <= bound:
            return
        self.constraints.append(AtMost(literals, weights, bound, unless))
        if bound == 1 and len(literals) <= _MAX_PAIRWISE_LITERALS and max(weights) == 1:
            for first, second in combinations(literals, 2):
                self._emit_clause([-first, -second, unless])
        else:
            self._emit_clause([-self.build_totalizer(literals, bound + 1, weights)[bound], unless])

    def build_totalizer(
        self, literals: Sequence[int], output_count: int, weights: Sequence[int] | None = None
    ) -> list[int]:
        """Return the weighted sum of `literals` in unary: output `i` is equivalent to `sum > i`.

        The totalizer is truncated to `output_count` outputs. PySAT's encodings imply their outputs
        in one direction only, which changes the model count.
        """
        weights = [1] * len(literals) if weights is None else weights
        sums = [
            [literal] * min(weight, output_count)
            for literal, weight in zip(literals, weights, strict=True)
        ]
        while len(sums) > 1:
            unpaired = sums[-1:] if len(sums) % 2 else []
            pairs = zip(sums[::2], sums[1::2], strict=False)
            sums = [self._merge_sums(left, right, output_count) for left, right in pairs] + unpaired
        outputs = sums[0] if sums else []
        return outputs + [FALSE] * (output_count - len(outputs))

    def _merge_sums(self, left: list[int], right: list[int], max_outputs: int) -> list[int]:
        outputs = [self.add_variable() for _ in range(min(len(left) + len(right), max_outputs))]
        # Entry n of each padded list is equivalent to `sum >= n`.
        a, b, c = ([TRUE, *unary, FALSE] for unary in (left, right, outputs))
        for i in range(len(left) + 1):
            check_deadline()
            for j in range(min(len(right), len(outputs) - i) + 1):
                self._emit_clause([-a[i], -b[j], c[i + j]])
                if i + j < len(outputs):
                    self._emit_clause([a[i + 1], b[j + 1], -c[i + j + 1]])
        return outputs

    def _emit_clause(self, literals: Iterable[int]) -> Clause | None:
        """Fold the constants and append the clause. Return None if it is trivially true."""
        clause = [literal for literal in literals if literal != FALSE]
        if TRUE in clause:
            return None
        self.clauses.append(clause)
        return clause
