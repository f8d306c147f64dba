"""Fault localisation as Bayesian adaptive noisy group testing.

Each candidate for the cause of the anchor's failure is a small set of chains in which an instance
must stay at the anchor's value. An instance that does so fails. Any other instance fails at a
background rate, which stands for the causes that are not known yet. Each query splits the posterior
mass of the candidates, as in generalised binary search.
"""

import math
import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from satvs.bitset import BoolArray, FloatArray, IndexArray, Int32Array, iter_chunks
from satvs.model.schema import Instance, Term
from satvs.tuning import TUNING
from satvs.version_space.active.causes.chains import AnchorChains
from satvs.version_space.active.causes.region import Region


class CausePosterior:
    """The posterior over the candidates of at most `max_size` chains."""

    def __init__(
        self,
        chains: AnchorChains,
        codes: IndexArray,
        log_ratios: FloatArray,
        max_size: int,
        *,
        assumes_one_cause: bool,
    ) -> None:
        """`codes` and `log_ratios` are the evidence outside the known causes."""
        self._chains = chains
        chain_count = len(chains)
        rate = (
            TUNING.cause_sole_background_rate if assumes_one_cause else TUNING.cause_background_rate
        )
        weights = log_ratios - np.logaddexp(math.log(rate) + log_ratios, math.log1p(-rate))
        is_unchanged = chains.compute_ranks(codes) == 0
        max_size = min(max_size, chain_count)
        while math.comb(chain_count, max_size) > TUNING.cause_max_candidates:
            max_size -= 1
        # Without other causes the prior is uniform, which minimises the worst case of halving.
        log_priors = [
            0
            if assumes_one_cause
            else -TUNING.cause_size_penalty * math.log(math.comb(chain_count, size))
            for size in range(max_size + 1)
        ]
        scores = [
            log_prior + _score_subsets(is_unchanged, weights, size)
            for size, log_prior in enumerate(log_priors)
        ]
        long_prior = min(log_priors) + math.log(TUNING.cause_long_prior)
        long_score = long_prior + weights[is_unchanged.all(axis=1)].sum()
        all_scores = np.concatenate(scores)
        max_score = all_scores.max()
        # Scores are floored because `exp` is slow where it underflows.
        probabilities = np.exp(np.maximum(all_scores - max_score, -60))
        total = probabilities.sum(dtype=np.float64)
        self.is_cause_long = bool(long_score > max_score + math.log(total))
        """Whether a cause of more than `max_size` chains is likelier than all candidates."""
        self.best_probability = float(1 / total)
        subsets = _list_padded_subsets(chain_count, max_size)
        self._best_subset = subsets[:, all_scores.argmax()]
        indices, self._weights = _resample(probabilities / total)
        self._subsets = subsets[:, indices].astype(np.intp)

    def get_best_bounds(self) -> IndexArray:
        """Return the likeliest candidate as bounds."""
        is_fixed = np.isin(np.arange(len(self._chains)), self._best_subset)
        return np.where(is_fixed, 0, self._chains.max_ranks)

    def select_split(
        self, region: Region, target_mass: float, rng: random.Random
    ) -> tuple[Instance, Term] | None:
        """Return an instance that satisfies candidates of about `target_mass`, or None.

        The second result is a cube around the instance in which that mass hardly changes.
        """
        chains, top = self._chains, self._chains.schema.top
        best_split, min_error = None, math.inf
        for _ in range(TUNING.cause_max_attempts):
            changed_chains, is_relevant = self._select_changed_chains(target_mass, rng)
            free_chains = np.flatnonzero(~is_relevant[chains.attribute_indices]).tolist()
            rng.shuffle(free_chains)
            moves = [*free_chains, *changed_chains]
            preferred = chains.move_instance(chains.anchor, moves, chains.max_ranks)
            instance = region.find_nearest_instance(top, preferred)
            if instance is None:
                break
            is_unchanged = np.append(chains.compute_ranks(np.array([instance]))[0] == 0, True)
            mass = self._weights[is_unchanged[self._subsets].all(axis=0)].sum()
            error = abs(mass - target_mass)
            if min(mass, 1 - mass) > TUNING.cause_min_split_mass and error < min_error:
                cube = tuple(
                    1 << code if is_relevant[index] or code != preferred[index] else top[index]
                    for index, code in enumerate(instance)
                )
                best_split, min_error = (instance, cube), error
            if instance == preferred and best_split is not None:
                break
        return best_split

    def _select_changed_chains(
        self, target_mass: float, rng: random.Random
    ) -> tuple[Sequence[int], BoolArray]:
        """Greedily choose chains to change. Also return which attributes affect the split."""
        attribute_indices = self._chains.attribute_indices
        chain_count = len(attribute_indices)
        subsets, weights = self._subsets, self._weights
        changed_chains: list[int] = []
        is_relevant = np.zeros(len(self._chains.schema), np.bool_)
        jitter = TUNING.cause_split_jitter * np.array([rng.random() for _ in range(chain_count)])
        while True:
            mass = weights.sum()
            marginals = sum(np.bincount(row, weights, chain_count + 1)[:-1] for row in subsets)
            errors = np.abs(mass - marginals - target_mass)
            is_useful = (marginals > TUNING.cause_min_marginal) & ~is_relevant[attribute_indices]
            is_improving = is_useful & (errors < abs(mass - target_mass))
            is_within_target = mass - marginals > target_mass - TUNING.cause_min_split_mass
            if (is_improving & is_within_target).any():
                is_improving &= is_within_target
            elif not changed_chains and not is_improving.any():
                is_improving = is_useful & (marginals < mass - TUNING.cause_min_split_mass)
            if not is_improving.any():
                is_relevant[attribute_indices[is_useful]] = True
                return changed_chains, is_relevant
            chain_index = int(np.where(is_improving, errors + jitter, np.inf).argmin())
            changed_chains.append(chain_index)
            is_relevant[attribute_indices[chain_index]] = True
            is_satisfied = (subsets != chain_index).all(axis=0)
            subsets, weights = subsets.compress(is_satisfied, axis=1), weights[is_satisfied]


