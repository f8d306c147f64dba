"""Parsing the output of external SAT and MaxSAT solvers, and checking it against the CNF."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from satvs.bitset import BoolArray, bools_to_mask
from satvs.deadline import check_deadline
from satvs.encoding.dimacs_reader import ExportedCnf, parse_integers
from satvs.errors import InputError
from satvs.files import PathLike, read_text
from satvs.messages import log_warning
from satvs.solvers.cnf import Clause, Cnf
from satvs.solvers.sat import Solver

_UNSATISFIABLE = re.compile(r"^\s*(s UNSATISFIABLE|s SOLUTIONS 0|UNSAT(ISFIABLE)?)\s*$", re.M)
_OPTIMUM_FOUND = re.compile(r"^\s*s OPTIMUM FOUND\s*$", re.M)
_REPORTED_COST = re.compile(r"^\s*o +([0-9]{1,18})\s*$", re.M)
_BIT_STRING = re.compile("[01]+")


class SolverModel(NamedTuple):
    line_number: int
    literals: list[int]


def read_solver_output(export: ExportedCnf, path: PathLike) -> list[int]:
    """Return the true input variables of each model as a bitset; [] for "unsatisfiable"."""
    text = read_text(path)
    checker = _ModelChecker(export)
    assignments, costs = [], []
    for line_number, literals in _parse_models(export, text, path):
        check_deadline()
        if error := checker.find_error(literals):
            raise InputError(f"{path}, line {line_number}: the model {error}")
        is_true = checker.make_literal_flags(literals)
        assignments.append(bools_to_mask(is_true[1 : export.input_count + 1]))
        if export.is_weighted:
            costs.append(checker.compute_cost(literals))
    if costs:
        _log_unproved_costs(costs, text)
    if not assignments and not _UNSATISFIABLE.search(text):
        raise InputError(
            f"{path} contains no model and no UNSATISFIABLE status; "
            "decode reads `v` lines and MiniSat's result files"
        )
    return assignments


def _log_unproved_costs(costs: list[int], text: str) -> None:
    """Log each of the models' `costs` that is not the optimum that the solver's `text` reports."""
    reported_costs = [int(cost) for cost in _REPORTED_COST.findall(text)]
    optimum = min(costs + reported_costs) if _OPTIMUM_FOUND.search(text) else 0
    for number, cost in enumerate(costs, 1):
        if cost > optimum:
            name = f"model {number}" if len(costs) > 1 else "the model"
            log_warning(
                f"{name} has cost {cost:,}, its number of errors, and is not proved optimal"
            )


def _parse_models(export: ExportedCnf, text: str, path: PathLike) -> Iterator[SolverModel]:
    literals: list[int] = []
    start_line = 0
    is_minisat = False
    for line_number, line in enumerate(text.split("\n"), 1):
        match line.split():
            case ["SAT"]:
                is_minisat = True
                continue
            case ["v", bits] if export.is_weighted and not literals and _BIT_STRING.fullmatch(bits):
                # The MaxSAT Evaluation format has one binary digit per variable.
                model = [v if bit == "1" else -v for v, bit in enumerate(bits, 1)]
                yield SolverModel(line_number, model)
                continue
            case ["v", *tokens]:
                pass
            case [first_token, *_] as tokens if is_minisat and first_token.lstrip("-").isdigit():
                pass
            case _:
                continue
        for literal in parse_integers(tokens, path, line_number):
            start_line = start_line if literals else line_number
            if literal:
                literals.append(literal)
            else:
                yield SolverModel(start_line, literals)
                literals = []
    if literals and not export.is_weighted:
        raise InputError(f"{path}, line {start_line}: the model is truncated: it does not end in 0")
    if literals:
        yield SolverModel(start_line, literals)  # Older MaxSAT solvers omit the final 0.


class _ModelChecker:
    def __init__(self, export: ExportedCnf) -> None:
        self._export = export
        # A solver may omit a variable that occurs in no clause.
        is_present = self.make_literal_flags(export.clauses.literals)
        is_present |= self.make_literal_flags(
            [literal for _, clause in export.soft_clauses for literal in clause]
        )
        inputs = np.arange(1, export.input_count + 1)
        self._required_variables = inputs[is_present[inputs] | is_present[-inputs]]

    def make_literal_flags(self, literals: ArrayLike) -> BoolArray:
        """Return an array, indexed by literal of either sign, that is true at `literals`."""
        flags = np.zeros(2 * self._export.variable_count + 1, np.bool_)
        flags[np.asarray(literals, np.intc)] = True
        return flags

    @cached_property
    def _solver(self) -> Solver:
        cnf = Cnf()
        cnf.clauses = cast("list[Clause]", self._export.clauses)  # `Solver` only takes slices.
        cnf.variable_count = self._export.variable_count
        return Solver(cnf)

    def compute_cost(self, literals: list[int]) -> int:
        """Return the weight of the soft clauses that the valid model `literals` falsifies."""
        true_literals = set(literals)
        if len(true_literals) < self._export.variable_count:
            self._solver.solve(literals)
            true_literals = set(self._solver.get_model())
        return sum(w for w, clause in self._export.soft_clauses if true_literals.isdisjoint(clause))

    def find_error(self, literals: list[int]) -> str | None:
        """Return why `literals` is not a model, or None. Auxiliary variables may be omitted."""
        export = self._export
        if (max_variable := max(map(abs, literals), default=0)) > export.variable_count:
            return f"has variable {max_variable}, and the CNF has only {export.variable_count}"
        model = np.array(literals, np.intp)
        is_true = self.make_literal_flags(model)
        if len(contradictions := model[is_true[-model]]):
            return f"assigns both values to variable {abs(contradictions[0])}"
        required = self._required_variables
        if len(unassigned_variables := required[~(is_true[required] | is_true[-required])]):
            return f"does not assign variable {unassigned_variables[0]}"
        # Only a model that omits auxiliary variables needs the solver.
        if export.clauses.find_clauses_with(is_true).all():
            return None
        is_unfalsified = ~self.make_literal_flags(np.append(-model, 0))
        is_satisfiable = export.clauses.find_clauses_with(is_unfalsified)
        if not is_satisfiable.all():
            line_number = export.line_numbers[int(is_satisfiable.argmin())]
            return f"falsifies the clause on line {line_number} of the CNF"
        return None if self._solver.solve(literals) else "cannot be extended to satisfy the clauses"
