"""The driver of the parsers' fuzz tests. `SATVS_FUZZ_CASES` sets the number of cases."""

import os
import random
from collections import Counter

from satvs.errors import InputError

CASE_COUNT = int(os.environ.get("SATVS_FUZZ_CASES", 600))


def run_fuzz_cases(run_case):
    outcomes = Counter()
    for seed in range(CASE_COUNT):
        try:
            run_case(random.Random(seed))
            outcomes["read"] += 1
        except InputError:
            outcomes["rejected"] += 1
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert outcomes["read"]
    return outcomes
