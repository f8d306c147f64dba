"""Membership queries that test for terms of which the dataset has no evidence yet.

A second cause of a failure is a short term that no negative row satisfies. An exception to a rule
is a short term that no positive row satisfies. A covering query satisfies as many of these
candidate terms as possible, so that a few queries refute most of them, like the rows of a greedily
constructed covering array.
"""

import random
from collections.abc import Sequence

import numpy as np

from satvs.bitset import BoolArray, FloatArray, IndexArray
from satvs.deadline import check_deadline
from satvs.model.dataset import Dataset
from satvs.model.formula import And, Not, make_dnf
from satvs.model.schema import Instance, Term
from satvs.model.term import covers_instance
from satvs.tuning import TUNING
from satvs.version_space.active.causes.region import Region
from satvs.version_space.active.query_domain import QueryDomain


class CoveringQueryGenerator:
    """Holds a seeded random sample of candidate terms, each a conjunction of equalities."""

    def __init__(self, value_codes: Sequence[Sequence[int]], solver_name: str) -> None:
        """Sample the candidate terms. `value_codes` lists the allowed codes of each attribute."""
        self._solver_name = solver_name
        self._rng = random.Random(0)
        array_rng = np.random.default_rng(0)
        max_length = TUNING.covering_max_conditions
        lengths = np.repeat(np.arange(1, max_length + 1), TUNING.covering_terms_per_length)
        domain_sizes = np.array(list(map(len, value_codes)))
        attribute_indices = array_rng.integers(len(value_codes), size=(len(lengths), max_length))
        value_indices = array_rng.integers(domain_sizes[attribute_indices])
        offsets = np.cumsum([0, *domain_sizes])
        codes = np.concatenate(value_codes)[offsets[attribute_indices] + value_indices]
        # Both matrices are conditions x candidates. A short term repeats its first condition.
        is_padding = np.arange(max_length) >= lengths[:, None]
        padded_indices = np.where(is_padding, attribute_indices[:, :1], attribute_indices)
        self._attribute_indices = padded_indices.T.copy()
        self._value_codes = np.where(is_padding, codes[:, :1], codes).T.copy()
        self._weights = TUNING.covering_length_decay**lengths
        self._candidates_by_attribute = [
            np.flatnonzero((self._attribute_indices == attribute_index).any(0))
            for attribute_index in range(len(value_codes))
        ]

    def generate_query(
        self, dataset: Dataset, terms: Sequence[Term], domain: QueryDomain
    ) -> Instance | None:
        """Return the instance most likely to refute the hypothesis `terms`.

        The result is None if `domain` is empty.
        """
        best_instance, best_score = None, -1.0
        for label in (False, True):
            instance = self._find_initial_instance(terms, label, domain)
            if instance is None:
                continue
            weights = self._weights * (1 if label else TUNING.covering_cause_weight)
            for row_codes in dataset.codes[dataset.labels == label]:
                check_deadline()
                weights = np.where(self._evaluate_conditions(row_codes).all(axis=0), 0, weights)
            instance = self._run_coordinate_ascent(instance, weights, terms, label, domain)
            score = weights[self._evaluate_conditions(instance).all(axis=0)].sum()
            if score > best_score:
                best_instance, best_score = instance, score
        return best_instance

    def _evaluate_conditions(
        self, instance: Sequence[int], candidates: IndexArray | slice = slice(None)
    ) -> BoolArray:
        """Return which conditions of `candidates` hold in `instance`: conditions x candidates."""
        instance_codes = np.take(instance, self._attribute_indices[:, candidates])
        is_satisfied: BoolArray = instance_codes == self._value_codes[:, candidates]
        return is_satisfied

    def _find_initial_instance(
        self, terms: Sequence[Term], label: bool, domain: QueryDomain
    ) -> Instance | None:
        """Return a random instance of `domain` that `terms` classify as `label`, or None."""
        hypothesis = make_dnf(domain.schema, terms)
        constraint = And((domain.constraint, hypothesis if label else Not(hypothesis)))
        # The region encodes an excluded instance only once the solver has returned it.
        labelled_domain = QueryDomain(domain.schema, domain.cube, constraint)
        region = Region(labelled_domain, (), self._solver_name, self._rng)
        preferred = tuple(map(self._rng.choice, domain.value_codes))
        return region.find_nearest_instance(domain.schema.top, preferred, domain.excluded_instances)

    def _run_coordinate_ascent(
        self,
        instance: Instance,
        weights: FloatArray,
        terms: Sequence[Term],
        label: bool,
        domain: QueryDomain,
    ) -> Instance:
        """Increase the `weights` of the satisfied candidates while `terms` predict `label`."""
        steps = list(enumerate(self._candidates_by_attribute)) * TUNING.covering_sweeps
        for index, candidates in steps:
            check_deadline()
            tests_attribute = self._attribute_indices[:, candidates] == index
            is_satisfied = self._evaluate_conditions(instance, candidates)
            is_reachable = (is_satisfied | tests_attribute).all(axis=0)
            required_codes = self._value_codes[tests_attribute.argmax(axis=0), candidates]
            gains = np.bincount(
                required_codes, weights[candidates] * is_reachable, domain.schema[index].size
            )
            best_codes = np.argsort(-gains, kind="stable")[: TUNING.covering_values_per_step]
            for code in best_codes.tolist():
                if gains[code] <= gains[instance[index]]:
                    break
                neighbour = (*instance[:index], code, *instance[index + 1 :])
                if (
                    any(covers_instance(term, neighbour) for term in terms) == label
                    and domain.cube[index] >> code & 1
                    and domain.is_admissible(neighbour)
                ):
                    instance = neighbour
                    break
        return instance
