"""Corrupted input gives a dataset or an `InputError`, and valid input is never misread."""

import csv
import io
import json

import pytest

from satvs.tables.loading import read_dataset
from satvs.tables.row_encoder import read_encoded_rows
from satvs.tables.schema_io.json import deserialize_schema, serialize_schema
from satvs.tables.schema_io.toml import read_schema
from tests.fuzzing import CASE_COUNT, run_fuzz_cases
from tests.tables.csv_samples import CSV_VARIANTS
from tests.tables.helpers import (
    ARFF,
    DICT_ROWS,
    SCHEMA_TABLE,
    SCHEMA_TOML,
    decode_rows,
    get_column_names,
)

FRAGMENTS = [
    *",;\t \n\r\"'?{}[]=%#.-\\\0",
    "\n\n",
    "1e999",
    "1,234",
    "é",
    "\\ud800",
    "true",
    "[]",
    "{}",
]


def corrupt_bytes(rng, content):
    content = content if isinstance(content, bytes) else content.encode()
    for _ in range(rng.randint(1, 4)):
        index = rng.randrange(len(content) + 1)
        fragment = rng.choice([b"", rng.randbytes(1), *[rng.choice(FRAGMENTS).encode()] * 4])
        content = content[:index] + fragment + content[index + rng.choice([0, 0, 1, 5, 40, 999]) :]
    return content


def test_corrupted_tables(write_file):
    samples = [
        *CSV_VARIANTS.values(),
        SCHEMA_TABLE,
        *[ARFF] * 5,
        *["\n".join(map(json.dumps, DICT_ROWS))] * 4,
    ]
    options = [{}, {}, {"closed": True}, {"missing": "drop"}, {"header": False}, {"header": True}]

    def run_case(rng):
        path = write_file(corrupt_bytes(rng, rng.choice(samples)))
        dataset = read_dataset(path, rng.choice(options))
        assert len(decode_rows(dataset)) == len(dataset.row_numbers)
        json.dumps(decode_rows(dataset), ensure_ascii=False).encode()
        read_encoded_rows(path, dataset.schema, {}, dataset.target)

    assert run_fuzz_cases(run_case)["rejected"]


def test_corrupted_typed_headers_dates_and_amounts(write_file):
    rows = "13/04/2020 1:30 PM|$1,200.50|a|yes\n2020-04-15T10:00+02:00|($3.00)|b|no\n?|NA|a|no\n"
    arff_header = (
        '@relation r\n@attribute day date "yyyy-MM-dd HH:mm"\n@attribute cost numeric\n'
        "@attribute kind {a,b}\n@attribute ok {yes,no}\n@data\n"
    )
    samples = {
        "t.csv": "day|cost|kind|ok\n" + rows,
        "t.tab": f"day|cost|kind|ok\nt|c|a b|d\n|||class\n{rows}".replace("|", "\t"),
        "t.arff": arff_header + "'2020-04-13 13:30',1.5,a,yes\n{0 '2020-04-15 10:00',3 no}\n",
    }
    for name, text in samples.items():
        assert read_dataset(write_file(text, name), {}).schema[0].is_temporal

    def run_case(rng):
        name, text = rng.choice(list(samples.items()))
        path = write_file(corrupt_bytes(rng, text), name)
        dataset = read_dataset(path, {})
        schema = deserialize_schema(serialize_schema(dataset.schema))
        assert [a.values for a in schema] == [a.values for a in dataset.schema]
        read_encoded_rows(path, schema, {}, dataset.target)

    assert run_fuzz_cases(run_case)["rejected"]


def test_corrupted_schema_files(write_file):
    assert run_fuzz_cases(
        lambda rng: serialize_schema(read_schema(write_file(corrupt_bytes(rng, SCHEMA_TOML))))
    )["rejected"]


def test_corrupted_json_schemas(write_file):
    schema = read_dataset(
        write_file(SCHEMA_TABLE), {"schema": write_file(SCHEMA_TOML, "s.toml")}
    ).schema

    def run_case(rng):
        document = serialize_schema(schema)
        entry = rng.choice(document["attributes"])
        invalid_values = [
            None,
            1,
            True,
            "x",
            "tree",
            "numeric",
            [],
            ["1"],
            [[1]],
            {},
            {"a": [9]},
            {"a": "b"},
        ]
        entry[rng.choice([*entry, "nodes", "aliases", "open"])] = rng.choice(invalid_values)
        assert deserialize_schema(document).count_terms() > 0

    assert run_fuzz_cases(run_case)["rejected"]


@pytest.mark.parametrize("header", [True, False])
def test_valid_tables_are_read_correctly_or_rejected(write_file, header):
    domains = [
        ["a", "b", "c"],
        ["0", "1"],
        ["yes", "no"],
        ["1.5", "7", "12"],
        ["very big", "big", "small, or so"],
        ["Sunny", "Rainy", "Cloudy", "", "?"],
        ["it's", '5"', "a;b", "x|y"],
    ]
    label_pairs = [["yes", "no"], ["1", "0"], ["+", "-"], ["Y", "N"]]

    def run_case(rng):
        width = rng.randint(1, 5)
        names = rng.choice([list("abcde"), ["Sky", "Air temp", "x1", "size", "is, or not"]])[:width]
        names.append(rng.choice(["label", "y", "Play", "class"]))
        columns = [*rng.choices(domains, k=width), rng.choice(label_pairs)]
        rows = [[rng.choice(domain) for domain in columns] for _ in range(rng.randint(2, 8))]
        rows[-1][0] = rows[-1][0] or "?"  # An empty first column would be a margin.
        text = io.StringIO()
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(text, delimiter=rng.choice(",,;\t"), quoting=quoting)
        writer.writerows([names] * header + rows)
        dataset = read_dataset(write_file(text.getvalue()), {})
        expected = [[cell.replace("?", "") for cell in row] for row in rows]
        assert decode_rows(dataset) == expected, text.getvalue()
        assert not header or get_column_names(dataset) == names, text.getvalue()

    outcomes = run_fuzz_cases(run_case)
    assert outcomes["rejected"] < CASE_COUNT * (0.005 if header else 0.05)
