"""The datasets of the one-term benchmarks. BENCH_SEED seeds the random ones."""

import logging
import os
from typing import NamedTuple

import satvs
from satvs.model.dataset import Dataset
from satvs.tables.loading import read_dataset
from satvs.tuning import TUNING
from tests.benchmarks.harness import UCI, time_call
from tests.random_tables import ReferenceCnf, make_random_dataset

SEED = int(os.environ.get("BENCH_SEED", "0"))


class Workload(NamedTuple):
    name: str
    dataset: Dataset
    language: str = "conjunction"

    def make_space(self):
        return satvs.learn(self.dataset, language=self.language)

    def make_reference_cnf(self):
        """Return the reduced CNF that a peer receives. Its construction is not timed."""
        return ReferenceCnf(self.dataset, self.language)

    def time_warm(self, query):
        """Time `query` from the coded dataset to the result, with the kernels compiled."""
        with TUNING.override(jit_threshold_seconds=0):
            query(self.make_space())
            return time_call(lambda: query(self.make_space()))


def load_workload(table, positive, language="conjunction"):
    logging.getLogger("satvs").setLevel(logging.ERROR)
    # The peers' reference clauses are for nominal attributes.
    options = {"positive": positive, "nominal": ["legs"] * (table == "zoo")}
    dataset = read_dataset(UCI / f"{table}.csv", options)
    return Workload(f"{table} {positive}" + ", sets" * (language == "sets"), dataset, language)


def generate_workload(attribute_count, row_count, min_edge_size, max_edge_size, value_count=2):
    """Return a random workload, in the language `sets` if `value_count` > 2."""
    name = f"{attribute_count} attributes, {row_count} rows of {min_edge_size}-{max_edge_size}"
    name += ", sets" * (value_count > 2)
    dataset = make_random_dataset(
        SEED, attribute_count, row_count, min_edge_size, max_edge_size, value_count
    )
    return Workload(name, dataset, "sets" if value_count > 2 else "conjunction")


def count_members(batches):
    return sum(map(len, batches))
