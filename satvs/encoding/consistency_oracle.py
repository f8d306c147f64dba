"""A SAT oracle for consistent hypotheses, with lazy constraint generation.

Problem: given labelled rows and a bound k, find a hypothesis of the language that misclassifies
rows of total weight at most k, or prove that none exists.

A few hundred rows usually imply the constraints of all others. The oracle therefore solves for
the rows encoded so far, evaluates the model on all rows, and encodes some of the misclassified
ones. This is counterexample-guided inductive synthesis (CEGIS; Solar-Lezama et al., 2006).

>>> from satvs.model.attributes import Nominal
>>> from satvs.model.dataset import make_dataset
>>> from satvs.model.schema import Schema
>>> schema = Schema((Nominal("colour", ("red", "green", "blue")),))
>>> dataset = make_dataset(schema, [(0,), (1,), (2,)], [True, True, False])
>>> ConsistencyOracle(Problem(dataset)).solve()
False
>>> oracle = ConsistencyOracle(Problem(dataset), dataset, use_selectors=True)
>>> oracle.find_hypothesis(), sorted(oracle.get_core_rows())
(None, [0, 1, 2])
>>> oracle.find_hypothesis(excluded_rows={0})
((2,),)
"""

from collections.abc import Collection, Iterable, Sequence
from typing import override

import numpy as np

from satvs.bitset import BoolArray, IndexArray, mask_to_bools
from satvs.encoding.hypothesis_variables import HypothesisVariables
from satvs.encoding.problem_cnf import ProblemEncoding
from satvs.model.coverage import Coverage
from satvs.model.dataset import Dataset
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.model.term import evaluate_terms
from satvs.solvers.cnf import FALSE, TRUE, Cnf
from satvs.solvers.sat import Solver
from satvs.tuning import TUNING


def uses_lazy_encoding(problem: Problem) -> bool:
    """Return whether `ConsistencyOracle(problem)` encodes the rows on demand."""
    return len(problem.dataset) > TUNING.oracle_eager_rows and not problem.noise


