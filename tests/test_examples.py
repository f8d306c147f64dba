"""The shipped tables, and the command that copies them."""

import pytest

import satvs
from satvs.examples import EXAMPLES
from satvs.tables.loading import read_dataset
from tests.tables.helpers import decode_rows


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"example": "enjoysport"}, 6),
        ({"example": "enjoysport", "open": True}, 6),
        ({"example": "enjoysport", "closed": True}, 3),
        ({"example": "sky", "language": "sets"}, 32),
        ({"example": "sky", "language": "sets", "open": True}, 64),
        ({"example": "shapes"}, 1),
        ({"example": "economy-car"}, 1),
        ({"example": "rectangles"}, 42),
        ({"example": "playtennis"}, 0),
        ({"example": "restaurant"}, 0),
    ],
)
def test_example_version_space_sizes(options, count, caplog):
    assert satvs.learn(**options).count() == count
    assert not caplog.messages


@pytest.mark.parametrize("name", EXAMPLES)
def test_copied_example_equals_the_shipped_one(cli, tmp_path, name):
    assert name in cli("examples").out
    assert cli("examples", name, "-o", tmp_path / "lab").status == 0
    copied = read_dataset(tmp_path / f"lab/{name}.csv", {"schema": tmp_path / f"lab/{name}.toml"})
    shipped = read_dataset(None, {"example": name})
    assert (copied.schema, decode_rows(copied)) == (shipped.schema, decode_rows(shipped))


def test_example_never_replaces_another_file(cli, tmp_path):
    (tmp_path / "sky.toml").write_text("old")
    assert cli("examples", "sky", "-o", tmp_path).status == 2
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("sky.toml", "old")]
    assert [cli("examples", "shapes", "-o", tmp_path).status for _ in range(2)] == [0, 0]
    assert "did you mean 'shapes'" in cli("examples", "shape").err
