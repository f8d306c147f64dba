"""The peers of `bench_fit`. Each fits on `train` and predicts `test`; the label column is last."""

import re
import resource
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

WEKA_JAR = Path("/usr/share/java/weka.jar")


class Measurement(NamedTuple):
    accuracy: float
    test_count: float
    cpu_seconds: float


def encode_one_hot(train, test):
    features = pd.get_dummies(pd.concat([train, test]).iloc[:, :-1]).to_numpy(float)
    return features[: len(train)], features[len(train) :]


def measure_estimator(estimator, train, test, count_tests):
    train_features, test_features = encode_one_hot(train, test)
    start = time.process_time()
    estimator.fit(train_features, train.iloc[:, -1].to_numpy(str))
    seconds = time.process_time() - start
    accuracy = estimator.score(test_features, test.iloc[:, -1].to_numpy(str))
    return Measurement(accuracy, count_tests(estimator), seconds)


def measure_cart(train, test):
    """Select the number of leaves by inner cross-validation. Each inner node is one test."""
    search = GridSearchCV(
        DecisionTreeClassifier(random_state=0),
        {"max_leaf_nodes": [2, 4, 8, 16, 32, 64, 128]},
        cv=StratifiedKFold(3, shuffle=True, random_state=0),
    )
    return measure_estimator(search, train, test, lambda s: s.best_estimator_.get_n_leaves() - 1)


def measure_boosting(train, test):
    estimator = HistGradientBoostingClassifier(random_state=0)
    return measure_estimator(estimator, train, test, lambda _: np.nan)


def measure_jrip(train, test):
    """The time is the lesser of Weka's own figure for training and the JVM's CPU time."""
    with TemporaryDirectory() as directory:
        paths = [Path(directory, name) for name in ("train.arff", "test.arff")]
        for path, text in zip(paths, format_arff_files(train, test), strict=True):
            path.write_text(text)
        command = ["java", "-XX:+UseSerialGC", "-cp", WEKA_JAR, "weka.classifiers.rules.JRip"]
        start = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        output = subprocess.check_output([*command, "-t", paths[0], "-T", paths[1]], text=True)
        cpu_seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - start
    correct_count = int(re.findall(r"Correctly Classified Instances\s+(\d+)", output)[-1])
    training_seconds = float(re.search(r"build model: ([\d.]+)", output)[1])
    # As in satvs, two bounds on one attribute in one rule are one test.
    rules = [line for line in output.splitlines() if "=>" in line]
    test_count = sum(len(set(re.findall(r"\((a\d+) ", rule))) for rule in rules)
    return Measurement(correct_count / len(test), test_count, min(training_seconds, cpu_seconds))


def format_arff_files(train, test):
    """Return both frames as ARFF, with generated names for the columns and nominal values."""
    frame, header = pd.concat([train, test], ignore_index=True), "@relation table\n"
    for index, (name, column) in enumerate(list(frame.items())):
        declaration = "numeric"
        if not pd.api.types.is_numeric_dtype(column):
            names = {value: f"v{code}" for code, value in enumerate(column.dropna().unique())}
            frame[name], declaration = column.map(names), "{" + ",".join(names.values()) + "}"
        header += f"@attribute a{index} {declaration}\n"
    parts = frame[: len(train)], frame[len(train) :]
    return [f"{header}@data\n{p.to_csv(header=False, index=False, na_rep='?')}" for p in parts]