class ConsistencyOracle(Solver):
    """A SAT solver whose models are the hypotheses that are consistent with labelled rows.

    Subclasses customise the search through `solve_encoded`, `select_counterexamples` and
    `encode_row`.
    """

    def __init__(
        self,
        problem: Problem,
        rows: Dataset | Coverage | None = None,
        *,
        canonical: bool = True,
        max_errors: int | None = None,
        use_selectors: bool = False,
        prefer_general: bool = False,
    ) -> None:
        """Without `rows`, the models are the members of the version space of `problem`.

        With `rows`, `problem` supplies only the language and bias, and no row is encoded yet. A
        row of a `Coverage` has its majority label and its margin as weight, and the indices after
        the rows denote its forbidden cubes.

        `canonical` is as in `HypothesisVariables`. `max_errors` bounds the misclassified weight;
        None makes every row a hard constraint. `use_selectors` guards each row by an assumption,
        for `excluded_rows` and `get_core_rows`. `prefer_general` sets the phases of the
        hypothesis variables to true after each refinement.
        """
        self._is_eager = rows is None and not uses_lazy_encoding(problem)
        if self._is_eager:
            encoding = ProblemEncoding(problem)
            cnf, self.hypothesis = encoding.cnf, encoding.hypothesis
        else:
            cnf = Cnf()
            self.hypothesis = HypothesisVariables(cnf, problem, canonical)
        super().__init__(cnf, problem.solver)
        self.encoded_rows: dict[int, int] = {}
        """The selector literal of each encoded row; `TRUE` without `use_selectors`."""
        self.prediction_variables: dict[int, int] = {}
        self._rows = problem.dataset if rows is None else rows
        self._labels: BoolArray
        self._weights: IndexArray
        if isinstance(self._rows, Coverage):
            self._labels = mask_to_bools(self._rows.positive_rows, self._rows.size)
            self._weights = self._rows.margins
        else:
            self._labels = self._rows.labels
            self._weights = np.broadcast_to(np.intp(1), len(self._labels))
        self._max_errors = max_errors
        self._use_selectors = use_selectors
        self._prefer_general = prefer_general
        self._error_counter: list[int] = []
        """The misclassified weight of the encoded rows, in unary."""
        self._bound_literal = TRUE
        self._rng = np.random.default_rng(0)

    @override
    def solve(self, assumptions: Iterable[int] = ()) -> bool:
        """Return whether a model of `assumptions` is consistent with all rows."""
        if self._is_eager:
            return super().solve(assumptions)
        return self.find_hypothesis(assumptions) is not None

    def find_hypothesis(
        self, assumptions: Iterable[int] = (), excluded_rows: Collection[int] = ()
    ) -> tuple[Term, ...] | None:
        """Return a hypothesis that is consistent with all but `excluded_rows`, or None."""
        assumptions = list(assumptions)
        while self.solve_encoded(assumptions + self._list_selectors(excluded_rows)):
            terms = self.decode_hypothesis()
            rows = None if self._is_eager else self.select_counterexamples(terms, excluded_rows)
            if rows is None:
                return terms
            self.add_rows(rows)
            if self._prefer_general:
                self.set_phases(self.hypothesis.input_variables)
        return None

    def solve_encoded(self, assumptions: Sequence[int]) -> bool:
        """Run one SAT call on the rows that are encoded so far."""
        return super().solve([*assumptions, self._bound_literal])

    def decode_hypothesis(self) -> tuple[Term, ...]:
        """Return the hypothesis of the last model."""
        return self.hypothesis.decode_terms(self.get_model())

    def get_core_rows(self) -> list[int]:
        """Return the rows whose selectors are in the last unsatisfiable core."""
        core = set(self.get_core())
        return [row for row, selector in self.encoded_rows.items() if selector in core]

    def find_misclassified_rows(
        self, terms: Sequence[Term], rows: IndexArray | None = None
    ) -> IndexArray:
        """Return the rows that `terms` misclassify and the cubes that they intersect.

        `rows` restricts and orders the result, and defaults to all.
        """
        source = self._rows
        selection = slice(None) if rows is None else rows
        if isinstance(source, Coverage):
            predictions = mask_to_bools(source.cover_terms(terms), source.size)[selection]
        else:
            predictions = evaluate_terms(source.schema, terms, source.codes[selection])
        indices = np.flatnonzero(predictions != self._labels[selection])
        return indices if rows is None else rows[indices]

    def select_counterexamples(
        self, terms: tuple[Term, ...], excluded_rows: Collection[int]
    ) -> list[int] | None:
        """Return the rows to encode next, or None if `terms` is consistent."""
        rows = self.find_misclassified_rows(terms)
        if excluded_rows:
            rows = np.setdiff1d(rows, list(excluded_rows))
        if self._max_errors is None:
            if not len(rows):
                return None
            return sorted(set(self._rng.choice(rows, TUNING.oracle_batch_rows).tolist()))
        is_cube = rows >= len(self._rows.codes)
        cubes, rows = rows[is_cube], rows[~is_cube & (self._weights[rows] > 0)]
        if not len(cubes) and self._weights[rows].sum() <= self._max_errors:
            return None
        # The batch must exceed `max_errors`, or the solver could relax all of its rows.
        new_rows = self._rng.permutation(np.setdiff1d(rows, list(self.encoded_rows)))
        extra_count = TUNING.oracle_extra_rows
        return [*cubes[:extra_count].tolist(), *new_rows[: self._max_errors + extra_count].tolist()]

    def add_rows(self, rows: Iterable[int]) -> None:
        """Encode those of `rows` that are not encoded yet. Cubes are always hard constraints."""
        soft_rows = []
        for row in dict.fromkeys(rows):
            if row in self.encoded_rows:
                continue
            if self._max_errors is None or row >= len(self._rows.codes):
                self.encode_row(row, self._add_selector(row))
            else:
                soft_rows.append(row)
        if soft_rows:
            self._add_soft_rows(soft_rows)

    def encode_row(self, row: int, guard: int) -> None:
        """Add the clauses of one row, conditional on the literal `guard`, or of one cube."""
        source = self._rows
        if isinstance(source, Coverage) and row >= len(source.codes):
            for term in self.hypothesis.terms:
                term.forbid_cube(source.problem.forbidden_cubes[row - len(source.codes)])
        else:
            instance = source.codes[row].tolist()
            self.hypothesis.require_label(instance, bool(self._labels[row]), guard)

    def add_prediction_variable(self, row: int) -> int:
        """Return a variable that is true if and only if the hypothesis accepts `row`."""
        if row not in self.prediction_variables:
            literal = self.hypothesis.define_acceptance(self._rows.codes[row].tolist())
            variable = self.prediction_variables[row] = self.cnf.add_variable()
            self.cnf.add_clause([-variable, literal])
            self.cnf.add_clause([variable, -literal])
        return self.prediction_variables[row]

    def _list_selectors(self, excluded_rows: Collection[int]) -> list[int]:
        if not self._use_selectors:
            if excluded_rows:
                raise ValueError("excluded_rows requires use_selectors=True")
            return []
        return [selector for row, selector in self.encoded_rows.items() if row not in excluded_rows]

    def _add_selector(self, row: int) -> int:
        self.encoded_rows[row] = self.cnf.add_variable() if self._use_selectors else TRUE
        return self.encoded_rows[row]

    def _add_soft_rows(self, rows: list[int]) -> None:
        """Encode `rows` with relaxation variables, and extend the totalizer of the errors."""
        cnf, max_errors = self.cnf, self._max_errors
        assert max_errors is not None
        if self._use_selectors:
            error_literals = []
            for row in rows:
                selector, is_correct = self._add_selector(row), cnf.add_variable()
                error_literals.append(cnf.define_and([selector, -is_correct]))
                self.encode_row(row, is_correct)
        else:
            error_literals = [cnf.add_variable() for _ in rows]
            for row, error_literal in zip(rows, error_literals, strict=True):
                self._add_selector(row)
                self.encode_row(row, -error_literal)
        weights = [1] * len(self._error_counter) + self._weights[rows].tolist()
        inputs = self._error_counter + error_literals
        *counter, overflow = cnf.build_totalizer(inputs, max_errors + 1, weights)
        if self._use_selectors:
            # As a unit clause the bound cannot occur in a core, which then has only selectors.
            cnf.add_clause([-overflow])
            self._error_counter = [literal for literal in counter if literal != FALSE]
        else:
            self._bound_literal = -overflow
            self._error_counter = [*counter, overflow]
