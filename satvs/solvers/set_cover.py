"""Weighted set cover as an integer linear program (ILP) and as its LP relaxation, with HiGHS.

Problem: select sets of minimum total cost whose union contains every element, optionally with at
most `max_sets` sets. `sets` has one row per set and one column per element. Costs are integers.

Reference (HiGHS): Huangfu and Hall, "Parallelizing the dual revised simplex method", 2018.

>>> sets, costs = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]], bool), np.array([2, 2, 3])
>>> solve_cover_lp(sets, costs, None).primal_values.round(3).tolist()
[0.5, 0.5, 0.5]
>>> cover = solve_cover_ilp(sets, costs, None, max_cost=7, max_nodes=100)
>>> cover.selected_sets.tolist(), cover.lower_bound
([0, 1], 4)
"""

import math
from typing import Any, NamedTuple

import numpy as np
lazy import highspy

from satvs.bitset import BoolArray, FloatArray, IndexArray
from satvs.deadline import check_deadline, get_remaining_seconds, register_interrupt

type HighsOptions = dict[str, Any]

_TOLERANCE = 1e-4
# Column generation needs far fewer iterations with interior-point duals than with vertex duals.
_LP_OPTIONS: HighsOptions = {"solver": "ipx", "run_crossover": "off"}
# The ILPs are small, already reduced and usually infeasible, so pure branch and bound is fastest.
_ILP_OPTIONS: HighsOptions = {
    "mip_rel_gap": 0.0,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_pscost_minreliable": 0,
}


class LpCoverResult(NamedTuple):
    primal_values: FloatArray
    """The fractional value of each set."""
    dual_values: FloatArray
    """The dual value of each element."""
    ticks: float


class IlpCoverResult(NamedTuple):
    selected_sets: IndexArray | None
    """The best cover found with a cost of at most `max_cost`, or None."""
    lower_bound: int
    """A lower bound on the cost of any cover; `max_cost + 1` if none is within `max_cost`."""
    ticks: float


def solve_cover_lp(sets: BoolArray, costs: IndexArray, max_sets: int | None) -> LpCoverResult:
    """Solve the LP relaxation, which must be feasible."""
    solver = _build_program(sets, costs, max_sets, is_integral=False)
    _run_solver(solver, _LP_OPTIONS)
    solution = solver.getSolution()
    dual_values = np.array(solution.row_dual)[: sets.shape[1]].clip(0)
    return LpCoverResult(np.array(solution.col_value), dual_values, _estimate_ticks(solver))


def solve_cover_ilp(
    sets: BoolArray, costs: IndexArray, max_sets: int | None, max_cost: int, max_nodes: int
) -> IlpCoverResult:
    """Search `max_nodes` branch-and-bound nodes for the cheapest cover within `max_cost`."""
    if not sets.any(axis=0).all():
        return IlpCoverResult(None, max_cost + 1, 0)
    solver = _build_program(sets, costs, max_sets, is_integral=True)
    cutoffs: HighsOptions = {"objective_bound": max_cost + 0.5, "mip_max_nodes": max_nodes}
    _run_solver(solver, _ILP_OPTIONS | cutoffs)
    info, status = solver.getInfo(), solver.getModelStatus()
    selected_sets = np.flatnonzero(np.array(solver.getSolution().col_value) > 0.5)
    is_feasible = sets[selected_sets].any(axis=0).all() and costs[selected_sets].sum() <= max_cost
    statuses = highspy.HighsModelStatus
    if status in (statuses.kInfeasible, statuses.kObjectiveBound):
        lower_bound = max_cost + 1
    elif status in (statuses.kOptimal, statuses.kSolutionLimit):
        lower_bound = math.ceil(min(max(info.mip_dual_bound, 0), max_cost + 1) - _TOLERANCE)
    else:
        raise RuntimeError(f"HiGHS returned the unexpected model status {status}")
    ticks = 20_000 + 4 * _estimate_ticks(solver)
    return IlpCoverResult(selected_sets if is_feasible else None, lower_bound, ticks)


def _build_program(
    sets: BoolArray, costs: IndexArray, max_sets: int | None, is_integral: bool
) -> highspy.Highs:
    set_count, element_count = sets.shape
    row_lower, row_upper = np.ones(element_count), np.full(element_count, np.inf)
    if max_sets is not None:
        sets = np.column_stack([sets, np.ones(set_count, np.bool_)])
        row_lower, row_upper = np.append(row_lower, -np.inf), np.append(row_upper, max_sets)
    row_indices = np.nonzero(sets)[1].astype(np.int32)
    set_sizes = sets.sum(axis=1)
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.passModel(
        set_count,
        len(row_lower),
        len(row_indices),
        int(highspy.MatrixFormat.kColwise),
        int(highspy.ObjSense.kMinimize),
        0.0,
        costs.astype(np.float64),
        np.zeros(set_count),
        np.full(set_count, 1.0 if is_integral else np.inf),
        row_lower,
        row_upper,
        (set_sizes.cumsum() - set_sizes).astype(np.int32),
        row_indices,
        np.ones(len(row_indices)),
        np.full(set_count, is_integral, np.int32),
    )
    return solver


def _run_solver(solver: highspy.Highs, options: HighsOptions) -> None:
    time_limit = get_remaining_seconds() + 0.1
    common_options: HighsOptions = {"threads": 1, "presolve": "off", "time_limit": time_limit}
    for name, value in (common_options | options).items():
        solver.setOptionValue(name, value)
    solver.HandleUserInterrupt = True
    with register_interrupt(solver.cancelSolve):
        solver.run()
    check_deadline()


def _estimate_ticks(solver: highspy.Highs) -> float:
    info = solver.getInfo()
    iterations = max(0, info.simplex_iteration_count) + 30 * max(0, info.ipm_iteration_count)
    return 1000 + iterations * (20 + 0.002 * solver.getNumNz() + 0.2 * solver.getNumRow())
