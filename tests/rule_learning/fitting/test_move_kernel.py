import random

import numpy as np
import pytest

from satvs.bitset import pack_bits, unpack_bits
from satvs.model.term import replace_mask
from satvs.rule_learning.fitting.binning import BinEncoder, index_rows
from satvs.rule_learning.fitting.box_kernel import Schedule
from satvs.rule_learning.fitting.conditions import make_top_box
from satvs.rule_learning.fitting.move_kernel import Move, allocate_move_context, optimise_rule
from tests.brute import accepts, make_random_case

CLASS_COUNT = 3


class RandomList:
    """A list of rules with random covers, over rows with random class weights."""

    def __init__(self, rng):
        self.case = case = make_random_case(rng, terms=1, bias=False)
        # Some tables need several words for a set of rows.
        repeat_count = rng.choice([1, 1, 12])
        case.rows, case.labels = case.rows * repeat_count, case.labels * repeat_count
        self.weights = [[rng.randrange(4) for _ in case.rows] for _ in range(CLASS_COUNT)]
        covers = [[rng.random() < 0.3 for _ in case.rows] for _ in range(rng.randrange(3))]
        covers.append([True] * len(case.rows))
        self.rules = [(cover, rng.randrange(CLASS_COUNT)) for cover in covers]

    def compute_correct_weight(self, term=None, class_index=None, position=None):
        rules = list(self.rules)
        if term is not None:
            rules.insert(position, ([accepts([term], row) for row in self.case.rows], class_index))
        return sum(
            self.weights[next(c for cover, c in rules if cover[row])][row]
            for row in range(len(self.case.rows))
        )

    def run_kernel(self, move, schedule):
        """Return the optimised term and the kernel's result."""
        dataset, weights = self.case.to_dataset(), np.array(self.weights, float)
        binning = BinEncoder(dataset.schema, dataset.codes, np.ones(len(dataset)))
        rows, box = (
            index_rows(binning.space, binning.encode_rows(dataset.codes)),
            make_top_box(binning.space),
        )
        context = allocate_move_context(binning.space, rows, weights, weights.max(axis=0), 9, 9)
        covers, classes = map(np.array, zip(*self.rules, strict=True))
        result = optimise_rule(context, pack_bits(covers), classes, box, move, schedule)
        (term,) = self.case.decode_hypothesis([binning.decode_box(box)])
        if result[-1] >= 0:
            (is_covered,) = unpack_bits(context.workspace.covered_rows[None], len(dataset))
            assert is_covered.tolist() == [accepts([term], row) for row in self.case.rows]
        return term, *result


@pytest.mark.parametrize("is_new", [False, True])
def test_rule_is_a_local_optimum_at_its_best_position(jit_mode, is_new):
    rng, constrained_count = random.Random(0), 0
    for _ in range(120):
        rule_list = RandomList(rng)
        case, positions = rule_list.case, range(len(rule_list.rules))
        if not case.rows:
            continue
        move, schedule = Move(rng.randrange(CLASS_COUNT), rng.choice(positions)), Schedule(0.0)
        if is_new:
            move, schedule = Move(row_fraction=rng.random()), Schedule(0.0, 2.0, 4.0)
        term, base_weight, gain, position, class_index = rule_list.run_kernel(move, schedule)
        assert base_weight == rule_list.compute_correct_weight(), case
        is_optimal = base_weight == np.max(rule_list.weights, axis=0).sum()
        assert (class_index < 0) == (is_new and is_optimal), case
        if class_index < 0:
            continue
        weights = [rule_list.compute_correct_weight(term, class_index, p) for p in positions]
        assert base_weight + gain == weights[position] == max(weights), case
        for index, column in enumerate(case.columns):
            value_sets = column.list_value_sets(case.language)
            assert term[index] in [*value_sets, frozenset()], case
            for value_set in value_sets:
                neighbour = replace_mask(term, index, value_set)
                weight = rule_list.compute_correct_weight(neighbour, class_index, move.position)
                # A condition that no row passes gains 0, and has no bin.
                assert weight <= max(base_weight, weights[move.position]), case
        constrained_count += not all(accepts([term], row) for row in case.rows)
    assert constrained_count > 40
