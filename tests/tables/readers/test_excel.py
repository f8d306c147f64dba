import datetime
import os
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

from satvs.errors import InputError, LimitError
from satvs.tables.loading import read_dataset
from tests.tables.helpers import (
    SPORT,
    SPORT_NAMES,
    SPORT_ROWS,
    decode_rows,
)


@pytest.fixture
def write_workbook(tmp_path):
    def write(**sheets):
        with xlsxwriter.Workbook(
            tmp_path / "book.xlsx", {"default_date_format": "d/m/yy"}
        ) as workbook:
            for name, rows in sheets.items():
                sheet = workbook.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)
        return tmp_path / "book.xlsx"

    return write


def test_workbook_is_read_like_a_text_file(write_workbook):
    rows = [[], ["", "A title"], *(["", *row] for row in [SPORT_NAMES, *SPORT_ROWS])]
    path = write_workbook(Notes=[["Read me"]], Data=rows, Other=[["a", "ok"], ["x", "no"]])
    dataset = read_dataset(path, {})
    assert (decode_rows(dataset), dataset.line_numbers.tolist()) == (SPORT_ROWS, [4, 5, 6, 7])
    assert decode_rows(read_dataset(path, {"sheet": "Other"})) == [["x", "no"]]
    with pytest.raises(InputError, match="did you mean 'Other'"):
        read_dataset(path, {"sheet": "Ohter"})


def test_workbook_keeps_its_values(write_workbook):
    values = [1e-12, 1.23456789012345, 3, "007", "NA", datetime.date(2024, 1, 2)]
    path = write_workbook(Data=[["x", "ok"], *([value, True] for value in values)])
    texts = ("1e-12", "1.23456789012345", "3", "007", "NA", "2024-01-02")
    assert read_dataset(path, {"nominal": "x"}).schema[0].values == texts


def rewrite_member(path, member_suffix, transform):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            with archive.open(name, "w") as stream:
                stream.writelines(transform(content) if name.endswith(member_suffix) else [content])
    return path


def test_workbook_that_would_exhaust_memory_is_rejected(write_workbook):
    def move_last_cell(xml):
        return [xml.replace(b'r="D5"', b'r="XFD1048576"')]

    def append_padding(xml):
        return [xml, *[b" " * 1_000_000] * 501]

    def inflate_string_count(xml):
        return [xml.replace(b'uniqueCount="', b'uniqueCount="400000000')]

    for member_suffix, transform, limit in [
        ("sheet1.xml", move_last_cell, "corners"),
        ("sheet1.xml", append_padding, "unpacked"),
        ("sharedStrings.xml", inflate_string_count, "unpacked"),
    ]:
        path = rewrite_member(
            write_workbook(Data=[SPORT_NAMES, *SPORT_ROWS]), member_suffix, transform
        )
        with pytest.raises(LimitError, match=limit):
            read_dataset(path, {})
    with pytest.raises(LimitError, match="unpacked"):
        read_dataset(write_workbook(Data=[["x" * 32_000] * 200] * 100), {})


def test_default_sheet_has_the_named_column(write_workbook):
    legend = [["Column", "Meaning"], ["Play", "Whether to play"]]
    path = write_workbook(Legend=legend, Data=[SPORT_NAMES, *SPORT_ROWS])
    assert decode_rows(read_dataset(path, {"target": "Play"})) == SPORT_ROWS


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_worker_does_not_hang(write_workbook, write_file):
    code = """if True:
        import multiprocessing, sys, satvs
        def count_members(path):
            try:
                return satvs.learn(path).count()
            except satvs.InputError as error:
                return "forked" in str(error)
        count_members(sys.argv[1])
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map_async(count_members, sys.argv[1:]).get(30))
    """
    paths = write_workbook(Data=[SPORT_NAMES, *SPORT_ROWS]), write_file(SPORT)
    assert subprocess.check_output([sys.executable, "-c", code, *paths]).strip() == b"[True, 1]"
