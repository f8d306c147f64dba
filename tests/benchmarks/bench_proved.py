"""The number of classes of the nominal public tables whose rule set is proved minimum.

BENCH_SECONDS is the timeout per class (60), BENCH_LANGUAGE the language (conjunction), and
BENCH_SKIP lists tables to skip: every class of connect-4 and splice reaches the timeout.
"""

import logging
import os
import time

import satvs
from satvs.api.options import load_dataset
from tests.benchmarks.harness import UCI

TIMEOUT_SECONDS = float(os.environ.get("BENCH_SECONDS", "60"))
LANGUAGE = os.environ.get("BENCH_LANGUAGE", "conjunction")
SKIPPED_TABLES = os.environ.get("BENCH_SKIP", "").split(",")


def main():
    logging.getLogger("satvs").setLevel(logging.ERROR)
    print(f"\nRules proved smallest in {TIMEOUT_SECONDS:g} s a class, with --language {LANGUAGE}")
    all_rule_sets = []
    for path in sorted(UCI.glob("*.csv")):
        if path.stem in SKIPPED_TABLES:
            continue
        dataset = load_dataset(path, {})
        if any(attribute.is_continuous for attribute in dataset.schema):
            continue
        rule_sets, max_seconds = [], 0.0
        for label in dataset.classes:
            start = time.perf_counter()
            rule_sets.append(
                satvs.rules(
                    dataset.with_positive_class(label), language=LANGUAGE, timeout=TIMEOUT_SECONDS
                )
            )
            max_seconds = max(max_seconds, time.perf_counter() - start)
        proved_count = sum(rule_set.proved for rule_set in rule_sets)
        print(
            f"  {path.stem:18}{proved_count:3} of {len(rule_sets):<3} slowest {max_seconds:6.2f}s",
            flush=True,
        )
        for rule_set in rule_sets:
            if not rule_set.proved:
                size = f"{rule_set.lower_bound} to {rule_set.terms} terms, {rule_set.tests} tests"
                print(f"      {rule_set.label}: {size}, {rule_set.errors} errors", flush=True)
        all_rule_sets += rule_sets
    proved_count = sum(rule_set.proved for rule_set in all_rule_sets)
    terms_proved_count = sum(rule_set.terms_proved for rule_set in all_rule_sets)
    print(
        f"  proved: {proved_count} of {len(all_rule_sets)}; term count only: {terms_proved_count}"
    )
