"""Sample tables, and conversions between datasets and text."""

from itertools import cycle

SPORT = """\
Sky,Temp,Wind,Play
Sunny,Warm,Strong,Yes
Sunny,Warm,Weak,Yes
Rainy,Cold,Strong,No
Sunny,Cold,Strong,Yes
"""
SPORT_ROWS = [line.split(",") for line in SPORT.splitlines()[1:]]
SPORT_NAMES = ["Sky", "Temp", "Wind", "Play"]
DICT_ROWS = [dict(zip(SPORT_NAMES, row, strict=True)) for row in SPORT_ROWS]
ARFF = """% Made up.
@RELATION sizes
@attribute 'the colour'\t{red, green, 'dark blue'}
@attribute size integer
@attribute ok {no, yes}
@data
red,1.5,yes
% A comment.
'dark blue',?,no
"""


def decode_rows(dataset):
    """Return the values of each row, with "" for a missing one, followed by its label."""
    return [
        [(*a.values, "")[code] for a, code in zip(dataset.schema, codes, strict=True)]
        + [dataset.classes[label]]
        for codes, label in zip(dataset.codes.tolist(), dataset.class_codes.tolist(), strict=True)
    ]


def get_column_names(dataset):
    return [*dataset.schema.attribute_indices, dataset.target]


def format_csv(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def make_csv(cells, name="x", labels=("yes", "no")):
    """Return a table with `cells` in its second column, `name`, and with `labels` in turn."""
    rows = (f"k;{cell};{label}\n" for cell, label in zip(cells, cycle(labels), strict=False))
    return f"key;{name};label\n" + "".join(rows)


WORDS = [
    f"{first}{second}" for first in ("ka", "lo", "mu") for second in ("ben", "dor", "fit", "gas")
]


def get_kinds(schema):
    return {attribute.name: attribute.stored_kind for attribute in schema}


SCHEMA_TOML = """\
[attributes]
Version = [3.1, 3.10, 4]
Wind = { values = ["Strong", "Weak"], aliases = { Light = "Weak" } }
size = { order = ["small", "medium", "large"] }
x = { integers = [-1, 1] }
weight = { numeric = true }
shape = { tree = { polygon = ["square", "triangle"], oval = ["circle", { long = ["egg"] }] } }
"""
SCHEMA_TABLE = """\
Version,Wind,size,x,weight,shape,free,label
3.10,Light,small,1.0,2,square,a,yes
3.10,Weak,?,-1,,triangle,b,yes
"""
