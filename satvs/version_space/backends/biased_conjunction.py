"""One term without noise under `given` or `max_attributes`, reduced to unbiased version spaces.

Among the generalisations of the positives' LGG, a forbidden cube is equivalent to some *virtual*
negative rows. A bound on the conditions splits the space into disjoint subspaces, in each of which
some chains are *open* (they allow all their values: the LGG is widened) and some are *restricted*
(a virtual negative row has their last value). The cost is independent of the domain sizes that
make the CNF of a numeric table too large.

>>> import satvs
>>> problem = satvs.learn(example="enjoysport", max_attributes=2).problem
>>> make_biased_conjunction_backend(problem).count_members()
5
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple, override

import numpy as np

from satvs.bitset import (
    bools_to_mask,
    find_distinct_rows,
    find_lowest_bit,
    iter_set_bits,
    make_mask,
    mask_to_bools,
)
from satvs.budget import BudgetExhausted, WorkBudget
from satvs.deadline import check_deadline
from satvs.messages import log_work
from satvs.model.dataset import CodeArray, make_dataset
from satvs.model.problem import Problem
from satvs.model.schema import Instance, Term
from satvs.model.term import compute_lgg
from satvs.tuning import TUNING
from satvs.version_space.backends.batch import HypothesisBatch
from satvs.version_space.backends.chains import ChainProduct, build_chain_product
from satvs.version_space.backends.disjoint_union import DisjointUnion
from satvs.version_space.backends.hitting_set import HittingSetBackend, enumerate_general_boundary
from satvs.version_space.backends.reduction import HypergraphReduction


class _Subspace(NamedTuple):
    """Two bitsets of chains. The other chains may have any level."""

    open_chains: int
    restricted_chains: int


def make_biased_conjunction_backend(problem: Problem) -> BiasedConjunctionBackend | None:
    """Return the backend, or None if `problem` is unsupported or has too many subspaces."""
    dataset, schema = problem.dataset, problem.schema
    if problem.terms > 1 or problem.noise or not dataset.labels.any():
        return None
    lgg = compute_lgg(schema, np.asfortranarray(dataset.codes[dataset.labels]))
    if (chains := build_chain_product(schema, lgg)) is None:
        return None
    max_rows = TUNING.bias_max_virtual_rows
    virtual_rows = list(islice(_iter_cube_rows(chains, lgg, problem.forbidden_cubes), max_rows + 1))
    if len(virtual_rows) > max_rows:
        return None
    virtual_codes = np.array(virtual_rows, dataset.codes.dtype).reshape(-1, len(schema))
    codes = np.asfortranarray(np.vstack([dataset.codes[~dataset.labels], virtual_codes]))
    reduction = HypergraphReduction(chains, codes, np.arange(len(codes)))
    # The alternative is the CNF, whose cost grows with the number of values.
    budget = WorkBudget(TUNING.bias_split_ticks + TUNING.bias_ticks_per_value * schema.offsets[-1])
    try:
        subspaces = list(_split_space(reduction, codes, problem.max_attributes, budget))
    except BudgetExhausted:
        return None
    log_work("biased conjunction", subspaces=len(subspaces), virtual_rows=len(virtual_rows))
    return BiasedConjunctionBackend(problem, lgg, reduction, codes[reduction.edge_rows], subspaces)


def _iter_cube_rows(chains: ChainProduct, lgg: Term, cubes: Sequence[Term]) -> Iterator[Instance]:
    """Yield instances of `cubes`, such that a generalisation of `lgg` that meets a cube has one.

    They combine, for each attribute, a value inside `lgg` or else the first value of each chain.
    """

    def list_nearest_codes(attribute_index: int, mask: int) -> list[int]:
        if shared_mask := mask & lgg[attribute_index]:
            return [find_lowest_bit(shared_mask)]
        codes = np.flatnonzero(mask_to_bools(mask, chains.schema[attribute_index].size))
        offset = chains.schema.offsets[attribute_index]
        codes = codes[np.argsort(chains.ranks[codes + offset], kind="stable")]
        first_indices = np.unique(chains.chain_indices[codes + offset], return_index=True)[1]
        nearest_codes: list[int] = codes[first_indices].tolist()
        return nearest_codes

    for cube in cubes:
        check_deadline()
        yield from product(*map(list_nearest_codes, range(len(cube)), cube, strict=True))


def _split_space(
    reduction: HypergraphReduction, codes: CodeArray, max_attributes: int | None, budget: WorkBudget
) -> Iterator[_Subspace]:
    """Partition the members with at most `max_attributes` conditions into non-empty subspaces."""
    chains, rows = reduction.chains, reduction.edge_rows
    budget.charge_ticks(len(rows) * len(chains.active_attributes) / 50)
    row_chains = chains.chain_indices[chains.get_value_indices(codes, rows)]
    row_chains = row_chains[find_distinct_rows(row_chains)[0]]
    budget.charge_ticks(row_chains.size / 5)
    edges = [make_mask(indices) & ~(1 << len(chains)) for indices in row_chains.tolist()]
    chain_masks = dict.fromkeys(chains.active_attributes.tolist(), 0)
    for chain_index, attribute_index in enumerate(chains.attribute_indices.tolist()):
        chain_masks[attribute_index] |= 1 << chain_index
    bounded_attributes = reduction.bounded_attributes.tolist()
    for attribute_index in bounded_attributes:
        del chain_masks[attribute_index]
    optional_masks = list(chain_masks.values())
    bound = math.inf if max_attributes is None else max_attributes
    # An entry has a subspace, the next optional attribute, and the conditions that remain.
    stack = [(_Subspace(0, 0), 0, bound - len(bounded_attributes))]
    while stack:
        budget.charge_ticks(2 + len(edges) / 20)
        (open_chains, restricted_chains), index, capacity = stack.pop()
        if not capacity:
            open_chains |= sum(optional_masks[index:])
        if capacity < 0 or not all(edge & ~open_chains for edge in edges):
            continue
        if not capacity or capacity >= len(optional_masks) - index:
            budget.charge_ticks(TUNING.bias_ticks_per_subspace)
            yield _Subspace(open_chains, restricted_chains)
            continue
        for chain_index in iter_set_bits(optional_masks[index]):
            subspace = _Subspace(open_chains, restricted_chains | 1 << chain_index)
            stack.append((subspace, index + 1, capacity - 1))
            open_chains |= 1 << chain_index
        stack.append((_Subspace(open_chains, restricted_chains), index + 1, capacity))


class BiasedConjunctionBackend(DisjointUnion):
    """A `Backend` that combines one `HittingSetBackend` for each of `subspaces`."""

    def __init__(
        self,
        problem: Problem,
        lgg: Term,
        reduction: HypergraphReduction,
        edge_codes: CodeArray,
        subspaces: Sequence[_Subspace],
    ) -> None:
        super().__init__(problem)
        self._lgg = lgg
        self._reduction = reduction
        self._edge_codes = edge_codes
        self._subspaces = subspaces

    @override
    def is_consistent(self) -> bool:
        return bool(self._subspaces)

    def enumerate_specific(self) -> Iterator[HypothesisBatch]:
        # The least member of a subspace is the LGG, widened on the open chains.
        open_sets = [subspace.open_chains for subspace in self._subspaces]
        for open_chains in open_sets:
            check_deadline()
            if not any(other != open_chains and not other & ~open_chains for other in open_sets):
                yield self._layout.encode_hypotheses([[self._widen_lgg(open_chains)]])

    def enumerate_general(self) -> Iterator[HypothesisBatch]:
        return enumerate_general_boundary(self._reduction, self._problem.max_attributes)

    @override
    def _make_backends(self) -> list[HittingSetBackend]:
        return list(map(self._make_backend, self._subspaces))

    def _make_backend(self, subspace: _Subspace) -> HittingSetBackend:
        check_deadline()
        schema, chains = self._problem.schema, self._reduction.chains
        max_levels = self._reduction.max_levels.copy()
        max_levels[list(iter_set_bits(subspace.restricted_chains))] -= 1
        # Each bounded chain gets a row that leaves the LGG only at its first excluded code.
        is_first_excluded = chains.ranks == np.append(max_levels, -1)[chains.chain_indices]
        value_indices = np.flatnonzero(is_first_excluded)
        first_indices = np.unique(chains.chain_indices[value_indices], return_index=True)[1]
        value_indices = value_indices[first_indices]
        columns = chains.attribute_indices[chains.chain_indices[value_indices]]
        unit_codes = np.tile(list(map(find_lowest_bit, self._lgg)), (len(columns), 1))
        unit_codes[np.arange(len(columns)), columns] = value_indices - chains.offsets[columns]
        codes = np.vstack([unit_codes, self._edge_codes])
        problem = replace(self._problem, dataset=make_dataset(schema, codes, np.zeros(len(codes))))
        lgg = self._widen_lgg(subspace.open_chains)
        subspace_chains = build_chain_product(schema, lgg) if subspace.open_chains else chains
        assert subspace_chains is not None
        return HittingSetBackend(problem, lgg, subspace_chains, is_nested=True)

    def _widen_lgg(self, open_chains: int) -> Term:
        chains = self._reduction.chains
        is_allowed = np.append(mask_to_bools(open_chains, len(chains)), True)[chains.chain_indices]
        return tuple(map(bools_to_mask, np.split(is_allowed, chains.offsets[1:-1])))
