"""A subspace around one member that is a product of one-term spaces, and so is easy to count.

Each term of the member keeps the positive rows that it is the first to accept, and rejects the
negative rows that the member rejects. It also has an *anchor*: an instance that it accepts and that
all other terms reject. So no term subsumes another, and distinct choices are distinct members.

>>> import satvs
>>> space = satvs.learn(example="enjoysport")
>>> [factor.count_members() for factor in iter_factors(space.problem, space.specific[0].terms)]
[6]
"""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, product

import numpy as np

from satvs.budget import allot_time
from satvs.deadline import OutOfTime, run_with_timeout
from satvs.errors import LimitError
from satvs.formulas.hypothesis import Hypothesis
from satvs.model.dataset import make_dataset
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.model.term import evaluate_terms
from satvs.version_space.backends.base import Backend
from satvs.version_space.backends.selection import select_backend

_ANCHOR_DRAWS = 64


def explore_subspace(
    problem: Problem, member: Hypothesis, limit: int
) -> tuple[int, list[Hypothesis]]:
    """Return a lower bound on the size of the subspace around `member`, and up to `limit` members.

    A factor that is not counted in its share of the time contributes the terms listed from it.
    """
    factors = run_with_timeout(lambda: list(iter_factors(problem, member.terms)))
    term_lists = run_with_timeout(lambda: [_list_terms(factor, limit) for factor in factors])
    counts = list(map(len, term_lists))
    for index, factor in enumerate(factors):
        with suppress(OutOfTime, LimitError), allot_time(1 / (len(factors) - index)):
            counts[index] = run_with_timeout(factor.count_members)
    choices = islice(product(*term_lists), limit)
    return math.prod(counts), [Hypothesis(problem.schema, terms) for terms in choices]


def _list_terms(factor: Backend, limit: int) -> list[Term]:
    """Return up to `limit` of the most general terms of `factor`."""
    members = islice(chain.from_iterable(factor.enumerate_general()), limit)
    return [member.terms[0] for member in members]


def iter_factors(problem: Problem, terms: Sequence[Term]) -> Iterator[Backend]:
    """Yield non-empty one-term spaces, of which any one term each form a member of `problem`.

    `terms` is a member. Terms that `problem.terms` allows beyond those get random anchors.
    """
    schema, codes, labels = problem.schema, problem.dataset.codes, problem.dataset.labels
    is_covered = np.array([evaluate_terms(schema, [term], codes) for term in terms], np.bool_)
    is_covered = is_covered.reshape(len(terms), len(codes)) & labels
    for index in range(len(terms)):  # Drop the terms without a positive row of their own.
        is_covered[index] *= (is_covered[index] & (is_covered.sum(axis=0) == 1)).any()
    is_covered = is_covered[is_covered.any(axis=1)]
    anchor_rows = [(row & (is_covered.sum(axis=0) == 1)).argmax() for row in is_covered]
    negatives = codes[~labels & ~evaluate_terms(schema, terms, codes)]

    rng = random.Random(0)
    draws = [
        [rng.randrange(len(each.values) or 1) for each in schema] for _ in range(_ANCHOR_DRAWS)
    ]
    instances = np.unique(np.array(draws, codes.dtype), axis=0)
    instances = instances[~evaluate_terms(schema, terms, instances)]
    anchors = np.vstack([codes[anchor_rows], instances[: problem.terms - len(is_covered)]])

    for index, anchor in enumerate(anchors):
        positives = anchor[None]
        if index < len(is_covered):
            positives = codes[is_covered[index] & ~is_covered[:index].any(axis=0)]
        rows = np.vstack([positives, negatives, np.delete(anchors, index, axis=0)])
        dataset = make_dataset(schema, rows, np.arange(len(rows)) < len(positives))
        factor = select_backend(replace(problem, dataset=dataset, terms=1, noise=0))
        if factor.is_consistent():  # Only the anchor of a further term can be infeasible.
            yield factor
