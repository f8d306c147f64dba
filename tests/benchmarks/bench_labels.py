"""The ranking of `diagnose` against cleanlab, on public tables with flipped labels.

`python -m tests.benchmarks.bench_labels --help` shows how to run a subset. The defaults in
`satvs.tuning` were chosen on seed 0, so it is not among the default seeds.
"""

import argparse
import logging
import time
import warnings
import zlib
from itertools import product

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from threadpoolctl import threadpool_limits

from satvs.api.options import load_dataset
from satvs.diagnosis.ranking import rank_labels
from satvs.diagnosis.run import DEFAULT_LIMIT
from satvs.tuning import TUNING
from tests.benchmarks.harness import UCI, print_target

RULE_GOVERNED_TABLES = ("car", "kr-vs-kp", "mushroom", "nursery")
RATES = (0.01, 0.05, 0.1)
SEEDS = (1, 2, 3)


def list_tables():
    """Return the path of each table by name, smallest first."""
    paths = [UCI / f"{name}.csv" for name in RULE_GOVERNED_TABLES]
    paths += UCI.with_name("mixed").glob("*.csv")
    return {path.stem: path for path in sorted(paths, key=lambda path: path.stat().st_size)}


def flip_labels(path, rate, seed):
    """Return the table with `rate` of its labels changed to another class, and those rows."""
    frame = pd.read_csv(path, na_values=["?", "", " "], keep_default_na=False)
    rng = np.random.default_rng([seed, round(1000 * rate), zlib.crc32(path.stem.encode())])
    classes, codes = np.unique(frame.iloc[:, -1].astype(str), return_inverse=True)
    rows = rng.choice(len(frame), round(rate * len(frame)), replace=False)
    codes[rows] = (codes[rows] + rng.integers(1, len(classes), len(rows))) % len(classes)
    frame[frame.columns[-1]] = classes[codes]
    return frame, rows


def run_satvs(frame):
    """Return the CPU seconds, the flagged rows, and all rows in order of doubt."""
    dataset = load_dataset(frame, {})
    start = time.process_time()
    scores = rank_labels(dataset, DEFAULT_LIMIT).scores
    return time.process_time() - start, np.flatnonzero(scores.is_suspect), scores.order


def run_cleanlab(frame):
    """Return the same as `run_satvs`."""
    features = frame.iloc[:, :-1].dropna(axis=1, how="all")
    text_columns = features.select_dtypes(exclude="number").columns
    features = features.astype(dict.fromkeys(text_columns, "category"))
    _, labels = np.unique(frame.iloc[:, -1], return_inverse=True)
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        probabilities = cross_val_predict(
            HistGradientBoostingClassifier(random_state=0),
            features,
            labels,
            cv=StratifiedKFold(5, shuffle=True, random_state=0),
            method="predict_proba",
        )
        is_flagged = find_label_issues(labels, probabilities, n_jobs=1)
    order = np.argsort(get_label_quality_scores(labels, probabilities), kind="stable")
    return time.process_time() - start, np.flatnonzero(is_flagged), order


def evaluate_run(run, flipped_rows):
    """Return the F1, the precision of the first k rows for k flipped ones, and the log time."""
    seconds, flagged_rows, order = run
    f1 = 2 * np.isin(flagged_rows, flipped_rows).sum() / (len(flagged_rows) + len(flipped_rows))
    return f1, np.isin(order[: len(flipped_rows)], flipped_rows).mean(), np.log(seconds)


def print_row(name, results):
    """`results` has the shape (satvs and cleanlab, measures of `evaluate_run`)."""
    f1, precision, log_seconds = results.T
    cells = "".join(f"{value:10.3f}" for value in (*f1, *precision, *np.exp(log_seconds)))
    print(f"  {name:14}{cells}", flush=True)


def compare_with_cleanlab(names, seeds):
    print(
        f"\n{'Flipped labels':16}{'F1':>10}{'cleanlab':>10}{'first k':>10}{'cleanlab':>10}", end=""
    )
    print(f"{'seconds':>10}{'cleanlab':>10}")
    paths, results = list_tables(), {}
    run_satvs(flip_labels(paths["car"], RATES[0], 0)[0])  # Load the kernel.
    for name in names:
        tables = (flip_labels(paths[name], rate, seed) for rate, seed in product(RATES, seeds))
        runs = [
            [evaluate_run(run(frame), flipped_rows) for run in (run_satvs, run_cleanlab)]
            for frame, flipped_rows in tables
        ]
        results[name] = np.mean(runs, axis=0)
        print_row(name, results[name])
    means = np.mean(list(results.values()), axis=0)
    print_row("mean", means)
    f1_gain, precision_gain, log_time_ratio = means[0] - means[1]
    worst_gain = min(result[0, 0] - result[1, 0] for result in results.values())
    print_target(f"mean F1 {f1_gain:+.3f}", f1_gain >= 0.07)
    print_target(f"F1 of the worst table {worst_gain:+.3f}", worst_gain >= -0.05)
    if rule_f1 := [results[name][:, 0] for name in RULE_GOVERNED_TABLES if name in results]:
        shortfall, peer_shortfall = 1 - np.mean(rule_f1, axis=0)
        text = f"rule-governed shortfall {shortfall:.3f} to {peer_shortfall:.3f}"
        print_target(text, 2 * shortfall <= peer_shortfall)
    print_target(f"first k {precision_gain:+.3f}", precision_gain >= 0)
    print_target(f"time ratio {np.exp(log_time_ratio):.2f}", np.exp(log_time_ratio) <= 0.5)


def measure_scaling():
    """Time the ranking of 20 float columns, whose label follows two of them but for 2%."""
    durations = []
    for row_count in (10_000, 100_000):
        rng = np.random.default_rng(1)
        frame = pd.DataFrame(rng.random((row_count, 20)).round(6)).add_prefix("x")
        labels = ((frame.x0 < 0.6) & (frame.x1 > 0.4)) ^ (rng.random(row_count) < 0.02)
        durations.append(run_satvs(frame.assign(label=labels))[0])
    text = "10,000 rows {:.2f} s, 100,000 rows {:.2f} s".format(*durations)
    print_target(text, durations[1] <= 12 * durations[0])


def main(names=None, seeds=SEEDS):
    logging.getLogger("satvs").setLevel(logging.ERROR)
    with threadpool_limits(1), TUNING.override(jit_threshold_seconds=0):
        compare_with_cleanlab(names or list_tables(), seeds)
        measure_scaling()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TABLE")
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    main(**vars(parser.parse_args()))
