"""Kernels for covering arrays. A *level* is one value of one attribute, numbered consecutively."""

from typing import NamedTuple

from satvs.bitset import BitMatrix, BoolArray, FloatArray, IndexArray
from satvs.solvers.jit import TieredKernel, popcount


class LevelLayout(NamedTuple):
    attribute_indices: IndexArray
    """The attribute of each level."""
    offsets: IndexArray
    """The first level of each attribute, followed by the number of levels."""
    is_allowed: BoolArray
    """Whether the row under construction may take each level."""
    cube_matches: IndexArray
    """Levels x forbidden cubes: 1 if the level satisfies a condition of the cube, else 0."""
    cube_sizes: IndexArray
    """The number of conditions of each forbidden cube."""


class TupleIndex(NamedTuple):
    """The uncovered tuples that contain each level, in compressed sparse row form."""

    starts: IndexArray
    tuple_indices: IndexArray
    miss_counts: IndexArray
    """For each tuple, the number of its levels that the current row lacks."""


@TieredKernel
def sample_uncovered_tuples(
    steps: int,
    layout: LevelLayout,
    level_rows: BitMatrix,
    min_row_count: int,
    prefix_rows: BitMatrix,
    levels: IndexArray,
    sample: IndexArray,
) -> int:
    """Count the allowed tuples in fewer than `min_row_count` rows, and reservoir-sample them.

    `level_rows` holds the bitset of the rows that have each level. `levels` (zeros) and
    `prefix_rows` (all ones in row 0) are the stack of the depth-first enumeration.
    """
    last_depth, word_count = len(levels) - 1, level_rows.shape[1]
    depth = tuple_count = random_state = 0
    while depth >= 0:
        level = levels[depth]
        if level == len(level_rows):
            depth -= 1
            if depth >= 0:
                levels[depth] += 1
            continue
        if layout.is_allowed[level] and depth < last_depth:
            for word in range(word_count):
                prefix_rows[depth + 1, word] = prefix_rows[depth, word] & level_rows[level, word]
            depth += 1
            levels[depth] = layout.offsets[layout.attribute_indices[level] + 1]
            continue
        is_uncovered = layout.is_allowed[level]
        row_count = word = 0
        while is_uncovered and word < word_count:
            row_count += popcount(prefix_rows[depth, word] & level_rows[level, word])
            is_uncovered = row_count < min_row_count
            word += 1
        cube = 0
        while is_uncovered and cube < len(layout.cube_sizes):
            match_count = 0
            for index in range(len(levels)):
                match_count += layout.cube_matches[levels[index], cube]
            is_uncovered = match_count < layout.cube_sizes[cube]
            cube += 1
        if is_uncovered:
            random_state = (random_state * 1103515245 + 12345) & 0x7FFFFFFF
            slot = tuple_count
            tuple_count += 1
            if slot >= len(sample):
                slot = random_state * tuple_count >> 31
            if slot < len(sample):
                for index in range(len(levels)):
                    sample[slot, index] = levels[index]
        levels[depth] += 1
    return tuple_count


@TieredKernel
def anneal_row(
    steps: int,
    layout: LevelLayout,
    tuples: TupleIndex,
    noise: FloatArray,
    cube_miss_counts: IndexArray,
    row: IndexArray,
    best_row: IndexArray,
) -> None:
    """Maximise the tuples in `row` by heat-bath annealing that enters no forbidden cube.

    `noise` is sweeps x levels: Gumbel variates, scaled by the temperature of the sweep.
    `cube_miss_counts` has the number of conditions of each forbidden cube that `row` violates.
    """
    starts, tuple_indices, miss_counts = tuples
    matches = layout.cube_matches
    total_gain = best_gain = 0
    for sweep in range(len(noise)):
        for attribute in range(len(row)):
            current = best_level = row[attribute]
            loss = 0
            for entry in range(starts[current], starts[current + 1]):
                loss += miss_counts[tuple_indices[entry]] == 0
            best_score, move_gain = noise[sweep, current], 0
            for level in range(layout.offsets[attribute], layout.offsets[attribute + 1]):
                is_candidate = level != current and layout.is_allowed[level]
                for cube in range(len(cube_miss_counts)):
                    if cube_miss_counts[cube] + matches[current, cube] == matches[level, cube]:
                        is_candidate = False
                if is_candidate:
                    gain = -loss
                    for entry in range(starts[level], starts[level + 1]):
                        gain += miss_counts[tuple_indices[entry]] == 1
                    if gain + noise[sweep, level] > best_score:
                        best_score, best_level, move_gain = gain + noise[sweep, level], level, gain
            if best_level == current:
                continue
            for entry in range(starts[current], starts[current + 1]):
                miss_counts[tuple_indices[entry]] += 1
            for entry in range(starts[best_level], starts[best_level + 1]):
                miss_counts[tuple_indices[entry]] -= 1
            for cube in range(len(cube_miss_counts)):
                cube_miss_counts[cube] += matches[current, cube] - matches[best_level, cube]
            row[attribute] = best_level
            total_gain += move_gain
            if total_gain > best_gain:
                best_gain = total_gain
                for index in range(len(row)):
                    best_row[index] = row[index]
