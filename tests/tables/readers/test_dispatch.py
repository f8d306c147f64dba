import subprocess
import sys

import pytest

from satvs.errors import InputError
from tests.tables.helpers import ARFF, SPORT


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (ARFF.replace("red,", "rde,", 2).replace("{rde", "{red"), {}, "rde.* line 7"),
        (ARFF + "red,100%\n", {}, "line 10"),
        (ARFF, {"delimiter": ";"}, "delimiter does not apply"),
        (SPORT, {"sheet": "A"}, "sheet does not apply"),
        (SPORT, {"encoding": "klingon"}, "no text encoding 'klingon'"),
        ('{"a": 1, "b": 2}\n{"a": 1,\n', {}, "line 2, position"),
        ('{"a": 1, "b": 2}\n[1]\n', {}, "line 2"),
        ('{"a": 1, "a": 2}\n', {}, "duplicate key"),
        ('{"a": [1], "b": 2}\n', {}, "'a' holds lists"),
        ('{"a": ' + "[" * 100_000, {}, "line 1"),
        (b"PK\x03\x04junk", {}, "corrupt workbook"),
        (b"PAR1\x15junk", {}, "corrupt Parquet"),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_invalid_files_are_rejected(load_text, content, options, message):
    with pytest.raises(InputError, match=message):
        load_text(content, **options)


def test_small_csv_imports_no_optional_library(write_file):
    code = (
        "import sys; from satvs.tables.loading import read_dataset;"
        "read_dataset(sys.argv[1], {});"
        "print({'polars', 'pandas', 'rapidfuzz', 'fastexcel'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, write_file(SPORT)]).strip() == b"set()"
    )
