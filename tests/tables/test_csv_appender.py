import os
import random

import pytest

from satvs.errors import InputError
from satvs.tables.csv_appender import CsvAppender
from satvs.tables.loading import read_dataset
from tests.tables.csv_samples import CSV_VARIANTS, PUBLIC_FILES
from tests.tables.helpers import SPORT, decode_rows


def check_append_round_trip(path, options):
    """Check that appended rows read back correctly, and that removing them restores the bytes."""
    rng, original = random.Random(3), path.read_bytes()
    appender = CsvAppender.open(path, options)
    schema, labels = appender.dataset.schema, appender.dataset.labels.tolist()
    rows = appender.dataset.codes.tolist()
    row_count = len(rows)
    for _ in range(3):
        rows.append([rng.randrange(len(a.values) + a.has_missing) for a in schema])
        labels.append(rng.random() < 0.5)
        appender.write_rows(list(zip(map(tuple, rows), labels, strict=True))[row_count:])
        reloaded = read_dataset(path, options)
        assert (reloaded.schema, reloaded.codes.tolist(), reloaded.labels.tolist()) == (
            schema,
            rows,
            labels,
        )
    appender.write_rows([])
    assert path.read_bytes() == original


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_append_to_each_csv_variant(write_file, variant):
    check_append_round_trip(write_file(CSV_VARIANTS[variant]), {})


def test_append_to_public_files(shared, write_file):
    for name in PUBLIC_FILES:
        if name.endswith((".csv", ".txt")):
            check_append_round_trip(write_file((shared / "wild" / name).read_bytes()), {})


@pytest.mark.parametrize(
    ("original", "options", "expected_suffix"),
    [
        ("a;x;ok\r\nk;1,5;+\r\n", {"numeric": "x"}, "k;1,5;-\r\n"),
        ("a,ok\nx,TRUE", {}, "\nx,FALSE\n"),
        ("a,kind\nx,oak\n", {"positive": "oak"}, "x,not oak\n"),
        ("Day,a,ok\nD08,x,no\nD09,x,yes\n", {"id": "Day"}, "D10,x,no\n"),
        ("ok,a,note\nyes,x,fine\n", {"target": "ok", "ignore": "note"}, "no,x,\n"),
        ("a note ok\nx fine yes\n", {"ignore": "note"}, "x ? no\n"),
        ('"a","n","ok",\n"x",1,"yes",\n', {}, '"x",1,"no",\n'),
        ("a, ok\n'x', 'yes'\n", {}, "'x', 'no'\n"),
        ("a,ok\n", {"schema": {"a": ["=1+1"]}}, "'=1+1,no\n"),
        ("a,ok\n", {"schema": {"a": ['5", or so']}}, '"5"", or so",no\n'),
        ("a,ok\n", {"schema": {"a": ["'x'"]}}, "\"'x'\",no\n"),
    ],
)
def test_appended_row_matches_the_file_format(write_file, original, options, expected_suffix):
    path = write_file(original)
    appender = CsvAppender.open(path, options)
    appender.write_rows([((0,) * len(appender.dataset.schema), False)])
    assert path.read_bytes().decode() == original + expected_suffix
    check_append_round_trip(path, options)


def test_missing_file_is_created_from_the_schema(tmp_path):
    options = {"schema": {"a": ["a", "b"], "b": [0, 1]}, "positive": "crash"}
    path = tmp_path / "new.csv"
    CsvAppender.open(path, options).write_rows([((1, 0), False)])
    CsvAppender.open(path, options).write_rows([((0, 1), True)])
    assert path.read_text() == "a,b,label\nb,0,not crash\na,1,crash\n"
    assert decode_rows(read_dataset(path, {}))[1] == ["a", "1", "crash"]


def test_unsupported_targets_are_rejected(write_file, tmp_path):
    for path, options, message in [
        (write_file('{"a": 1, "ok": 1}'), {}, "only CSV"),
        (tmp_path / "new.xlsx", {"schema": {"a": [1]}}, "only CSV"),
        (tmp_path / "new.csv", {}, "no such file"),
        (tmp_path / "new.csv", {"schema": {"a": [1]}, "numeric": "b"}, "no column"),
        ("-", {}, "name a CSV file"),
        (None, {"example": "sky"}, "makes a copy"),
    ]:
        with pytest.raises(InputError, match=message):
            CsvAppender.open(path, options)
    assert [file.name for file in tmp_path.iterdir()] == ["table.csv"]


def test_concurrent_modification_is_preserved(write_file):
    path = write_file(SPORT)
    appender = CsvAppender.open(path, {})
    write_file(SPORT + "Foggy,Warm,Weak,No\n")
    with pytest.raises(InputError, match="changed by another program"):
        appender.write_rows([((0, 0, 0), True)])
    assert path.read_text().endswith("Foggy,Warm,Weak,No\n")


def test_full_disk_leaves_the_file_intact(write_file, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    path = write_file(SPORT)
    appender = CsvAppender.open(path, {})
    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space"):
        patch.setattr(os, "fsync", raise_disk_full)
        appender.write_rows([((0, 0, 0), True)])
    assert path.read_text() == SPORT
    appender.write_rows([((1, 1, 1), False)])
    assert path.read_text() == SPORT + "Rainy,Cold,Weak,No\n"
