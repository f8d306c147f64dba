import math
from dataclasses import replace

import numpy as np
import pytest

from satvs.diagnosis.boosting import CrossValidatedEnsemble
from satvs.diagnosis.calibration import fit_noise_model
from satvs.model.attributes import Nominal, Numeric
from satvs.model.dataset import make_dataset
from satvs.model.schema import Schema
from tests.diagnosis.planted import evaluate_one_term, make_concept_dataset


def test_logits_of_a_row_do_not_depend_on_its_label():
    dataset = make_concept_dataset(120, 5, evaluate_one_term)
    expected = CrossValidatedEnsemble(dataset).train_until(10)
    for row in (0, 57, 119):
        class_codes = dataset.class_codes.copy()
        class_codes[row] ^= 1
        actual = CrossValidatedEnsemble(replace(dataset, class_codes=class_codes)).train_until(10)
        assert actual[:, row].tolist() == expected[:, row].tolist()
        assert not np.array_equal(actual, expected)


def make_mixed_dataset(row_count):
    """Return three classes: a missing number, a number in an interval with one name, the rest."""
    codes = np.random.default_rng(1).integers(0, [11, 3], (row_count, 2))
    number = Numeric("number", tuple(map(str, range(10))), has_missing=True)
    schema = Schema((number, Nominal("name", tuple("abc"))))
    in_cube = (codes[:, 0] >= 3) & (codes[:, 0] <= 6) & (codes[:, 1] == 1)
    class_codes = np.where(codes[:, 0] == 10, 2, in_cube)
    dataset = make_dataset(schema, codes, in_cube)
    return replace(dataset, classes=tuple("xyz"), class_codes=class_codes, positive=None)


def test_intervals_names_and_missing_values_are_learned():
    dataset = make_mixed_dataset(500)
    logits = CrossValidatedEnsemble(dataset).train_until(25)
    assert logits.argmax(axis=0).tolist() == dataset.class_codes.tolist()


def test_threshold_lies_in_the_gap_between_values():
    values = [*range(-1000, -980), -900, 900, *range(980, 1000)]
    schema = Schema((Numeric("x", tuple(map(str, values))),))
    dataset = make_dataset(schema, np.arange(len(values))[:, None], np.array(values) > 0)
    logits = CrossValidatedEnsemble(dataset).train_until(25)
    margins = (logits[1] - logits[0]) * np.sign(values)
    assert margins.min() > 0.7 * np.median(margins) > 0


def test_interpreted_and_compiled_kernels_agree(set_tuning):
    results = []
    for threshold in (math.inf, 0):
        set_tuning(jit_threshold_seconds=threshold)
        results.append(CrossValidatedEnsemble(make_mixed_dataset(24)).train_until(3).tolist())
    assert results[0] == results[1]


@pytest.mark.parametrize("noise_rate", [0, 0.02, 0.1])
def test_calibration_recovers_the_generating_parameters(noise_rate):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3, (3, 20_000)).astype(np.float32)
    # The Gumbel-max trick samples from softmax(2 * logits).
    true_codes = (2 * logits + rng.gumbel(size=logits.shape)).argmax(axis=0)
    is_flipped = rng.random(len(true_codes)) < noise_rate
    labels = (true_codes + is_flipped * rng.integers(1, 3, len(true_codes))) % 3
    model = fit_noise_model(logits, labels)
    assert model.scales[~np.eye(3, dtype=bool)] == pytest.approx([2] * 6, rel=0.15)
    assert model.noise_rate == pytest.approx(noise_rate, rel=0.2, abs=0.002)
    assert (model.noise_evidence > 3) == (noise_rate > 0)
    scores = 1 / (1 + np.exp(-model.compute_log_odds(logits, labels)))
    assert scores.mean() == pytest.approx(is_flipped.mean(), abs=0.005)


def test_error_between_separated_classes_outranks_a_larger_one_between_overlapping_classes():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], 100)
    # Margins of mean 4 and variance 8 are calibrated log-odds. Class 0 has almost no variance.
    margins = np.where(labels == 0, rng.normal(4, 0.2, 300), rng.normal(4, math.sqrt(8), 300))
    margins[0], margins[100] = 4, -5
    logits = np.zeros((3, 300), np.float32)
    logits[0, labels > 0] = -4
    logits[labels, np.arange(300)] = margins
    labels[0] = 1
    log_odds = fit_noise_model(logits, labels).compute_log_odds(logits, labels)
    assert log_odds[0] > log_odds[1:].max() + 3
