"""Out-of-sample class logits, from gradient-boosted trees that tolerate wrong labels.

The loss is the negative log-likelihood of a mixture, in which a label is either drawn from the
model or flipped. The gradient of a row is therefore weighted by the posterior probability that its
label is correct, and the trees stop fitting rows that the others contradict. The weight has a lower
bound, so that a small cluster of a rare class is still learned after the first trees missed it.

Reference: J. Friedman, "Greedy function approximation: a gradient boosting machine", Annals of
Statistics 29, 2001.
"""

import math

import numpy as np
from numpy.typing import NDArray

from satvs.bitset import IndexArray, Int32Array
from satvs.diagnosis.tree_kernel import TreeInput, allocate_buffers, grow_tree
from satvs.model.dataset import Dataset
from satvs.tuning import TUNING

type ClassMatrix = NDArray[np.float32]
"""One number per class and row, with shape (classes, rows)."""

# The kernel's statistics are fixed-point numbers, whose sum over the training rows fits 32 bits.
_FIXED_POINT_SCALE = 4096
_MAX_NEWTON_STEP = 3.0
_NUMBER_SPAN = 1 << 29


def compute_softmax(logits: ClassMatrix) -> ClassMatrix:
    probabilities: ClassMatrix = np.exp(logits - logits.max(axis=0))
    probabilities /= probabilities.sum(axis=0)
    return probabilities


class CrossValidatedEnsemble:
    """One boosted model per fold. Neither the folds nor a fold's model depend on its labels."""

    def __init__(self, dataset: Dataset) -> None:
        """`dataset` has at least two rows, two classes and one attribute."""
        row_count = len(dataset)
        is_small = row_count <= TUNING.boosting_small_dataset_rows
        fold_count = TUNING.boosting_small_dataset_folds if is_small else TUNING.boosting_folds
        if (spare_count := row_count - TUNING.boosting_max_training_rows) > 0:
            # Fewer folds suffice if each model still has the maximum of training rows.
            fold_count = min(fold_count, math.ceil(row_count / spare_count))
        codes, ordered_counts = _compute_spaced_codes(dataset)
        self._repeat_count = min(
            math.ceil(TUNING.boosting_repeated_rows / row_count),
            TUNING.boosting_max_repeats,
            math.ceil(row_count / TUNING.boosting_min_rounds),
        )
        rng = np.random.default_rng(0)
        folds = [
            np.sort(rows)
            for _ in range(self._repeat_count)
            for rows in np.array_split(rng.permutation(row_count), min(fold_count, row_count))
        ]
        self._models = [
            _FoldModel(dataset, codes, ordered_counts, rows, seed)
            for seed, rows in enumerate(folds, 1)
        ]
        self._shape = len(dataset.classes), row_count
        self.round_count = 0

    def train_until(self, round_count: int) -> ClassMatrix:
        """Extend each model to `round_count` trees, and return the held-out logits of all rows."""
        logits = np.zeros(self._shape, np.float32)
        for model in self._models:
            for _ in range(self.round_count, round_count):
                model.add_tree()
            logits[:, model.held_out_rows] += model.held_out_logits / self._repeat_count
        self.round_count = round_count
        return logits


def _compute_spaced_codes(dataset: Dataset) -> tuple[Int32Array, Int32Array]:
    """Return `codes` and `ordered_counts` of a `TreeInput`, with numbers spaced by their values.

    Consecutive codes would hide a wide gap between two classes.
    """
    codes = np.array(dataset.codes.T, np.int32, order="C")
    ordered_counts = np.array([len(a.values) * a.is_ordered for a in dataset.schema], np.int32)
    for index, attribute in enumerate(dataset.schema):
        if attribute.is_numeric and len(attribute.values) > 1:
            numbers = np.fromiter(map(float, attribute.values), np.float64).clip(-1e300, 1e300)
            offsets = np.interp(numbers, numbers[[0, -1]], [0, _NUMBER_SPAN]).astype(np.int32)
            # The missing value has the last code, and stays above all numbers.
            codes[index] += offsets.take(codes[index], mode="clip")
            ordered_counts[index] += offsets[-1]
    return codes, ordered_counts


