"""Query selection by halving: the instance on which the members' votes are most evenly split."""

import random
from itertools import compress, islice

import numpy as np

from satvs.formulas.notation.instance_values import decode_instance
from satvs.messages import log_work
from satvs.model.evaluation import evaluate_formula
from satvs.model.problem import Problem
from satvs.model.schema import Instance
from satvs.tables.row_encoder import EncodedRows
from satvs.tuning import TUNING
from satvs.version_space.active.balanced_split import BalancedSplitSearch, SplitIncumbent
from satvs.version_space.active.query_domain import QueryDomain, parse_validity_constraint
from satvs.version_space.active.suggestion import Suggestion
from satvs.version_space.backends.base import Backend
from satvs.version_space.backends.member_index import MemberBitmapIndex, get_index_capacity
from satvs.version_space.backends.witnesses import find_disputed_instance
from satvs.version_space.voting import compute_votes


class QuerySelector:
    """Searches an index of all members, or of a uniform sample if they exceed its capacity."""

    def __init__(self, problem: Problem, backend: Backend) -> None:
        self._problem = problem
        self._backend = backend
        self._rng = random.Random(0)
        self._index_capacity = get_index_capacity(problem.schema, problem.terms)
        self._member_index: MemberBitmapIndex | None = None

    def find_best_split(
        self, domain: QueryDomain, max_nodes: int | None = None
    ) -> tuple[SplitIncumbent, bool]:
        """Return the most even split found in `domain`, and whether it is proved optimal.

        The incumbent has an instance whenever the members disagree on one. `max_nodes` bounds the
        branch and bound; by default the bound follows from `TUNING.split_bit_operations`.
        """
        incumbent = SplitIncumbent(self._backend.count_members(), domain.is_admissible)
        if incumbent.member_count == 1:
            return incumbent, True
        if incumbent.member_count <= self._index_capacity:
            if self._member_index is None:
                self._member_index = MemberBitmapIndex(self._backend.enumerate_members())
            proved = self._search_index(self._member_index, domain, incumbent, max_nodes)
        elif not (proved := self._search_neighbours(domain, incumbent)):
            sample_size = min(TUNING.split_sample_size, self._index_capacity)
            sample = self._backend.sample_members(sample_size, self._rng)
            sample_incumbent = SplitIncumbent(len(sample), domain.is_admissible)
            self._search_index(MemberBitmapIndex([sample]), domain, sample_incumbent, max_nodes)
            self._offer_instance(incumbent, sample_incumbent.instance)
        if incumbent.instance is None and not proved:
            self._offer_instance(incumbent, find_disputed_instance(self._problem, domain.formula))
            proved = incumbent.instance is None
        return incumbent, proved or incumbent.is_balanced

    def _offer_instance(self, incumbent: SplitIncumbent, instance: Instance | None) -> None:
        if instance is not None:
            incumbent.offer_instance(instance, self._backend.count_votes(np.array([instance]))[0])

    def _get_recent_positives(self, domain: QueryDomain) -> list[Instance]:
        """Return the last positive rows, latest first, projected onto `domain.cube`."""
        dataset, value_codes = self._problem.dataset, domain.value_codes
        rows = np.flatnonzero(dataset.labels)[::-1][: TUNING.split_start_count]
        return [
            tuple(
                code if code in codes else codes[0]
                for code, codes in zip(dataset.get_instance(row), value_codes, strict=True)
            )
            for row in rows.tolist()
        ]

    def _search_index(
        self,
        index: MemberBitmapIndex,
        domain: QueryDomain,
        incumbent: SplitIncumbent,
        max_nodes: int | None,
    ) -> bool:
        """Improve `incumbent`, and return whether it is then optimal for the members in `index`."""
        value_codes, start_count = domain.value_codes, TUNING.split_start_count
        search = BalancedSplitSearch(
            index, value_codes, incumbent, merge_equivalent_values=domain.is_cube
        )
        random_starts = [tuple(map(self._rng.choice, value_codes)) for _ in range(start_count)]
        starts = self._get_recent_positives(domain) + random_starts
        for start in starts if max_nodes is None else starts[:start_count]:
            search.run_steepest_descent(start)
        if max_nodes is None:
            # The interpreter's overhead per node costs as much as 10,000 bits per term.
            bits_per_node = (index.member_count + 10_000) * self._problem.terms
            max_nodes = TUNING.split_bit_operations // bits_per_node
        proved = search.run_branch_and_bound(max_nodes)
        log_work("balanced split search", members=index.member_count, nodes=search.node_count)
        return proved

    def _search_neighbours(self, domain: QueryDomain, incumbent: SplitIncumbent) -> bool:
        """Try each single-value change of a positive row. Return whether `incumbent` is optimal.

        With one term and a row that every member accepts, each further change only loses votes.
        """
        problem = self._problem
        positives = self._get_recent_positives(domain)
        if problem.terms > 1 or problem.max_attributes is not None or not positives:
            return False
        start = positives[0]
        changes = [
            (index, code)
            for index, codes in enumerate(domain.value_codes)
            for code in codes
            if code != start[index]
        ]
        if len(changes) > TUNING.split_max_neighbours:
            return False
        neighbours = [(*start[:index], code, *start[index + 1 :]) for index, code in changes]
        start_votes, *neighbour_votes = self._backend.count_votes(np.array([start, *neighbours]))
        for neighbour, votes in zip(neighbours, neighbour_votes, strict=True):
            incumbent.offer_instance(neighbour, votes)
        log_work("neighbourhood split search", neighbours=len(neighbours))
        # A change that loses no vote has no effect in combination with other changes either.
        member_count = incumbent.member_count
        max_votes = max((votes for votes in neighbour_votes if votes < member_count), default=0)
        return incumbent.is_balanced or (
            start_votes == member_count
            and 2 * max_votes <= member_count
            and incumbent.positive_votes == max_votes
        )


