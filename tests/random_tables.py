"""Random tables for tests and benchmarks, and a reference reduction to CNF."""

import numpy as np

from satvs.model.attributes import Nominal
from satvs.model.dataset import make_dataset
from satvs.model.schema import Schema


def make_single_positive_dataset(negatives, values=2):
    """Return a dataset of one all-zero positive row and the coded rows `negatives`."""
    row_count, attribute_count = negatives.shape
    schema = Schema(
        tuple(Nominal(f"x{n}", tuple("abcdefgh"[:values])) for n in range(attribute_count))
    )
    return make_dataset(
        schema, np.vstack([np.zeros(attribute_count, int), negatives]), [1] + [0] * row_count
    )


def load_hypergraph_dataset(path):
    """Load a file with one edge per line as a dataset whose G is its minimal hitting sets."""
    edges = [list(map(int, line.split())) for line in path.read_text().splitlines() if line.strip()]
    min_vertex = min(map(min, edges))
    negatives = np.zeros((len(edges), max(map(max, edges)) + 1 - min_vertex), int)
    for row, edge in zip(negatives, edges, strict=True):
        row[np.array(edge) - min_vertex] = 1
    return make_single_positive_dataset(negatives)


def make_random_dataset(seed, attributes, rows, low, high, values=2):
    """Return `rows` negative rows that differ from the positive in `low` to `high` attributes."""
    rng = np.random.default_rng([seed, attributes, rows])
    negatives = np.zeros((rows, attributes), int)
    for row in negatives:
        differing = rng.choice(attributes, rng.integers(low, high + 1), replace=False)
        row[differing] = rng.integers(1, values, len(differing))
    return make_single_positive_dataset(negatives, values)


class ReferenceCnf:
    """A CNF with one variable per condition of S and one clause per non-subsumed negative row.

    The models are the members. Attributes must be nominal.
    """

    def __init__(self, dataset, language="conjunction"):
        self.condition_variables = {}
        variable_count = 0
        for attribute_index, attribute in enumerate(dataset.schema):
            positive_codes = set(dataset.codes[dataset.labels, attribute_index].tolist())
            excluded_codes = [
                value_code
                for value_code in range(attribute.size)
                if value_code not in positive_codes
            ]
            if language == "sets":
                self.condition_variables |= {
                    (attribute_index, value_code): variable_count + n
                    for n, value_code in enumerate(excluded_codes, 1)
                }
                variable_count += len(excluded_codes)
            elif len(positive_codes) == 1 and excluded_codes:
                variable_count += 1
                self.condition_variables |= {
                    (attribute_index, value_code): variable_count for value_code in excluded_codes
                }
        self.variable_count = variable_count
        minimal = []
        for edge in sorted(
            set(map(self.find_violated_variables, dataset.codes[~dataset.labels])), key=len
        ):
            if not any(other <= edge for other in minimal):
                minimal.append(edge)
        self.clauses = sorted(map(sorted, minimal))

    def find_violated_variables(self, row):
        """Return the variables of the conditions that the coded `row` violates."""
        return frozenset(
            self.condition_variables[key]
            for key in enumerate(row.tolist())
            if key in self.condition_variables
        )


def make_noisy_table(row_count, column_count, seed=0):
    """Return rows of three-valued columns, labelled by three terms; 5% of labels are flipped."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(3, size=(row_count, column_count))
    labels = (codes[:, 0] == 0) & (codes[:, 1] == 1) | (codes[:, 2] == 2) & (codes[:, 3] == 0)
    labels |= (codes[:, 1] == 2) & (codes[:, 2] == 0)
    labels ^= rng.random(row_count) < 0.05
    return [
        {f"x{index}": "abc"[code] for index, code in enumerate(row)} | {"y": bool(label)}
        for row, label in zip(codes, labels, strict=True)
    ]