class _FoldModel:
    """The logits of a fold's training rows and held-out rows. The trees are not retained."""

    def __init__(
        self,
        dataset: Dataset,
        codes: Int32Array,
        ordered_counts: Int32Array,
        held_out_rows: IndexArray,
        seed: int,
    ) -> None:
        self._rng = np.random.default_rng(seed)
        other_rows = self._rng.permutation(np.delete(np.arange(len(dataset)), held_out_rows))
        training_rows = np.sort(other_rows[: TUNING.boosting_max_training_rows])
        class_count = len(dataset.classes)
        self.held_out_rows = held_out_rows
        self._codes, self._ordered_counts = codes, ordered_counts
        self._rows = np.concatenate([training_rows, held_out_rows], dtype=np.int32)
        is_label = dataset.class_codes[training_rows] == np.arange(class_count)[:, None]
        self._one_hot_labels = is_label.astype(np.float32)
        logits = np.zeros((class_count, len(self._rows)), np.float32)
        self._logits = logits
        self._training_logits, self.held_out_logits = np.hsplit(logits, [len(training_rows)])
        self._buffers = allocate_buffers(TUNING.boosting_depth, class_count, len(training_rows))
        self._leaves = np.zeros(len(self._rows), np.int32)

    def add_tree(self) -> None:
        """Grow a tree, and add one Newton step per leaf and class to the logits."""
        probabilities = compute_softmax(self._training_logits)
        label_probabilities = (probabilities * self._one_hot_labels).sum(axis=0)
        flip_odds = TUNING.boosting_flip_odds / (len(probabilities) - 1)
        posteriors = label_probabilities / (label_probabilities + flip_odds)
        weights = posteriors.clip(min=TUNING.boosting_min_weight)
        gradients = weights * (self._one_hot_labels - probabilities)
        hessians = weights * probabilities * (1 - probabilities)
        data = self._sample_rows(gradients, hessians, weights * (1 - label_probabilities))
        step_count = TUNING.boosting_depth * data.statistics.size * data.random_numbers.shape[1]
        # Moving a row to a child takes about four steps.
        kernel = grow_tree.select_tier(step_count + 4 * TUNING.boosting_depth * len(self._rows))
        kernel(data, self._buffers, self._rows, self._leaves)

        leaves = self._leaves.astype(np.intp)
        training_leaves, node_count = leaves[: len(weights)], len(self._buffers.nodes)
        gradient_sums, hessian_sums = (
            np.array([np.bincount(training_leaves, row, node_count) for row in matrix])
            for matrix in (gradients, hessians)
        )
        newton_steps = gradient_sums / (hessian_sums + TUNING.boosting_regularisation)
        updates = TUNING.boosting_learning_rate * newton_steps.clip(
            -_MAX_NEWTON_STEP, _MAX_NEWTON_STEP
        )
        self._logits += updates.astype(np.float32).take(leaves, axis=1)

    def _sample_rows(
        self, gradients: ClassMatrix, hessians: ClassMatrix, residuals: NDArray[np.float32]
    ) -> TreeInput:
        """Sample the training rows by importance, so that splits follow the class boundaries."""
        importances = np.sqrt(residuals) + 1e-6
        sample_size = min(TUNING.boosting_max_sample_rows, (len(importances) + 1) // 2)
        inclusion_probabilities = np.minimum(1, importances * (sample_size / importances.sum()))
        is_sampled = self._rng.random(len(importances), np.float32) < inclusion_probabilities
        indices = np.flatnonzero(is_sampled)
        statistics = gradients.take(indices, axis=1)
        statistics[-1] = hessians.take(indices, axis=1).sum(axis=0) / len(hessians)
        statistics *= _FIXED_POINT_SCALE / inclusion_probabilities[indices]
        candidate_count = min(
            max(len(self._codes) // 3, TUNING.boosting_min_candidates),
            TUNING.boosting_max_candidates,
        )
        random_shape = (1 << TUNING.boosting_depth) - 1, candidate_count, 2
        return TreeInput(
            self._codes,
            self._ordered_counts,
            self._rows[indices],
            statistics.astype(np.int32),
            round(_FIXED_POINT_SCALE * TUNING.boosting_regularisation),
            self._rng.integers(1 << 30, size=random_shape, dtype=np.int32),
        )
