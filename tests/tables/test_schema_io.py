import json

import pytest

import satvs
from satvs.errors import InputError, LimitError
from satvs.model.attributes import IntegerRange, Nominal, Numeric, Ordered, Taxonomy
from satvs.tables.loading import read_dataset
from satvs.tables.schema_io.json import deserialize_schema, serialize_schema
from satvs.tables.schema_io.toml import read_schema
from tests.tables.helpers import SCHEMA_TABLE, SCHEMA_TOML


def test_each_kind_of_attribute(write_file):
    assert read_schema(write_file(SCHEMA_TOML.encode("utf-16"))).attributes == (
        Nominal("Version", ("3.1", "3.10", "4")),
        Nominal("Wind", ("Strong", "Weak"), aliases=(("Light", "Weak"),)),
        Ordered("size", ("small", "medium", "large")),
        IntegerRange("x", ("-1", "0", "1")),
        Numeric("weight", ()),
        Taxonomy(
            "shape",
            ("square", "triangle", "circle", "egg"),
            nodes=(("polygon", 0b0011), ("long", 0b1000), ("oval", 0b1100)),
        ),
    )


def test_table_under_a_schema(write_file):
    schema = write_file(SCHEMA_TOML, "s.toml")
    dataset = read_dataset(write_file(SCHEMA_TABLE), {"schema": schema})
    assert dataset.codes.tolist() == [[1, 1, 0, 2, 0, 0, 0], [1, 1, 3, 0, 1, 1, 1]]
    assert schema in dataset.input_paths
    assert "shape(polygon)" in satvs.learn(dataset).specific[0].logic


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('{ valeus = ["a"] }', "attribute 'a': unknown key 'valeus'; did you mean 'values'"),
        ('{ values = ["a"], order = ["a"] }', "exactly one"),
        ('["a", "a"]', "duplicate name 'a'"),
        ('"a, b"', "list of values"),
        ("[]", "list of values"),
        ('["a", "?"]', "missing value"),
        ("{ integers = [5, 1] }", "minimum, maximum"),
        ("{ numeric = false }", "numeric = true"),
        ('{ values = ["Weak"], aliases = { Light = "Waek" } }', "did you mean 'Weak'"),
        ('{ tree = { x = ["a"], y = ["a"] } }', "duplicate name 'a'"),
        ("[Sunny]", "line 2"),
        ("[" * 100_000, "not valid TOML"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_entry_is_rejected(write_file, entry, message):
    with pytest.raises(InputError, match=message):
        read_schema(write_file(f"[attributes]\na = {entry}\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[atributes]\na = ["x"]', "did you mean 'attributes'"),
        ('Sky = ["x"]', r"under \[attributes\]"),
        ('format = 2\n[attributes]\na = ["x"]', "format 1"),
    ],
)
def test_invalid_file_is_rejected(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_schema(write_file(text))


def test_limits():
    tree = ["leaf"]
    for level in range(60):
        tree = {f"n{level}": tree}
    for entry in ({"integers": [0, 10**12]}, {"tree": tree}):
        with pytest.raises(LimitError):
            read_schema({"a": entry})


@pytest.mark.parametrize("language", ["conjunction", "sets"])
def test_json_round_trip(write_file, language):
    dataset = read_dataset(write_file(SCHEMA_TABLE), {"schema": write_file(SCHEMA_TOML, "s.toml")})
    schema = dataset.schema.with_language(language)
    assert deserialize_schema(json.loads(json.dumps(serialize_schema(schema)))) == schema


def make_document(**entry):
    return {"format": 1, "attributes": [{"name": "a", **entry}]}


def test_format_1_stays_readable():
    schema = deserialize_schema(
        make_document(kind="tree", values=["x", "y", "z"], nodes={"n": [0, 1]})
    )
    assert schema[0] == Taxonomy("a", ("x", "y", "z"), nodes=(("n", 0b011),))


@pytest.mark.parametrize(
    "document",
    [
        [],
        {"format": 2},
        make_document(kind="numeric", values=["2", "1"]),
        make_document(kind="numeric", values=["1e999999999"]),
        make_document(kind="nominal", values=["x", "x"]),
        make_document(kind="nominal", values=[]),
        make_document(kind="ordered", values=["x"], open=True),
        make_document(kind="integers", range=[0, 10**12]),
        make_document(kind="tree", values=["x", "y", "z"], nodes={"m": [0, 1], "n": [1, 2]}),
    ],
)
def test_invalid_json_is_rejected(document):
    with pytest.raises(InputError):
        deserialize_schema(document)


def test_toml_booleans_keep_their_spelling(tmp_path):
    path = tmp_path / "schema.toml"
    path.write_text(
        "[attributes]\ncache = [true, false]\nsize = { numeric = true }\n"
        "debug = { values = [false, true], aliases = { on = true } }\n"
    )
    cache, size, debug = read_schema(path)
    assert (cache.values, debug.values) == (("true", "false"), ("false", "true"))
    assert size.is_continuous
