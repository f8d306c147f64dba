"""Quoting and formula escapes in CSV output."""

import csv
import io
import itertools

import pytest

from satvs.model.attributes import Numeric
from satvs.model.schema import Schema
from satvs.tables.csv_writer import format_csv_cell, iter_csv_chunks
from satvs.tables.row_encoder import read_encoded_rows


def test_csv_output_escapes_formulas_and_round_trips(write_file):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "'=1", "-$A$1", "-$1+2", "'-$1"]
    literals = ["-3", "+", "-", "-1.5e3", "'tis", 'say "hi", Ann', "'a'"]
    literals += ["-$1,178.49", "-3 023,00 €", "+5%"]
    text = "".join(iter_csv_chunks(["=name", "n"], [[value, 1] for value in formulas + literals]))
    cells = [row[0] for row in csv.reader(io.StringIO(text))]
    assert cells == ["'=name", *("'" + value for value in formulas), *literals]
    table = read_encoded_rows(write_file(text), Schema((Numeric("n", ("1",)),)), {}).table
    assert (table.names, list(table.columns[0])) == (["=name", "n"], formulas + literals)


@pytest.mark.parametrize("delimiter", [",", ":"])
def test_column_scan_equals_formatting_each_cell(delimiter):
    for characters in itertools.product("a1.-+=@' \u00a0\n\r\t;|,:\"", repeat=3):
        for cell in {"".join(characters), "".join(characters[:2]), characters[0]}:
            text = "".join(iter_csv_chunks(None, [["", "a"], [cell, "b"]], delimiter))
            assert text == f"{delimiter}a\n{format_csv_cell(cell, delimiter)}{delimiter}b\n"
