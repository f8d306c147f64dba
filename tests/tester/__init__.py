"""A seeded model-based fuzzer of the public API.

Each seed makes a schema, a table, options and a sequence of calls (`spaces`). Some seeds also run
one of the slower scenarios.

    python -m tests.tester FIRST_SEED CASES
"""

import random

from tests.tester.causes import check_causes
from tests.tester.dates import check_dates
from tests.tester.predictions import check_fitted_model, check_label_ranking
from tests.tester.spaces import FuzzRun

SCENARIO_PROBABILITIES = {
    check_dates: 0.05,
    check_causes: 0.02,
    check_fitted_model: 0.02,
    check_label_ranking: 0.01,
}


def run_case(seed, output_directory):
    FuzzRun(seed, output_directory).run_checks()
    for scenario, probability in SCENARIO_PROBABILITIES.items():
        rng = random.Random(f"{scenario.__name__} {seed}")
        if rng.random() < probability:
            scenario(rng, output_directory)
