"""Iterated local search over whole rule lists, for the least `Objective`.

Every move takes one rule out of the list, or starts a new one, optimises its box for the rows as
the other rules classify them, and inserts it at its best position. A perturbation removes and
adds a few rules, and then revises those that overlap them.
"""

from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from satvs.bitset import BitMatrix, BoolArray, FloatArray, IndexArray, pack_bits, unpack_bits
from satvs.messages import log_work
from satvs.rule_learning.fitting.binning import BinMatrix, BinnedRows
from satvs.rule_learning.fitting.box_kernel import Schedule
from satvs.rule_learning.fitting.conditions import Box, ConditionSpace, improve_box, make_top_box
from satvs.rule_learning.fitting.move_kernel import Move, allocate_move_context, optimise_rule
from satvs.rule_learning.fitting.objective import Objective
from satvs.tuning import TUNING

_RULE_COST = 0.01
"""Breaks ties between lists of the same conditions in favour of fewer rules."""
_CALL_TICKS = 35
_CELLS_PER_TICK = 3000
_get_objective = attrgetter("objective")


class BoxRule(NamedTuple):
    box: Box
    class_index: int
    cover: BitMatrix
    cost: float


class Solution(NamedTuple):
    rules: tuple[BoxRule, ...]
    default_class: int
    errors: float
    objective: float

    def predict_classes(self, bins: BinMatrix) -> IndexArray:
        classes = np.full(len(bins), self.default_class)
        for rule in reversed(self.rules):
            classes[_evaluate_box(rule.box, bins)] = rule.class_index
        return classes


class BinnedProblem(NamedTuple):
    space: ConditionSpace
    rows: BinnedRows
    class_weights: FloatArray
    """The weight of each class in each row, with shape (classes, rows)."""
    objective: Objective
    max_rules: int
    max_conditions: int
    copy_count: int
    """The number of jittered copies of the table, the original first, that `rows` consists of."""


def iter_solutions(
    problem: BinnedProblem,
    default_classes: Sequence[int],
    initial_rules: Sequence[tuple[Box, int]],
    generator: np.random.Generator,
) -> Iterator[Solution]:
    """Yield lists, of which the best is the result. The first is available at once.

    There is one search for each of `default_classes`. The first also starts from `initial_rules`,
    each a box and a class, if they are better than the lists that it constructs.
    """
    searches = [ListSearch(problem, default_class, generator) for default_class in default_classes]
    first = searches[0]
    initial = first.make_solution(initial_rules) if initial_rules else first.make_stump()
    starts = {}
    for search in searches:
        candidates = chain([initial] if search is first else [], search.iter_constructions())
        starts[search] = yield from _retain_best(candidates)
    max_ticks = TUNING.fit_base_ticks + TUNING.fit_ticks_per_cell * problem.rows.bins.size
    if len(searches) > 1:
        # Half of the ticks decide between the searches, and the better one gets the rest.
        max_ticks /= 2
        for search in searches:
            improvements = search.iter_improvements(starts[search], max_ticks / len(searches))
            starts[search] = yield from _retain_best(improvements)
    search = min(searches, key=lambda search: starts[search].objective)
    yield from search.iter_improvements(starts[search], max_ticks)
    log_work(
        "rule list search", rows=len(problem.rows.bins), ticks=round(sum(s.ticks for s in searches))
    )


def _retain_best(solutions: Iterable[Solution]) -> Generator[Solution, None, Solution]:
    """Yield `solutions`, of which there is at least one, and return the best."""
    best = None
    for solution in solutions:
        best = min(best or solution, solution, key=_get_objective)
        yield solution
    assert best is not None
    return best


