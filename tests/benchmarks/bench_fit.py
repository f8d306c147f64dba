"""`fit` against JRip, tuned CART and gradient boosting, on the same folds of the mixed tables.

`BENCH_TABLES=bank,telco` selects tables, and skips the other parts. `BENCH_SEED` and the next two
seeds draw three folds each, and the figures are the means of the nine.
"""

import logging
import os
import time

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import satvs
from satvs.api.options import load_dataset
from tests.benchmarks import rule_list_peers as peers
from tests.benchmarks.harness import UCI, print_target
from tests.conftest import SHARED_DATA_DIRECTORY

MIXED = SHARED_DATA_DIRECTORY / "mixed"
TUNING_TABLES = [
    "bank",
    "banknote",
    "breast-w",
    "credit-g",
    "glass",
    "heart-c",
    "magic",
    "sonar",
    "telco",
    "titanic",
    "vehicle",
]
"""The tables on which the defaults were chosen."""
SEEDS = [int(os.environ.get("BENCH_SEED", "201")) + offset for offset in range(3)]


def read_frame(path):
    frame = pd.read_csv(path, na_values=["?", " ", ""], keep_default_na=False)
    return frame.astype({frame.columns[-1]: str})


def iter_splits(frame):
    for seed in SEEDS:
        splitter = StratifiedKFold(3, shuffle=True, random_state=seed)
        for train_rows, test_rows in splitter.split(frame, frame.iloc[:, -1]):
            yield frame.iloc[train_rows], frame.iloc[test_rows]


def measure_satvs(train, test):
    """The time includes reading the frame."""
    start = time.process_time()
    model = satvs.fit(train, folds=0)
    seconds = time.process_time() - start
    return peers.Measurement(model.apply(test).accuracy, model.tests, seconds)


def compare_learners(names):
    learners = [measure_satvs, peers.measure_jrip, peers.measure_cart, peers.measure_boosting]
    titles = "".join(f"{name:>22}" for name in ("satvs", "JRip", "CART", "boosting"))
    print(f"\n{'Accuracy, tests, CPU':22}{titles}")
    results, speedups = [], {}
    for name in names:
        frame = read_frame(MIXED / f"{name}.csv")
        means = [np.mean([f(*split) for split in iter_splits(frame)], axis=0) for f in learners]
        cells = "".join(f"{100 * a:9.1f}{tests:6.1f}{seconds:6.2f}s" for a, tests, seconds in means)
        print(f"  {name + '*' * (name in TUNING_TABLES):20}{cells}", flush=True)
        results.append(means)
        if len(frame) >= 4000:
            speedups[name] = means[1][2] / means[0][2]
    accuracies, test_counts, _ = np.transpose(results, (2, 0, 1))
    is_tuned = np.isin(names, TUNING_TABLES)
    for title, rows in (("tuning (*)", is_tuned), ("other", ~is_tuned), ("all", slice(None))):
        if len(accuracies[rows]):
            pairs = zip(accuracies[rows].mean(0), np.median(test_counts[rows], 0), strict=True)
            cells = "".join(f"{100 * mean:9.1f}{median:6.1f}{'':7}" for mean, median in pairs)
            print(f"  {title:20}{cells}")
    means, medians = 100 * accuracies.mean(axis=0), np.median(test_counts, axis=0)
    lead, worst = means[0] - max(means[1:3]), 100 * min(accuracies[:, 0] - accuracies[:, 1])
    print_target(f"{lead:+.2f} points on the best readable peer", lead >= 1.5)
    print_target(f"{worst:+.1f} points on JRip at worst", worst >= -2)
    print_target(f"median tests {medians[0]:.1f} to {medians[1]:.1f}", medians[0] <= medians[1])
    for name, speedup in speedups.items():
        print_target(f"{name}: {speedup:.1f} times as fast as JRip", speedup >= 2)


def compare_costs():
    """Compare the held-out cost per row on telco, where a false negative costs 5."""
    weights, costs = {"Yes": 5, "No": 1}, []
    for train, test in iter_splits(read_frame(MIXED / "telco.csv")):
        model = satvs.fit(train, class_weight=weights, folds=0)
        train_features, test_features = peers.encode_one_hot(train, test)
        tree = DecisionTreeClassifier(max_leaf_nodes=8, class_weight=weights, random_state=0)
        tree.fit(train_features, train["Churn"].to_numpy(str))
        predictions = [[row.prediction for row in model.apply(test)], tree.predict(test_features)]
        row_costs = test["Churn"].map(weights).to_numpy(float)
        costs.append(np.mean(row_costs * (predictions != test["Churn"].to_numpy(str)), axis=1))
    cost, tree_cost = np.mean(costs, axis=0)
    print_target(f"telco: cost {cost:.4f}, and an 8-leaf tree's {tree_cost:.4f}", cost <= tree_cost)


def check_exact_concepts():
    for name in ("mushroom", "tic-tac-toe", "monks-1"):
        models = [satvs.fit(UCI / f"{name}.csv", seed=seed) for seed in SEEDS]
        accuracy = np.mean([model.cross_validation.accuracy for model in models])
        print_target(f"{name}: held-out accuracy {accuracy:.2%}", accuracy == 1)


def measure_scaling():
    """Fit three planted rules with 10% flipped labels, on 20 numeric and 20 nominal columns."""
    generator, durations = np.random.default_rng(SEEDS), []
    for row_count in (100_000, 1_000_000):
        x = {f"x{i}": generator.integers(10_000, size=row_count) / 100 for i in range(20)}
        c = {f"c{i}": generator.integers(4, size=row_count) for i in range(20)}
        concept = (x["x0"] > 70) & (c["c0"] == 1) | (x["x1"] < 20) & (x["x2"] > 50)
        concept |= (c["c1"] == 0) & (c["c2"] < 2)
        frame = pd.DataFrame(x | c | {"label": concept ^ (generator.random(row_count) < 0.1)})
        start = time.process_time()
        dataset = load_dataset(frame, {})
        model = satvs.fit(dataset, folds=0)
        durations.append(time.process_time() - start)
        text = f"{row_count:,} rows: {model.tests} tests (6 planted) in {durations[-1]:.1f}s"
        print_target(text, model.finished)
    ratio = durations[1] / durations[0]
    print_target(f"ten times the rows take {ratio:.1f} times as long", ratio <= 12)


def main():
    logging.getLogger("satvs").setLevel(logging.ERROR)
    satvs.fit(MIXED / "credit-g.csv", folds=0)  # Loads the kernel.
    selection = os.environ.get("BENCH_TABLES")
    names = selection.split(",") if selection else sorted(p.stem for p in MIXED.glob("*.csv"))
    if peers.WEKA_JAR.exists():
        compare_learners(names)
    else:
        print(f"skipped: the comparison needs {peers.WEKA_JAR}, from Debian's package weka")
    if not selection:
        compare_costs()
        check_exact_concepts()
        measure_scaling()
