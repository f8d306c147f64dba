import logging
import sys
import tempfile
import traceback
from pathlib import Path

from tests.tester import run_case


def run_fuzz_cases(first_seed, case_count):
    logging.disable(logging.WARNING)
    failure_count = 0
    with tempfile.TemporaryDirectory() as output_directory:
        for seed in range(first_seed, first_seed + case_count):
            try:
                run_case(seed, Path(output_directory))
            except Exception:
                failure_count += 1
                print(f"seed {seed}:\n{traceback.format_exc()}", flush=True)
    print(f"{case_count - failure_count} passed, {failure_count} failed")
    return bool(failure_count)


if __name__ == "__main__":
    sys.exit(run_fuzz_cases(*map(int, sys.argv[1:])))