class ListSearch:
    """With two classes, `default_class` never changes and no rule predicts it."""

    def __init__(
        self, problem: BinnedProblem, default_class: int, generator: np.random.Generator
    ) -> None:
        self._problem, self._generator = problem, generator
        self._default_class, self._is_default_fixed = default_class, len(problem.class_weights) == 2
        space, rows, class_weights = problem.space, problem.rows, problem.class_weights
        attainable_weights = class_weights.max(axis=0)
        if self._is_default_fixed:
            attainable_weights *= class_weights[default_class] < attainable_weights
        self._context = allocate_move_context(
            space,
            rows,
            class_weights,
            attainable_weights,
            problem.max_conditions,
            problem.max_rules,
        )
        self._total_weight = float(class_weights.sum())
        self._top, self._all_rows = make_top_box(space), rows.prefix_sets[space.offsets[1]]
        bins, bin_count = rows.bins, len(self._top.allowed)
        self._optimise_rule = optimise_rule.select_tier(20 * (bins.size + bin_count))
        cell_count = bins.size + 20 * len(bins) + 60 * bin_count
        self._ticks_per_move = _CALL_TICKS + cell_count / _CELLS_PER_TICK
        self._ticks_per_rule = 0.5 + len(bins) / 20_000
        self.ticks = 0.0

    def make_solution(self, rules: Sequence[tuple[Box, int]]) -> Solution:
        """Return the list of `rules`, each given as a box and a class."""
        bins = self._problem.rows.bins
        box_rules = tuple(
            _make_rule(box, class_index, pack_bits(_evaluate_box(box, bins)[None])[0])
            for box, class_index in rules
        )
        classes = Solution(box_rules, self._default_class, 0, 0).predict_classes(bins)
        correct_weight = float(self._problem.class_weights[classes, np.arange(len(bins))].sum())
        return self._score(box_rules, self._default_class, self._total_weight - correct_weight)

    def make_stump(self) -> Solution:
        """Return a list of at most one condition. It needs no compiled kernel."""
        problem = self._problem
        bins, class_weights = problem.rows.bins, problem.class_weights
        empty, box = self.make_solution([]), self._top.copy()
        totals = class_weights.sum(axis=1)
        totals[self._default_class] = -1
        class_index = int(totals.argmax())
        gains = class_weights[class_index] - class_weights[self._default_class]
        values = np.bincount(bins.ravel(), gains.repeat(bins.shape[1]), len(box.allowed))
        penalty = problem.objective.compute_penalty(empty.errors)
        improve_box(problem.space, values.astype(np.float64), box, penalty, problem.max_conditions)
        return min(empty, self.make_solution([(box, class_index)]), key=_get_objective)

    def find_solution(self, max_ticks: float) -> Solution:
        """Return the best constructed list after `max_ticks` of improvement."""
        start = min(self.iter_constructions(), key=_get_objective)
        return min(self.iter_improvements(start, max_ticks), key=_get_objective)

    def iter_constructions(self) -> Iterator[Solution]:
        """Yield the steps of two runs of sequential covering, each followed by a descent.

        One builds general, imprecise rules and the other pure ones, because no single move leads
        from one kind of list to the other.
        """
        for ratio in (1.0, TUNING.fit_pure_ratio):
            solution, failure_count = self.make_solution([]), 0
            while failure_count < TUNING.fit_max_covering_failures:
                candidates = [self._add_rule(solution, max(ratio, 2.0), ratio) for _ in range(2)]
                candidate = min(candidates, key=_get_objective)
                # Pure rules may lower the objective only jointly, so each need not lower it.
                is_progress = ratio > 1 and len(candidate.rules) <= TUNING.fit_max_pure_rules
                is_progress &= candidate.errors < (1 - TUNING.fit_pure_rule_gain) * solution.errors
                failure_count += 1
                if is_progress or candidate.objective < solution.objective:
                    solution, failure_count = candidate, 0
                    yield solution
            yield self._descend(solution)

    def iter_improvements(self, start: Solution, max_ticks: float) -> Iterator[Solution]:
        """Yield better lists than `start`, until the search stalls or has used `max_ticks` more."""
        best = current = start
        failure_count, max_ticks = 0, self.ticks + max_ticks
        margin = TUNING.fit_acceptance_margin * self._problem.objective.complexity_weight
        while self.ticks < max_ticks and failure_count < TUNING.fit_max_failures:
            candidate = self._perturb(current)
            failure_count += 1
            if candidate.objective < best.objective + margin:
                current = candidate
            if candidate.objective < best.objective:
                best, failure_count = candidate, 0
                yield best
        yield self._descend(best)

    def _score(self, rules: tuple[BoxRule, ...], default_class: int, errors: float) -> Solution:
        objective = self._problem.objective.evaluate(errors, sum([rule.cost for rule in rules]))
        return Solution(rules, default_class, errors, objective)

    def _insert_rule(
        self,
        rules: tuple[BoxRule, ...],
        default_class: int,
        box: Box,
        move: Move,
        schedule: Schedule,
    ) -> tuple[Solution, Solution]:
        """Return the list of `rules`, and that list with `box` optimised, at its best position."""
        covers = np.array([*[rule.cover for rule in rules], self._all_rows])
        classes = np.array([*[rule.class_index for rule in rules], default_class])
        box = box.copy()
        correct_weight, gain, position, class_index = self._optimise_rule(
            self._context, covers, classes, box, move, schedule
        )
        self.ticks += self._ticks_per_move + len(rules) * self._ticks_per_rule
        base = self._score(rules, default_class, self._total_weight - correct_weight)
        if class_index < 0 or not (self._is_default_fixed or np.count_nonzero(box.costs)):
            return base, base
        rule = _make_rule(box, class_index, self._context.workspace.covered_rows.copy())
        rules = (*rules[:position], rule, *rules[position:])
        return base, self._score(rules, default_class, base.errors - gain)

    def _add_rule(self, solution: Solution, max_ratio: float, final_ratio: float) -> Solution:
        """Add a rule, even a useless one, that is grown around a random misclassified row."""
        if len(solution.rules) >= self._problem.max_rules:
            return solution
        random = self._generator.random
        # A pure rule anticipates a list without errors, in which conditions are cheap.
        penalty = self._problem.objective.compute_penalty(solution.errors * (final_ratio == 1))
        growth_factor = 1 + random() * (TUNING.fit_max_growth_factor - 1)
        schedule = Schedule(penalty, growth_factor, max_ratio, final_ratio)
        move = Move(row_fraction=random(), position_fraction=random())
        rules, default_class = solution.rules, solution.default_class
        return self._insert_rule(rules, default_class, self._top, move, schedule)[1]

    def _revise_rule(self, solution: Solution, rule: BoxRule) -> Solution:
        """Return the best of `solution`, and of it with `rule` removed or optimised."""
        position = next(index for index, other in enumerate(solution.rules) if other is rule)
        other_rules = solution.rules[:position] + solution.rules[position + 1 :]
        schedule = Schedule(self._problem.objective.compute_penalty(solution.errors))
        move = Move(rule.class_index, position)
        candidates = self._insert_rule(
            other_rules, solution.default_class, rule.box, move, schedule
        )
        return min(*candidates, solution, key=_get_objective)

    def _revise_default(self, solution: Solution) -> Solution:
        if self._is_default_fixed:
            return solution
        class_weights, covers = self._problem.class_weights, self._stack_covers(solution.rules)
        covered_rows = np.bitwise_or.reduce(covers, keepdims=True)
        totals = class_weights @ unpack_bits(~covered_rows, class_weights.shape[1])[0]
        errors = solution.errors + float(totals[solution.default_class] - totals.max())
        revised = self._score(solution.rules, int(totals.argmax()), errors)
        return min(solution, revised, key=_get_objective)

    def _stack_covers(self, rules: Sequence[BoxRule]) -> BitMatrix:
        return np.array([rule.cover for rule in rules], np.uint64).reshape(-1, len(self._all_rows))

    def _descend(self, solution: Solution) -> Solution:
        """Revise each rule, from the last to the first, until the objective stops decreasing."""
        while True:
            previous_objective = solution.objective
            for rule in solution.rules[::-1]:
                solution = self._revise_rule(solution, rule)
            solution = self._revise_default(solution)
            if solution.objective >= previous_objective:
                return solution

    def _perturb(self, solution: Solution) -> Solution:
        """Remove up to two rules, add one or two, and revise the rules that this affects most."""
        random = self._generator.random
        rules, default_class = list(solution.rules), solution.default_class
        is_full = len(rules) >= self._problem.max_rules
        removal_count = min(len(rules), is_full + int(random() * (3 - is_full)))
        removed = [rules.pop(int(random() * len(rules))) for _ in range(removal_count)]
        if removed and not self._is_default_fixed and random() < TUNING.fit_default_change_rate:
            default_class = removed[0].class_index
        # The errors are out of date until the next move, for which they only set the penalty.
        solution = solution._replace(rules=tuple(rules), default_class=default_class)
        for _ in range(1 + (bool(removed) and random() < 0.5)):
            max_ratio = 2.0 ** int(random() * 4)
            final_ratio = max_ratio if random() < TUNING.fit_pure_rule_rate else 1.0
            solution = self._add_rule(solution, max_ratio, final_ratio)
        retained_ids = set(map(id, rules))
        added = [rule for rule in solution.rules if id(rule) not in retained_ids]
        if len(rules) > TUNING.fit_revised_rules:
            covers = self._stack_covers(rules)
            affected_rows = np.bitwise_or.reduce(self._stack_covers(removed + added))
            shared_counts = np.bitwise_count(covers & affected_rows).sum(axis=1)
            overlaps = shared_counts / (1 + np.bitwise_count(covers).sum(axis=1))
            indices = np.argsort(-overlaps, kind="stable")[: TUNING.fit_revised_rules]
            rules = [rules[index] for index in indices]
        for rule in rules + added:
            solution = self._revise_rule(solution, rule)
        return solution


def _make_rule(box: Box, class_index: int, cover: BitMatrix) -> BoxRule:
    """A rule without a condition costs 1, so that an equivalent default class is preferred."""
    return BoxRule(box, class_index, cover, max(1.0, float(np.add.reduce(box.costs))) + _RULE_COST)


def _evaluate_box(box: Box, bins: BinMatrix) -> BoolArray:
    return np.asarray(box.allowed[bins[:, box.costs > 0]].all(axis=1))
