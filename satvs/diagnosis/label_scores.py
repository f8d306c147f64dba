"""A score for each label from models that did not see it, and the suspects that follow."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from satvs import limits
from satvs.bitset import BoolArray, FloatArray, IndexArray
from satvs.diagnosis.boosting import ClassMatrix, CrossValidatedEnsemble
from satvs.diagnosis.calibration import NoiseModel, fit_noise_model
from satvs.messages import log_work
from satvs.model.dataset import CodeArray, Dataset
from satvs.tuning import TUNING


@dataclass(frozen=True, eq=False)
class LabelScores:
    """The arrays have one element per row of a dataset."""

    scores: FloatArray
    """The estimated probability that the row's label is wrong."""
    order: IndexArray
    """The row indices, most doubtful first."""
    proposed_codes: CodeArray
    """The predicted class; the row's own if the models agree with its label."""
    is_suspect: BoolArray
    is_informative: bool
    """Whether the models predict the labels significantly better than the class frequencies do."""


def iter_label_scores(dataset: Dataset) -> Iterator[LabelScores]:
    """Yield the best scores so far after each doubling of the ensemble, until it stops improving.

    If `dataset` has a positive class, a label counts as wrong only across that class's boundary.
    """
    row_count = len(dataset)
    if not len(dataset.schema) or np.count_nonzero(np.bincount(dataset.class_codes)) < 2:
        no_rows = np.zeros(row_count, np.bool_)
        yield LabelScores(
            np.zeros(row_count), np.arange(row_count), dataset.class_codes, no_rows, False
        )
        return
    limits.LABEL_SCORES.check(row_count * len(dataset.classes), dataset.source)
    ensemble = CrossValidatedEnsemble(dataset)

    def train_until(round_count: int) -> _Checkpoint:
        logits = ensemble.train_until(round_count)
        return _Checkpoint(logits, fit_noise_model(*_merge_negative_classes(dataset, logits)))

    best = train_until(_select_initial_rounds(row_count))
    initial_loss = best.model.loss
    yield _compute_scores(dataset, best, initial_loss, best.model)
    while ensemble.round_count < TUNING.boosting_max_rounds:
        checkpoint = train_until(min(2 * ensemble.round_count, TUNING.boosting_max_rounds))
        previous_model = best.model
        last_gain = previous_model.loss - checkpoint.model.loss
        best = checkpoint if last_gain > 0 else best
        yield _compute_scores(dataset, best, initial_loss, previous_model)
        if last_gain < max(1, TUNING.boosting_min_improvement * best.model.loss):
            break
    log_work("cross-validated boosting", rounds=ensemble.round_count)


def _select_initial_rounds(row_count: int) -> int:
    """Return the number of trees at which the held-out loss is first measured."""
    if row_count >= 2 * TUNING.boosting_max_training_rows:
        # Regularisation hardly slows down leaves this large, so a simple concept converges early.
        return (TUNING.boosting_min_rounds + 1) // 2
    # Few rounds keep the kernel of a textbook table interpreted.
    return min(TUNING.boosting_min_rounds, max(1, row_count // 4 - 1))


class _Checkpoint(NamedTuple):
    class_logits: ClassMatrix
    model: NoiseModel


def _compute_scores(
    dataset: Dataset, checkpoint: _Checkpoint, initial_loss: float, previous_model: NoiseModel
) -> LabelScores:
    """`previous_model` was the best before the last doubling of the ensemble."""
    class_logits, model = checkpoint
    logits, labels = _merge_negative_classes(dataset, class_logits)
    log_odds = model.compute_log_odds(logits, labels)
    scores, order = np.exp(-np.logaddexp(0, -log_odds)), np.argsort(-log_odds, kind="stable")
    is_misclassified = logits.max(axis=0) > logits[labels, np.arange(len(labels))]
    is_informative = _compute_entropy(labels) - model.loss >= TUNING.min_information_gain
    is_candidate = is_misclassified & (scores >= _select_threshold(scores, model)) & is_informative
    is_suspect = np.empty_like(is_candidate)
    is_suspect[order] = np.logical_and.accumulate(is_candidate[order])
    if (is_misclassified & ~is_suspect).any() and _may_be_noise_free(
        model, previous_model, initial_loss
    ):
        is_suspect[:] = False
    alternative_codes = _propose_classes(dataset, class_logits)
    proposed_codes = np.where(is_misclassified, alternative_codes, dataset.class_codes)
    return LabelScores(scores, order, proposed_codes, is_suspect, is_informative)


def _merge_negative_classes(dataset: Dataset, logits: ClassMatrix) -> tuple[ClassMatrix, CodeArray]:
    """Return the logits and labels of the one-vs-rest task, if `dataset` defines one."""
    if dataset.positive is None:
        return logits, dataset.class_codes
    positive_code = dataset.classes.index(dataset.positive)
    negative_logits = np.logaddexp.reduce(np.delete(logits, positive_code, axis=0), axis=0)
    return np.stack([negative_logits, logits[positive_code]]), dataset.labels.astype(np.uint8)


def _propose_classes(dataset: Dataset, logits: ClassMatrix) -> IndexArray:
    """Return the likeliest class of each row, among the other labels that occur."""
    alternatives = logits.copy()
    alternatives[np.bincount(dataset.class_codes, minlength=len(logits)) == 0] = -np.inf
    alternatives[dataset.class_codes, np.arange(len(dataset))] = -np.inf
    class_codes: IndexArray = alternatives.argmax(axis=0)
    return class_codes


def _compute_entropy(labels: CodeArray) -> float:
    """Return the loss, in nats, of predicting every label from the class frequencies."""
    _, counts = np.unique(labels, return_counts=True)
    return float(-(counts * np.log(counts / len(labels))).sum())


def _select_threshold(scores: FloatArray, model: NoiseModel) -> float:
    """Return the threshold that maximises the expected F1, which is half of that maximum.

    Where the labels are much likelier without noise, as along an oblique boundary, low scores come
    from the prior alone. A suspect's label must then be more likely wrong than right.
    """
    if model.noise_cost > TUNING.max_noise_cost:
        return 0.5
    expected_hits = np.sort(scores)[::-1].cumsum()
    expected_f1 = 2 * expected_hits / (np.arange(1, len(scores) + 1) + expected_hits[-1])
    bounds = TUNING.min_suspect_threshold, TUNING.max_suspect_threshold
    return float(np.clip(expected_f1.max() / 2, *bounds))


def _may_be_noise_free(model: NoiseModel, previous_model: NoiseModel, initial_loss: float) -> bool:
    """Return whether an intricate concept explains the errors as well as label noise does.

    More trees keep reducing the held-out loss of such a concept, unlike that of overlapping
    classes. The exceptions that are not learned yet look like wrong labels, so the evidence for
    noise must be stable, or exceed what further trees could still gain.
    """
    remaining_gain = 2 * (previous_model.loss - model.loss)
    evidence_change = abs(model.noise_evidence - previous_model.noise_evidence)
    return (
        model.loss - remaining_gain < TUNING.noise_free_loss_ratio * initial_loss
        and model.noise_evidence - min(remaining_gain, evidence_change) < TUNING.min_noise_evidence
    )
