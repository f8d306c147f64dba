"""`fit`: a short rule list that predicts, with its held-out accuracy."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from satvs import limits
from satvs.api.options import (
    Options,
    get_job_count,
    get_timeout,
    load_dataset,
    reject_options,
    select_read_options,
)
from satvs.bitset import FloatArray
from satvs.deadline import limit_time, run_with_timeout
from satvs.errors import InputError
from satvs.messages import Option
from satvs.model.dataset import Dataset
from satvs.model.problem import validate_count
from satvs.rule_learning.fitting.learner import FitSettings
from satvs.rule_learning.fitting.result import FittedModel, fit_model
from satvs.rule_learning.fitting.weighting import ClassWeight, Weighting, resolve_class_weights
from satvs.tables.labels import get_negative_label
from satvs.tables.options import TableSource
lazy from satvs.tables.row_weights import read_weighted_dataset

DEFAULT_FOLDS = 5


def fit(
    data: TableSource = None,
    *,
    class_weight: ClassWeight = None,
    weight: str | None = None,
    folds: int = DEFAULT_FOLDS,
    seed: int = 0,
    **options: Unpack[Options],
) -> FittedModel:
    """Return a short ordered rule list with a default class, for any number of classes.

    `terms` caps the rules and `max_attributes` the tests in a rule; `language` defaults to "sets".
    `class_weight` is "balanced" or maps labels to the cost of misclassifying their rows, and
    `weight` names a column of such costs. `folds` is the number of cross-validation folds, or 0.
    With `positive`, all other labels are one class.
    At the timeout, the result is the best one found and is not `finished`.

    >>> model = fit(example="playtennis", folds=0)
    >>> model.terms, model.default_class, model.errors
    (2, 'Yes', 0)
    """
    reject_options(options, "fit", noise=None, tolerance=None, given=None)
    if (fold_count := validate_count("folds", folds)) == 1:
        raise InputError(t"{Option('folds')} must be 0 or an integer >= 2, got 1")
    settings = make_settings(options.get("terms"), options.get("max_attributes"), seed)
    job_count = get_job_count(options)
    with limit_time(get_timeout(options)):
        dataset, row_weights = _load_weighted_dataset(data, weight, options)
        if options.get("positive") is not None:
            if len(dataset.classes) > 2:
                dataset = _merge_negative_classes(dataset)
            settings = replace(settings, rule_label=dataset.positive)
        weighting = Weighting(resolve_class_weights(class_weight, dataset), row_weights)
        validate_training_data(dataset, weighting)
        return fit_model(dataset, weighting, settings, fold_count, job_count)


def make_settings(terms: int | None, max_attributes: int | None, seed: int) -> FitSettings:
    """Validate the options that `fit` shares with `RuleSetClassifier`."""
    return FitSettings(
        None if terms is None else validate_count("terms", terms, minimum=1),
        None if max_attributes is None else validate_count("max_attributes", max_attributes),
        seed=validate_count("seed", seed),
    )


def validate_training_data(dataset: Dataset, weighting: Weighting) -> None:
    """Raise `InputError` if `dataset` has too many classes, or no row that has a cost."""
    limits.FIT_CLASSES.check(len(dataset.classes), f"{dataset.source}: {dataset.target!r}")
    if not len(dataset):
        raise InputError(f"{dataset.source} has no rows to fit")
    if not weighting.compute_costs(dataset).any():
        raise InputError("the weights of all rows are zero")


def _merge_negative_classes(dataset: Dataset) -> Dataset:
    """Return `dataset` with two classes: the positive one, and one for all other labels."""
    classes = dataset.get_positive_label(), get_negative_label(dataset)
    return replace(dataset, classes=classes, class_codes=(~dataset.labels).astype(np.uint8))


def _load_weighted_dataset(
    data: TableSource, weight: str | None, options: Options
) -> tuple[Dataset, FloatArray | None]:
    row_weights = None
    if weight is not None:
        read_options = select_read_options(options)
        data, row_weights = run_with_timeout(
            lambda: read_weighted_dataset(data, read_options, weight)
        )
    return load_dataset(data, {"language": "sets", **options}), row_weights
