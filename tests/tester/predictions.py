"""Invariants of `fit` and of the ranking of `diagnose`, on noisy tables of every column type."""

import csv
from collections import Counter
from contextlib import closing

import joblib

import satvs
from tests.databases import connect_database
from tests.untidy_tables import KIND_NAMES, check_sql, make_untidy_table, spell_word


def write_noisy_table(rng, path):
    """Write a table of two or three classes with some wrong labels, and return it."""
    table = make_untidy_table(rng, rng.choice(KIND_NAMES), training_count=rng.choice([36, 80]))
    classes = ["yes", "no", "it's both"][: rng.randint(2, 3)]
    table.labels = [rng.choice(classes) if rng.random() < 0.08 else old for old in table.labels]
    table.labels[:2] = classes[:2]
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, [*table.kinds, "hit"])
        writer.writeheader()
        writer.writerows(table.training_rows)
    return table


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.reader(stream))


def check_fitted_model(rng, output_directory):
    """The counts, the saved file, the Python source and the SQL all follow the printed rules."""
    table = write_noisy_table(rng, path := output_directory / "noisy.csv")
    options = {
        "terms": rng.choice([None, None, 1, 2]),
        "max_attributes": rng.choice([None, None, 1]),
        "language": rng.choice(["conjunction", "sets"]),
        "class_weight": rng.choice([None, "balanced", {"yes": 5}]),
        "bins": rng.choice([None, None, 4]),
        "folds": rng.choice([0, 0, 0, 2]),
        "seed": rng.randrange(100),
    }
    model = satvs.fit(path, **options)
    assert model.finished and model.terms <= (options["terms"] or model.terms)
    assert model.tests <= model.terms * (options["max_attributes"] or len(table.kinds))
    rules = [*model.rules, model.default_rule]

    def find_deciding_rule(row):
        return next(rule for rule in rules if rule.hypothesis.accepts(row))

    deciding = list(map(find_deciding_rule, table.text_rows))
    expected = [rule.label for rule in deciding]
    pairs = list(zip(deciding, table.labels, strict=False))
    assert model.errors == sum(rule.label != label for rule, label in pairs)
    for rule in rules:
        labels = [label for other, label in pairs if other is rule]
        assert (rule.covers, rule.correct) == (len(labels), labels.count(rule.label))
    if options["folds"]:
        confusion = model.cross_validation.to_json()["confusion"]
        assert {label: sum(n.values()) for label, n in confusion.items()} == Counter(table.labels)
        with joblib.parallel_config("threading"):
            assert satvs.fit(path, **options, jobs=2).to_json() == model.to_json()

    model.save(model_path := output_directory / "model.json")
    saved = satvs.load(model_path)
    typed_expected = [find_deciding_rule(row).label for row in table.typed_rows]
    for rows, labels in (table.text_rows, expected), (table.typed_rows, typed_expected):
        assert [p.prediction for p in satvs.apply(model_path, rows)] == labels
        assert list(map(eval(saved.to_python(), {}), rows)) == labels
    if typed_expected != expected:
        # Spellings of a word stay distinct values where they predict different labels.
        assert any(kind.spell is spell_word for kind in table.kinds.values())
        return
    database = connect_database("sqlite")
    with closing(database.connection):
        check_sql(database, table, saved.to_sql, database.select_values, expected)


def check_label_ranking(rng, output_directory):
    """The ranking is ordered, its rules cover their rows, and the output changes only suspects."""
    table = write_noisy_table(rng, path := output_directory / "noisy.csv")
    clean, output = rng.choice([None, "drop", "relabel"]), output_directory / "cleaned.csv"
    diagnosis = satvs.diagnose(path, limit=1000, output=output, clean=clean)
    ranking, suspects = diagnosis.ranking, diagnosis.suspects
    scores = [entry.score for entry in ranking]
    assert scores == sorted(scores, reverse=True) and all(0 <= score <= 1 for score in scores)
    assert len({entry.row for entry in ranking}) == len(ranking)
    assert suspects == sorted(entry.row for entry in ranking[: len(suspects)])
    for entry in ranking:
        assert entry.label == table.labels[entry.row - 1]
        assert entry.row not in suspects or entry.proposed_label != entry.label
    for entry in (entry for entry in ranking[:5] if entry.rule is not None):
        assert entry.rule.accepts(table.text_rows[entry.row - 1])
        labels = [row["hit"] for row in table.training_rows if entry.rule.accepts(row)]
        assert (entry.covers, entry.correct) == (len(labels), labels.count(entry.proposed_label))

    expected, actual = read_rows(path), read_rows(output)
    if clean == "drop":
        expected = [row for number, row in enumerate(expected) if number not in suspects]
    elif clean == "relabel":
        for entry in ranking[: len(suspects)]:
            expected[entry.row][-1] = entry.proposed_label
    else:
        assert [number for number, row in enumerate(actual) if row[-2] == "true"] == suspects
        assert all(float(actual[entry.row][-3]) == entry.score for entry in ranking)
        actual = [row[:-3] for row in actual]
    assert actual == expected
