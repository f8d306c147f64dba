"""Classification of new rows by the vote of all members.

An *incomplete* row has a range of value codes in some attribute. A *completion* picks one code from
each range. The verdict and the majority are reported only if they hold for every completion.
"""

import math
import random
from functools import cache, partial
from itertools import batched, chain, islice, product

import numpy as np

from satvs.bitset import IndexArray, find_distinct_rows, mask_to_bools
from satvs.deadline import check_deadline
from satvs.encoding.problem_cnf import find_backbone_masks
from satvs.model.attributes import Attribute
from satvs.model.dataset import CodeArray
from satvs.model.problem import Problem
from satvs.tuning import TUNING
from satvs.version_space.backends.base import Backend
from satvs.version_space.classification import Vote

type _Domain = list[int]
"""The value codes that stand for one cell in the completions of its row."""


def make_vote(min_votes: int, max_votes: int, total: int) -> Vote:
    """Return the vote on a row whose completions get from `min_votes` to `max_votes` of `total`."""
    return Vote(
        "positive" if min_votes == total else "negative" if max_votes == 0 else "undecided",
        "positive" if 2 * min_votes > total else "negative" if 2 * max_votes < total else None,
        min_votes if min_votes == max_votes else None,
        total,
    )


def compute_votes(
    problem: Problem, backend: Backend, low: CodeArray, high: CodeArray
) -> list[Vote]:
    """Return the vote on each row, whose value codes range from `low` to `high` inclusive."""
    total = backend.count_members()

    get_vote = cache(partial(make_vote, total=total))
    vote_counts = backend.count_votes(low)
    votes = list(map(get_vote, vote_counts, vote_counts, strict=True))
    incomplete_rows = np.flatnonzero((low != high).any(axis=1))
    if len(incomplete_rows):
        backbone_masks = find_backbone_masks(problem)
        columns = [
            _encode_domains(attribute, low[incomplete_rows, i], high[incomplete_rows, i], mask)
            for i, (attribute, mask) in enumerate(zip(problem.schema, backbone_masks, strict=True))
        ]
        domains, index_columns = zip(*columns, strict=True)
        domain_indices = np.column_stack(index_columns)
        first_rows, inverse_indices = find_distinct_rows(domain_indices)
        row_domains = [
            [column[index] for column, index in zip(domains, indices, strict=True)]
            for indices in domain_indices[first_rows].tolist()
        ]
        vote_ranges = _compute_vote_ranges(backend, row_domains, backbone_masks)
        for row, index in zip(incomplete_rows.tolist(), inverse_indices.tolist(), strict=True):
            votes[row] = get_vote(*vote_ranges[index])
    return votes


def _compute_vote_ranges(
    backend: Backend, row_domains: list[list[_Domain]], backbone_masks: list[int]
) -> list[tuple[int, int]]:
    """Return two vote counts per row that give the same `Vote` as its minimum and maximum."""
    completion_counts = [math.prod(map(len, domains)) for domains in row_domains]
    max_completions = TUNING.vote_exhaustive_completions
    exhaustive_rows = [row for row, size in enumerate(completion_counts) if size <= max_completions]
    vote_ranges = {}
    for rows in batched(exhaustive_rows, TUNING.vote_batch_rows, strict=False):
        check_deadline()
        completions = [completion for row in rows for completion in product(*row_domains[row])]
        vote_counts = iter(backend.count_votes(np.array(completions)))
        for row in rows:
            row_votes = list(islice(vote_counts, completion_counts[row]))
            vote_ranges[row] = min(row_votes), max(row_votes)
    return [
        vote_ranges.get(row) or _search_vote_range(backend, domains, backbone_masks)
        for row, domains in enumerate(row_domains)
    ]


def _encode_domains(
    attribute: Attribute, low: CodeArray, high: CodeArray, backbone_mask: int
) -> tuple[list[_Domain], IndexArray]:
    """Return the distinct domains of the code ranges `low` to `high`, and each range's index.

    Every member allows the codes of `backbone_mask`, so one leading code represents them all.
    """
    is_backbone = mask_to_bools(backbone_mask, attribute.size)
    other_codes = np.flatnonzero(~is_backbone)
    starts, stops = other_codes.searchsorted(low), other_codes.searchsorted(high, "right")
    has_backbone = stops - starts <= high - low
    keys = np.column_stack([np.where(starts < stops, [starts, stops], 0).T, has_backbone])
    first_rows, inverse_indices = find_distinct_rows(keys)
    backbone_code, codes = int(is_backbone.argmax()), other_codes.tolist()
    domains = [
        [backbone_code] * backbone_count + codes[start:stop]
        for start, stop, backbone_count in keys[first_rows].tolist()
    ]
    return domains, inverse_indices


def _search_vote_range(
    backend: Backend, domains: list[_Domain], backbone_masks: list[int]
) -> tuple[int, int]:
    """Evaluate completions, random ones first, until no further one can change the `Vote`."""
    total, batch_size = backend.count_members(), TUNING.vote_exhaustive_completions
    min_votes = max_votes = backend.count_votes(np.array([[codes[0] for codes in domains]]))[0]
    # A backbone code loses no vote, so a completion with only such codes has the maximum.
    is_max_known = all(
        len(codes) == 1 or mask >> codes[0] & 1
        for codes, mask in zip(domains, backbone_masks, strict=True)
    )
    rng = random.Random(0)
    random_completions = (tuple(map(rng.choice, domains)) for _ in range(batch_size))
    for batch in batched(chain(random_completions, product(*domains)), batch_size, strict=False):
        is_always_rejected = is_max_known and not max_votes
        is_majority_known = 2 * min_votes <= total and (is_max_known or 2 * max_votes >= total)
        if is_always_rejected or (min_votes < max_votes and is_majority_known):
            break
        check_deadline()
        vote_counts = backend.count_votes(np.array(batch))
        min_votes, max_votes = min(min_votes, *vote_counts), max(max_votes, *vote_counts)
    return min_votes, max_votes
