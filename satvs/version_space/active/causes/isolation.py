"""From one failing instance to a confirmed minimal cause.

1. *Localise*: noisy group testing proposes a short cause, or else the whole instance.
2. *Generalise*: delta debugging drops conditions, and bisection widens the others. Each condition
   that stays has a passing run just outside it, so the cause is minimal.
3. *Confirm*: failing runs inside the cause must span it, in every chain and every value.

A passing run inside the proposal refutes it, and the next attempt starts from that evidence.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import filterfalse, product

import numpy as np

from satvs.bitset import IndexArray
from satvs.model.schema import Instance, Term
from satvs.model.term import count_conditions, iter_conditions
from satvs.tuning import TUNING
from satvs.version_space.active.causes.chains import AnchorChains
from satvs.version_space.active.causes.covering import CoveringArrayBuilder, select_level_codes
from satvs.version_space.active.causes.experiment import Experiment
from satvs.version_space.active.causes.localisation import CausePosterior
from satvs.version_space.active.causes.region import Region


class CauseIsolator:
    """Finds the cause of the failure of `anchor`, with runs that avoid `other_causes`."""

    def __init__(
        self,
        experiment: Experiment,
        anchor: Instance,
        other_causes: Sequence[Term],
        covering: CoveringArrayBuilder | None,
    ) -> None:
        """`covering` sets the free attributes of each query. Without it, one cause is assumed."""
        self._experiment = experiment
        self._evidence = experiment.evidence
        self._covering = covering
        self.anchor = anchor
        self.other_causes = other_causes
        self._chains = AnchorChains(experiment.domain.schema, anchor)
        self._bounds = np.zeros(len(self._chains), np.intp)
        self.has_proposal = False

    @property
    def term(self) -> Term:
        """The current proposal; the anchor alone until `has_proposal`."""
        return self._chains.make_term(self._bounds)

    @property
    def _region(self) -> Region:
        return self._experiment.get_region(self.other_causes)

    def isolate_cause(self, max_size: int) -> bool:
        """Make `term` a confirmed minimal cause, and return whether that succeeded."""
        experiment, anchor_row = self._experiment, self._evidence.row_indices[self.anchor]
        for _ in range(TUNING.cause_max_attempts):
            self.has_proposal = False
            experiment.settle_row(anchor_row)
            if not self._evidence.is_failing[anchor_row]:
                break
            self._bounds = self._localise(max_size)
            run_count = experiment.run_count
            if experiment.is_refuted(self.term):
                if experiment.run_count > run_count:
                    continue
                self._bounds = np.zeros_like(self._bounds)
            if self.verify_cause():
                return True
        self._bounds = np.zeros_like(self._bounds)
        return False

    def verify_cause(self) -> bool:
        """Generalise `term` and confirm it. This runs nothing if the evidence already suffices."""
        self.has_proposal = True
        chains = self._chains
        if self._experiment.is_refuted(self.term) or not self._is_failure_reproducible():
            return False
        bounded_chains = np.flatnonzero(self._bounds < chains.max_ranks).tolist()
        for group in chains.group_by_direction(bounded_chains):
            self._drop_chains(group)
        return self._confirm()

    def _is_failure_reproducible(self) -> bool:
        """Repeat the anchor while `term` rests on few runs. Return whether it still fails.

        Among hundreds of instances, one may get a false yes twice. Every instance near it passes,
        so it looks like a cause that tests every attribute.
        """
        experiment, evidence = self._experiment, self._evidence
        row, is_inside = evidence.row_indices[self.anchor], experiment.evaluate_terms([self.term])
        while evidence.is_failing[row]:
            is_supported = evidence.log_ratios @ is_inside >= TUNING.cause_support_threshold
            if is_supported or not experiment.repeat_row(row):
                return True
        return False

    def _localise(self, max_size: int) -> IndexArray:
        """Return the bounds of the likeliest short cause, or of the anchor alone."""
        experiment, evidence = self._experiment, self._evidence
        for _ in range(TUNING.cause_max_splits):
            rows = ~experiment.evaluate_terms(self.other_causes)
            posterior = CausePosterior(
                self._chains,
                evidence.codes[rows],
                evidence.log_ratios[rows],
                max_size,
                assumes_one_cause=self._covering is None and not evidence.is_flaky,
            )
            if posterior.is_cause_long:
                return np.zeros_like(self._bounds)
            if posterior.best_probability >= TUNING.cause_min_posterior:
                break
            splits = (self._select_split(posterior) for _ in range(experiment.job_count))
            if not (instances := [instance for instance in splits if instance is not None]):
                break
            experiment.run_instances(instances)
        return posterior.get_best_bounds()

    def _select_split(self, posterior: CausePosterior) -> Instance | None:
        """Return an instance whose answer is informative, or None."""
        target_mass = 0.5 if self._covering is None else TUNING.cause_split_mass
        split = posterior.select_split(self._region, target_mass, self._experiment.rng)
        if split is None:
            return None
        instance, cube = split
        if self._covering is not None:
            instance = self._covering.improve_row(self._region, cube, instance)
        return self._region.find_nearest_instance(cube, instance, self._evidence.row_indices)

    def _drop_chains(self, chain_indices: list[int]) -> None:
        """Drop the bounds of `chain_indices` together, or else by halves; widen a single one."""
        max_ranks = self._chains.max_ranks
        bounds = self._bounds.copy()
        bounds[chain_indices] = max_ranks[chain_indices]
        if len(chain_indices) == 1:
            self._widen_chain(chain_indices[0])
        elif len(chain_indices) <= 3 or not self._try_bounds(bounds, chain_indices):
            middle = len(chain_indices) // 2
            self._drop_chains(chain_indices[:middle])
            self._drop_chains(chain_indices[middle:])

    def _widen_chain(self, chain_index: int) -> None:
        """Raise the bound of `chain_index` as far as instances fail, by bisection."""

        def is_too_wide(rank: int) -> bool:
            bounds = self._bounds.copy()
            bounds[chain_index] = rank
            return not self._try_bounds(bounds, [chain_index])

        max_rank = int(self._chains.max_ranks[chain_index])
        if is_too_wide(max_rank):
            bisect_left(range(self._bounds[chain_index] + 1, max_rank), True, key=is_too_wide)

    def _try_bounds(self, bounds: IndexArray, chain_indices: list[int]) -> bool:
        """Adopt `bounds`, which are wider in `chain_indices`, if an instance at them fails."""
        experiment, evidence, chains = self._experiment, self._evidence, self._chains
        wider_term = chains.make_term(bounds)
        if experiment.is_refuted(wider_term, self.term):
            return False
        # As in delta debugging, the probe is a change to the latest instance of the term.
        latest = evidence.get_instance(np.flatnonzero(experiment.evaluate_terms([self.term]))[-1])
        preferred, cube = chains.move_instance(latest, chain_indices, bounds), wider_term
        if len(chain_indices) == 1:
            rank = self._find_max_feasible_rank(bounds, chain_indices[0])
            cube = chains.restrict_cube(wider_term, chain_indices[0], rank)
        if (probe := self._region.find_nearest_instance(cube, preferred)) is not None:
            if probe not in evidence.row_indices:
                experiment.run_instances([probe])
            if probe not in evidence.row_indices:
                return self._try_bounds(bounds, chain_indices)  # It was skipped.
            if evidence.is_flaky:
                experiment.settle_row(evidence.row_indices[probe])
            if experiment.is_refuted(wider_term, self.term):
                return False
        self._bounds = bounds
        return True

    def _find_max_feasible_rank(self, bounds: IndexArray, chain_index: int) -> int:
        """Return the highest rank in `chain_index` of the instances of the region in `bounds`."""
        term, bound = self._chains.make_term(bounds), int(bounds[chain_index])

        def is_infeasible(rank: int) -> bool:
            cube = self._chains.restrict_cube(term, chain_index, rank)
            return self._region.sample_instance(cube) is None

        if not is_infeasible(bound):
            return bound
        return bisect_left(range(1, bound), True, key=is_infeasible)

    def _confirm(self) -> bool:
        """Run instances of `term` until the failing ones span it. Return False if one passes."""
        experiment, evidence, chains = self._experiment, self._evidence, self._chains
        term, target_ranks = self.term, self._bounds.copy()
        min_row_count = 1 if self._covering is None else TUNING.cause_min_rows_per_chain
        while not experiment.is_refuted(term):
            is_inside = experiment.evaluate_terms([term])
            rows = np.flatnonzero(is_inside & ~experiment.evaluate_terms(self.other_causes))
            is_at_bound = chains.compute_ranks(evidence.codes[rows]) >= target_ranks
            is_unvaried = is_at_bound.sum(axis=0) < min_row_count
            is_weak = evidence.log_ratios[rows] @ is_at_bound < TUNING.cause_sprt_threshold
            open_chains = np.flatnonzero((is_unvaried | is_weak) & (target_ranks > 0)).tolist()
            if not open_chains:
                instances = self._cover_interior(term, rows)
                if not (instances := instances or self._sample_support(term, len(rows))):
                    return True
                experiment.run_instances(instances)
                continue
            experiment.rng.shuffle(open_chains)
            chain_index = open_chains[-1]
            if self._covering is not None or is_unvaried[chain_index]:
                cube = chains.restrict_cube(term, chain_index, target_ranks[chain_index])
                preferred = chains.move_instance(
                    self._select_base_instance(open_chains, target_ranks), open_chains, target_ranks
                )
                instance = self._region.find_nearest_instance(cube, preferred, evidence.row_indices)
                if instance is not None:
                    experiment.run_instances([instance])
                    continue
            witnesses = rows[is_at_bound[:, chain_index]]
            if not len(witnesses):
                rank = self._find_max_feasible_rank(self._bounds, chain_index)
                target_ranks[chain_index] = min(rank, target_ranks[chain_index] - 1)
            elif not is_weak[chain_index] or not experiment.repeat_row(witnesses[-1]):
                target_ranks[chain_index] = 0
        return False

    def _select_base_instance(self, chain_indices: list[int], ranks: IndexArray) -> Instance:
        """Return a passing instance that is close to `ranks` in `chain_indices`, moved into `term`.

        Few changes to a passing instance are unlikely to complete another cause.
        """
        evidence, chains = self._evidence, self._chains
        codes = evidence.codes[~evidence.is_failing]
        if not len(codes):
            return chains.anchor
        match_counts = (chains.compute_ranks(codes) >= ranks)[:, chain_indices].sum(axis=1)
        base = self._experiment.rng.choice(codes[match_counts >= match_counts.max() - 1].tolist())
        settings = zip(self.term, base, chains.anchor, strict=True)
        return tuple(code if mask >> code & 1 else own_code for mask, code, own_code in settings)

    def _cover_interior(self, term: Term, rows: IndexArray) -> list[Instance]:
        """Return a new instance of `term` with settings that no evidence row of `rows` has, if any.

        Failures at both ends of an interval do not exclude a passing value between them. So each
        allowed value must fail. If a condition allows several values, so must each combination of
        the tested attributes, and each instance, where those are few.
        """
        schema, codes = self._chains.schema, self._evidence.codes[rows]
        levels = [
            [code for code in select_level_codes(attribute) if mask >> code & 1]
            for attribute, mask in zip(schema, term, strict=True)
        ]
        # One run can supply an unseen value of every attribute.
        preferred = tuple(
            min(set(levels[index]) - set(codes[:, index].tolist()), default=code)
            for index, code in enumerate(self.anchor)
        )
        groups = [[index] for index in range(len(schema))]
        tested = [index for index, _ in iter_conditions(schema, term)]
        if any(len(levels[index]) > 1 for index in tested):
            for group in tested, list(range(len(schema))):
                if math.prod(len(levels[i]) for i in group) <= TUNING.cause_max_interior_runs:
                    groups.append(group)
        for group in groups:
            seen = set(map(tuple, codes[:, group].tolist()))
            for values in filterfalse(seen.__contains__, product(*(levels[i] for i in group))):
                masks = {index: 1 << code for index, code in zip(group, values, strict=True)}
                cube = tuple(masks.get(index, mask) for index, mask in enumerate(term))
                avoided = self._evidence.row_indices
                if instance := self._region.find_nearest_instance(cube, preferred, avoided):
                    return [instance]
        return []

    def _sample_support(self, term: Term, row_count: int) -> list[Instance]:
        """Return new instances of `term`, if it is so short that `row_count` rows are too few.

        Several causes that share a condition make most of the instances with that condition fail.
        """
        size = count_conditions(self._chains.schema, term)
        min_counts = TUNING.cause_min_support[: 1 if self._covering is None else None]
        missing_count = min_counts[size] - row_count if size < len(min_counts) else 0
        instances = (
            self._region.sample_instance(term, self._evidence.row_indices)
            for _ in range(min(missing_count, self._experiment.job_count))
        )
        return [instance for instance in instances if instance is not None]
