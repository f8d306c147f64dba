"""Datasets that follow a known concept, with known rows mislabelled."""

from dataclasses import replace

import numpy as np

from satvs.model.attributes import Nominal
from satvs.model.dataset import make_dataset
from satvs.model.schema import Schema


def make_concept_dataset(row_count, attribute_count, concept):
    """`concept` maps the matrix of the conditions `attribute = a` to the Boolean labels."""
    codes = np.random.default_rng(0).integers(0, 3, (row_count, attribute_count))
    schema = Schema(tuple(Nominal(f"a{index}", tuple("abc")) for index in range(attribute_count)))
    return make_dataset(schema, codes, concept(codes.T == 0))


def evaluate_one_term(x):
    return x[0] & x[1]


def evaluate_three_terms(x):
    return (x[0] & x[1]) | (x[2] & x[3]) | (x[4] & x[5] & x[6])


def flip_labels(dataset, flip_count, seed):
    """Return `dataset` with `flip_count` labels changed to another class, and their row numbers."""
    rng, class_count = np.random.default_rng(seed), len(dataset.classes)
    rows = np.sort(rng.choice(len(dataset), flip_count, replace=False))
    class_codes = dataset.class_codes.copy()
    class_codes[rows] = (class_codes[rows] + rng.integers(1, class_count, flip_count)) % class_count
    return replace(dataset, class_codes=class_codes), (rows + 1).tolist()
