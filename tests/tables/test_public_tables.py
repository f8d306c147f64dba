"""The small failing inputs and the public tables in the shared directory."""

import re

import pytest

import satvs
from satvs.errors import InputError
from satvs.tables.loading import read_dataset
from tests.tables.csv_samples import PUBLIC_FILES


@pytest.mark.parametrize(
    ("name", "options", "pattern"),
    [
        ("scores_1_to_10.csv", {}, r"score > 4\.5"),
        ("dates.arff", {}, r"day > [\d-]{10}"),
        ("dates_second.csv", {}, r"signup > [\d-]{10}"),
        ("identifier_second.csv", {}, r"\(f\(.\) ∧ g\(.\)\) ∨ \(f\(.\) ∧ g\(.\)\)"),
        ("mostly_digits_code.csv", {}, r"Seat\(aisle\)"),
        ("r_na_number.csv", {}, r"weight > 19\.75"),
        ("r_na_label.csv", {"missing": "drop"}, r"tint\(red\)"),
        ("unit_case.csv", {}, r"unit\(MPa\)"),
        ("long_threshold.csv", {}, r"rate > 3\.3[12]"),
        ("dont_care_output.csv", {"positive": "1", "na": "x"}, r"a\(1\)"),
        ("orange_letters.tab", {}, r"light\(sun\)"),
        ("arff_comment.arff", {}, r"light\(sun\)"),
        ("arff_range.arff", {}, r"light\(sun\)|leaves > 3"),
        ("arff_date_unquoted.arff", {}, r"light\(sun\)|day ≤ 2025-03-01"),
        ("arff_trailing_comma.arff", {}, r"light\(sun\)"),
        ("notes_sheet_first.xlsx", {"target": "grows"}, r"light\(sun\)"),
    ],
)
def test_case_gives_the_expected_rules(shared, name, options, pattern):
    assert re.fullmatch(
        pattern, satvs.rules(shared / "../cases" / name, **options).hypothesis.logic
    )


def test_dont_care_input_is_ambiguous(shared):
    with pytest.raises(InputError, match=r"ambiguous.*na='-'.*nominal='b'"):
        satvs.rules(shared / "../cases/dont_care_input.csv")


@pytest.mark.parametrize(
    ("name", "options", "row_count", "attribute_count", "continuous_count"),
    [
        ("titanic_kaggle.csv", {"target": "Survived"}, 891, 9, 4),
        ("penguins.csv", {"target": "species"}, 344, 7, 4),
        ("breast-cancer-wisconsin.data", {"ignore": "column1"}, 699, 9, 9),
        ("titanic.tab", {}, 2_201, 3, 0),
        ("zoo.arff", {}, 101, 17, 1),
        ("appleStocks2011.arff", {"target": "Volume"}, 153, 6, 6),
    ],
)
def test_public_table_is_read(shared, name, options, row_count, attribute_count, continuous_count):
    dataset = read_dataset(shared / "wild" / name, options)
    assert (len(dataset), len(dataset.schema)) == (row_count, attribute_count)
    assert sum(attribute.is_continuous for attribute in dataset.schema) == continuous_count
    assert not any("NA" in attribute.values for attribute in dataset.schema)


def test_public_files(shared, caplog):
    results = {}
    for file in (shared / "wild" / name for name in PUBLIC_FILES):
        space = satvs.learn(file, positive="democrat" if file.stem == "vote" else None)
        results[file.name] = (*space.problem.dataset.codes.shape, space.count())
    assert results == PUBLIC_FILES
    assert caplog.text.count("possible typo") == 1
    assert "'Storng' for 'Strong'" in caplog.text
