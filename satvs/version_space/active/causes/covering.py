"""Adaptive construction of a constrained covering array, one row at a time.

A tuple is a combination of `strength` settings. It is covered once enough passing runs contain it.
The uncovered tuples are enumerated anew from the evidence for each row, so memory does not grow
with their number, and a verdict that changes needs no bookkeeping. Constraints reach the kernels
as forbidden cubes, which are learned lazily from unsatisfiable cores.
"""

from collections.abc import Sequence

import numpy as np

from satvs import limits
from satvs.bitset import IndexArray, pack_bits
from satvs.messages import Option
from satvs.model.attributes import Attribute
from satvs.model.schema import Instance, Schema, Term
from satvs.model.term import iter_conditions, make_minterm, replace_mask
from satvs.solvers.jit import ONES
from satvs.tuning import TUNING
from satvs.version_space.active.causes.covering_kernels import (
    LevelLayout,
    TupleIndex,
    anneal_row,
    sample_uncovered_tuples,
)
from satvs.version_space.active.causes.evidence import Evidence
from satvs.version_space.active.causes.region import Region


def select_level_codes(attribute: Attribute) -> list[int]:
    """Return the value codes to cover: all known ones, or evenly spaced ones of a long order."""
    value_count = len(attribute.values)
    if attribute.is_ordered and value_count > TUNING.cause_max_ordered_levels:
        codes = np.linspace(0, value_count - 1, TUNING.cause_sampled_levels)
        return [round(code) for code in codes.tolist()]
    return list(range(value_count))


