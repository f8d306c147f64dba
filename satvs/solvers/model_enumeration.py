"""Projected model enumeration (AllSAT) with an incremental SAT solver.

Problem: list the assignments of `variables` that extend to a model, each as a list of literals.

Reference: Toda and Soh, "Implementing Efficient All Solutions SAT Solvers", 2016.

>>> from satvs.solvers.cnf import Cnf
>>> cnf = Cnf()
>>> cnf.add_clause([cnf.add_variable(), cnf.add_variable()])
>>> list(enumerate_models_in_order(Solver(cnf), [1, 2]))
[[-1, 2], [1, -2], [1, 2]]
>>> sorted(enumerate_extremal_models(Solver(cnf), [1, 2], sign=-1))
[[-1, 2], [1, -2]]
"""

from collections.abc import Iterator, Sequence

from satvs.solvers.sat import Solver


def _project_model(solver: Solver, variables: Sequence[int]) -> list[int]:
    model = solver.get_model()
    return [model[variable - 1] for variable in variables]


def enumerate_models(solver: Solver, variables: Sequence[int]) -> Iterator[list[int]]:
    """Yield the models in solver order, adding a permanent blocking clause for each."""
    while solver.solve():
        model = _project_model(solver, variables)
        solver.cnf.add_clause(-literal for literal in model)
        yield model


def enumerate_models_in_order(solver: Solver, variables: Sequence[int]) -> Iterator[list[int]]:
    """Yield the models in lexicographic order (false first), without adding clauses."""
    prefixes: list[list[int]] = [[]]
    while prefixes:
        prefix = prefixes.pop()
        solver.set_phases(-variable for variable in variables)
        if not solver.solve(prefix):
            continue
        model = _project_model(solver, variables)
        for depth in range(len(prefix), len(variables)):
            variable = variables[depth]
            if model[depth] > 0 and solver.solve([*model[:depth], -variable]):
                model = _project_model(solver, variables)
            if model[depth] < 0:
                prefixes.append([*model[:depth], variable])
        yield model


def enumerate_extremal_models(
    solver: Solver, variables: Sequence[int], sign: int
) -> Iterator[list[int]]:
    """Yield the subset-maximal models if `sign` is 1, or the subset-minimal ones if it is -1."""
    preferred = [sign * variable for variable in variables]
    solver.set_phases(preferred)
    while solver.solve():
        while True:
            model = _project_model(solver, variables)
            pairs = list(zip(preferred, model, strict=True))
            # The clause requires a strict improvement, and later blocks every dominated model.
            solver.cnf.add_clause(literal for literal, actual in pairs if literal != actual)
            solver.set_phases(preferred)
            if not solver.solve(literal for literal, actual in pairs if literal == actual):
                break
        yield model
