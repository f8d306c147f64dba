"""The fewest rules against MinDS, whole process against whole process.

MinDS's terms may negate values, so satvs runs with `--language sets`. satvs also proves the fewest
tests, which MinDS is not asked for.
"""

import json
import os
import re
import sys
from pathlib import Path

from tests.benchmarks.harness import (
    SATVS,
    UCI,
    make_process_call,
    print_heading,
    print_result,
    time_call,
)

MINDS = Path(sys.executable).with_name("mds.py")
OPTIONS = ("-v", "-a", "2stage", "-B", "-C", "mxsat", "-p", "lbx", "-s", "glucose3")
# If MinDS times out, the ratio is a lower bound.
PEER_TIMEOUT_SECONDS = float(os.environ.get("BENCH_SECONDS", "30"))
CLASSES = (
    ("house-votes-84", "republican"),
    ("car", "unacc"),
    ("kr-vs-kp", "nowin"),
    ("mushroom", "poisonous"),
    ("tic-tac-toe", "positive"),
)


def main():
    if not MINDS.exists():
        print("\nskipped: MinDS is not installed (minds-kit)")
        return
    print_heading("Fewest rules with value sets, against MinDS")
    for table, label in CLASSES:
        path = UCI / f"{table}.csv"
        satvs_seconds, completed_process = time_call(
            make_process_call(
                SATVS, "rules", path, "--positive", label, "--language", "sets", "--json"
            )
        )
        result = json.loads(completed_process.stdout)
        assert result["proved"] and not result["errors"], table
        peer_seconds, completed_process = time_call(
            make_process_call(
                sys.executable, MINDS, *OPTIONS, "-c", label, path, timeout=PEER_TIMEOUT_SECONDS
            )
        )
        note = f"{result['terms']} terms"
        if completed_process is None:
            note += ", MinDS stopped"
        else:
            assert (
                int(re.search(r"cover size: (\d+)", completed_process.stdout)[1]) == result["terms"]
            ), table
        print_result(
            f"{table}, {label}", satvs_seconds, peer_seconds, 5 if peer_seconds > 5 else 1, note
        )