class CoveringArrayBuilder:
    """Chooses instances that contain many tuples which the passing runs of `evidence` lack."""

    def __init__(self, schema: Schema, evidence: Evidence, strength: int) -> None:
        self._schema = schema
        self._evidence = evidence
        self._strength = strength
        self._rng = np.random.default_rng(0)
        codes_by_attribute = list(map(select_level_codes, schema))
        level_counts = list(map(len, codes_by_attribute))
        self._codes = np.concatenate(codes_by_attribute)
        self._attribute_indices = np.repeat(np.arange(len(schema)), level_counts)
        self._offsets = np.cumsum([0, *level_counts])
        self._settings = list(
            zip(self._attribute_indices.tolist(), self._codes.tolist(), strict=True)
        )
        self._tuple_count = _count_tuples(level_counts, min(strength, len(schema)))
        limits.COMBINATIONS.check(self._tuple_count, t"{Option('strength', strength)}")

    def generate_row(self, region: Region, pending: Sequence[Instance] = ()) -> Instance | None:
        """Return an instance of `region` with an uncovered tuple, or None if there is none.

        The `pending` instances count as passing runs.
        """
        start, tuples = self._find_uncovered_instance(region, self._strength, pending)
        return start and self._anneal(region, self._schema.top, start, tuples)

    def improve_row(self, region: Region, cube: Term, start: Instance) -> Instance:
        """Move `start` within `cube` and `region` so that it contains more tuples that never ran.

        The tuples of failing runs are not sought, since the unknown causes are among them.
        """
        failures = self._evidence.codes[self._evidence.is_failing]
        pending = np.repeat(failures, self._evidence.required_pass_count, axis=0).tolist()
        tuples = self._sample_tuples(self._make_layout(region, cube), self._strength, pending)
        return self._anneal(region, cube, start, tuples) if len(tuples) else start

    def compute_covered_strength(self, region: Region) -> int:
        """Return the highest strength, up to the requested one, with no uncovered tuple."""
        for strength in range(1, self._strength + 1):
            if self._find_uncovered_instance(region, strength, ())[0] is not None:
                return strength - 1
        return self._strength

    def _find_uncovered_instance(
        self, region: Region, strength: int, pending: Sequence[Instance]
    ) -> tuple[Instance | None, IndexArray]:
        """Return an instance of `region` with an uncovered tuple, and a sample of such tuples."""
        top = self._schema.top
        while len(tuples := self._sample_tuples(self._make_layout(region, top), strength, pending)):
            cube = top
            for level in tuples[self._rng.integers(len(tuples))].tolist():
                attribute_index, code = self._settings[level]
                cube = replace_mask(cube, attribute_index, 1 << code)
            if (instance := region.sample_instance(cube)) is not None:
                return instance, tuples
            region.learn_forbidden_cube(cube)
        return None, tuples

    def _make_layout(self, region: Region, cube: Term) -> LevelLayout:
        cubes = region.forbidden_cubes
        matches = np.zeros((len(self._codes), len(cubes)), np.intp)
        sizes = np.zeros(len(cubes), np.intp)
        for cube_index, forbidden_cube in enumerate(cubes):
            for index, mask in iter_conditions(self._schema, forbidden_cube):
                sizes[cube_index] += 1
                for level in range(self._offsets[index], self._offsets[index + 1]):
                    matches[level, cube_index] = mask >> self._settings[level][1] & 1
        is_allowed = np.array([cube[index] >> code & 1 for index, code in self._settings], np.bool_)
        return LevelLayout(self._attribute_indices, self._offsets, is_allowed, matches, sizes)

    def _sample_tuples(
        self, layout: LevelLayout, strength: int, pending: Sequence[Instance]
    ) -> IndexArray:
        """Return a uniform sample of the uncovered tuples, as rows of levels."""
        evidence, strength = self._evidence, min(strength, len(self._schema))
        required_count = evidence.required_pass_count
        pass_counts = np.minimum(evidence.answer_counts[:, 0], required_count)
        codes = np.repeat(evidence.codes, pass_counts * ~evidence.is_failing, axis=0)
        codes = np.vstack([codes, *pending])
        level_rows = pack_bits(codes.T[self._attribute_indices] == self._codes[:, None])
        prefix_rows = np.full((strength, level_rows.shape[1]), ONES)
        sample = np.empty((TUNING.cause_tuple_sample_size, strength), np.intp)
        tuple_count = sample_uncovered_tuples.select_tier(self._tuple_count)(
            layout, level_rows, required_count, prefix_rows, np.zeros(strength, np.intp), sample
        )
        return sample[:tuple_count]

    def _anneal(self, region: Region, cube: Term, start: Instance, tuples: IndexArray) -> Instance:
        """Return an instance of `region` in `cube` with as many `tuples` as `start`, or more."""
        level_count = len(self._codes)
        # A value between the levels of a long order is represented by the level below it.
        is_at_most = self._codes <= np.take(start, self._attribute_indices)
        start_row = self._offsets[:-1] + np.add.reduceat(is_at_most, self._offsets[:-1]) - 1
        is_missing = ~np.isin(np.arange(level_count), start_row)
        levels = tuples.ravel()
        starts = np.append(0, np.bincount(levels, minlength=level_count).cumsum())
        narrow_levels = levels.astype(np.min_scalar_type(level_count))  # Enables radix sort.
        tuple_indices = np.argsort(narrow_levels, kind="stable") // tuples.shape[1]
        sweep_steps = len(levels) + level_count
        sweep_count = min(
            TUNING.cause_annealing_steps // sweep_steps + 1,
            TUNING.cause_sweeps_per_attribute * len(start),
        )
        initial_temperature = TUNING.cause_temperature * (1 + (len(levels) / level_count) ** 0.5)
        temperatures = np.linspace(initial_temperature, 0, sweep_count + 1)[1:, None]
        noise = temperatures * self._rng.gumbel(size=(sweep_count, level_count))
        for _ in range(TUNING.cause_max_attempts):
            layout = self._make_layout(region, cube)
            index = TupleIndex(starts, tuple_indices, is_missing[tuples].sum(axis=1))
            cube_miss_counts = layout.cube_sizes - layout.cube_matches[start_row].sum(axis=0)
            row = start_row.copy()
            anneal_row.select_tier(sweep_count * sweep_steps)(
                layout, index, noise, cube_miss_counts, start_row.copy(), row
            )
            instance = tuple(np.where(layout.is_allowed[row], self._codes[row], start).tolist())
            if instance in region:
                return instance
            region.learn_forbidden_cube(make_minterm(instance))
        return start


def _count_tuples(level_counts: Sequence[int], strength: int) -> int:
    """Return the elementary symmetric polynomial of degree `strength` in `level_counts`.

    >>> _count_tuples([2] * 60, 3)
    273760
    """
    counts = [1] + [0] * strength
    for level_count in level_counts:
        for degree in range(strength, 0, -1):
            counts[degree] += counts[degree - 1] * level_count
    return counts[strength]