def _score_subsets(is_unchanged: BoolArray, weights: FloatArray, size: int) -> NDArray[np.float32]:
    """Sum `weights` over the rows in which all chains of a subset are unchanged.

    The subsets of `size` chains are in lexicographic order. Each is a prefix and a last chain, so
    the sums are one matrix product.
    """
    if not size:
        return np.array([weights.sum()], np.float32)
    prefixes, is_extension = _list_prefixes(is_unchanged.shape[1], size)
    scores = np.zeros(is_extension.shape, np.float32)
    for rows in iter_chunks(len(weights), len(prefixes) // 16):
        block = is_unchanged[rows].T.copy()
        has_prefix = block[prefixes].all(axis=1).astype(np.float32)
        scores += has_prefix @ (block * weights[rows]).T.astype(np.float32)
    return scores[is_extension]


@lru_cache(maxsize=8)
def _list_prefixes(chain_count: int, size: int) -> tuple[IndexArray, BoolArray]:
    """Return the subsets of `size - 1` chains, and which chains come after the last of each."""
    prefixes = np.array(list(combinations(range(chain_count), size - 1)), np.intp)
    return prefixes, np.arange(chain_count) > prefixes.max(axis=1, initial=-1)[:, None]


@lru_cache(maxsize=1)
def _list_padded_subsets(chain_count: int, max_size: int) -> Int32Array:
    """Return a column for each subset, by size and lexicographically. `chain_count` pads it."""
    blocks = [np.full((max(max_size, 1), 1), chain_count, np.int32)]
    for size in range(1, max_size + 1):
        prefixes, is_extension = _list_prefixes(chain_count, size)
        prefix_indices, last_chains = np.nonzero(is_extension)
        block = np.full((max_size, len(last_chains)), chain_count, np.int32)
        block[: size - 1], block[size - 1] = prefixes.T[:, prefix_indices], last_chains
        blocks.append(block)
    return np.hstack(blocks)


def _resample(probabilities: FloatArray) -> tuple[IndexArray, FloatArray]:
    """Return the indices and weights of a systematic resample of `probabilities`."""
    size = TUNING.cause_posterior_sample_size
    cumulative = np.cumsum(probabilities, dtype=np.float64)
    points = (np.arange(size) + 0.5) * (cumulative[-1] / size)
    indices, counts = np.unique(np.searchsorted(cumulative, points), return_counts=True)
    return indices, counts / size