def suggest_instance(problem: Problem, backend: Backend, valid: str | None = None) -> Suggestion:
    """Suggest the best query that satisfies the formula `valid`.

    It has a missing or unseen value only if that splits the members more evenly.
    """
    schema = problem.schema
    constraint = parse_validity_constraint(valid, problem)
    selector = QuerySelector(problem, backend)
    known_cube = tuple(attribute.known_values_mask or attribute.full_mask for attribute in schema)
    split, proved = selector.find_best_split(QueryDomain(schema, known_cube, constraint))
    if known_cube != schema.top and not split.is_balanced:
        full_domain = QueryDomain(schema, schema.top, constraint)
        unrestricted_split, proved = selector.find_best_split(full_domain)
        if unrestricted_split.imbalance < split.imbalance:
            split = unrestricted_split
    if split.instance is None:
        return Suggestion(None, None, split.member_count, proved)
    unseen_attributes = tuple(
        attribute.name
        for attribute, code in zip(schema, split.instance, strict=True)
        if attribute.unseen_mask >> code & 1
    )
    return Suggestion(
        decode_instance(schema, split.instance),
        split.positive_votes,
        split.member_count,
        proved or split.is_balanced,
        unnamed=unseen_attributes,
    )


def suggest_pool_row(
    problem: Problem, backend: Backend, pool: EncodedRows, valid: str | None = None
) -> Suggestion:
    """Suggest the row of `pool` that satisfies `valid` and splits the members most evenly."""
    constraint = parse_validity_constraint(valid, problem)
    is_valid = evaluate_formula(constraint, problem.schema, pool.low)
    is_valid &= evaluate_formula(constraint, problem.schema, pool.high)
    member_count = backend.count_members()
    votes = compute_votes(problem, backend, pool.low, pool.high)
    splits = [
        (abs(2 * vote.yes - member_count), row)
        for row, vote in enumerate(votes)
        if is_valid[row] and vote.yes and vote.yes < member_count
    ]
    # A row whose vote depends on an unknown value cannot be ranked.
    proved = all(vote.yes is not None for vote in compress(votes, is_valid))
    if not splits:
        return Suggestion(None, None, member_count, proved)
    imbalance, row = min(splits)
    cells = next(islice(pool.table.iter_rows(), row, None))
    cells_by_name = dict(zip(pool.table.names, cells, strict=True))
    decoded_values = decode_instance(problem.schema, tuple(pool.low[row].tolist()))
    values = {name: cells_by_name.get(name, value) for name, value in decoded_values.items()}
    return Suggestion(values, votes[row].yes, member_count, proved or imbalance <= 1, row=row + 1)
