import random
from decimal import Decimal
from fractions import Fraction

import pytest

from satvs.errors import InputError
from satvs.model.attributes import IntegerRange, Nominal, Numeric, RealLine, UndeclaredNominal
from satvs.model.schema import Schema
from satvs.tables.row_encoder import RowEncoder, read_encoded_rows

SKY = Nominal("Sky", ("Sunny", "Rainy"), is_open=True)
WIND = Nominal("Wind", ("Strong", "Weak"), has_missing=True, aliases=(("Light", "Weak"),))
SCHEMA = Schema((SKY, WIND))


def list_code_ranges(encoded):
    rows = zip(encoded.low.tolist(), encoded.high.tolist(), strict=True)
    return [list(zip(low, high, strict=True)) for low, high in rows]


def test_columns_match_by_name(write_file, caplog):
    text = "note,wind,Play,Sky\nx,Light,?,Suny\ny,,No,\nz,Strong,,rainy\n"
    encoded = read_encoded_rows(write_file(text), SCHEMA, {}, "Play")
    assert list_code_ranges(encoded) == [[(2, 2), (1, 1)], [(0, 2), (2, 2)], [(1, 1), (0, 0)]]
    assert encoded.labels == [None, "No", None]
    assert (encoded.table.names[1], next(encoded.table.iter_rows())) == (
        "wind",
        ["x", "Light", "?", "Suny"],
    )
    assert "'Suny' in Sky (did you mean 'Sunny'?)" in caplog.text


@pytest.mark.parametrize(
    "rows", [{"Sky": "Rainy", "Wind": "Strong"}, [["Rainy", "Strong"]], "Rainy,Strong,?\n"]
)
def test_single_row_in_each_input_format(write_file, rows):
    encoded = read_encoded_rows(
        write_file(rows) if isinstance(rows, str) else rows, SCHEMA, {}, "Play"
    )
    assert list_code_ranges(encoded) == [[(1, 1), (0, 0)]]


@pytest.mark.parametrize(
    ("attribute", "value", "expected"),
    [
        (SKY, " Rainy", (1, 1)),
        (SKY, "rainy", (1, 1)),
        (SKY, "Foggy", (2, 2)),
        (SKY, None, (0, 2)),
        (WIND, "Light", (1, 1)),
        (WIND, float("nan"), (2, 2)),
        (Nominal("legs", ("2", "4"), is_open=True), "4.0", (1, 1)),
        (Nominal("flag", ("no", "yes")), "YES", (1, 1)),
        (UndeclaredNominal("Sky", ("Rainy",), is_open=True), "?", (1, 1)),
        (IntegerRange("x", ("0", "1", "2")), 1.0, (1, 1)),
    ],
)
def test_single_value_is_encoded(attribute, value, expected):
    schema, row = Schema((attribute,)), {attribute.name: value}
    assert RowEncoder(schema).encode_row(row) == {0: expected}
    assert list_code_ranges(read_encoded_rows(row, schema, {})) == [[expected]]


def test_thresholds_make_any_number_valid():
    integers = IntegerRange("n", ("0", "1", "2"))
    real_line = RealLine.from_points("x", [Decimal(1), Decimal(2)], has_missing=False)
    encoder = RowEncoder(Schema((integers, real_line)), use_thresholds=True)
    numbers = [-7, 1, 1.5, 2, 9]
    assert [encoder.encode_value(0, n) for n in numbers] == [(0, 1), (1, 1), (1, 2), (2, 2), (1, 2)]
    assert [encoder.encode_value(1, n) for n in numbers] == [(code, code) for code in range(5)]
    with pytest.raises(InputError, match="'big' is not a number"):
        encoder.encode_value(1, "big")


def test_row_needs_only_the_requested_attributes():
    encoder = RowEncoder(SCHEMA)
    assert encoder.encode_row({"Wind": "Weak"}, [1]) == {1: (1, 1)}
    with pytest.raises(InputError, match="no 'Sky'; did you mean 'sky'"):
        encoder.encode_row({"sky": "Rainy", "Wind": "Weak"})
    with pytest.raises(InputError, match="did you mean 'Weak'"):
        encoder.encode_row({"Wind": "Waek"}, [1])


@pytest.mark.parametrize("template", ["{}e-2", "17000000000000000{:03}", "-{}e400", "{}e-400"])
@pytest.mark.parametrize("use_thresholds", [False, True])
def test_numbers_match_rational_arithmetic(template, use_thresholds):
    rng = random.Random(5)
    texts = [template.format(number) for number in range(1, 60)]
    for _ in range(10):
        values = sorted(rng.sample(texts, rng.randint(1, 8)), key=Fraction)
        domain = list(map(Fraction, values))
        thresholds = list(
            map(Numeric("x", tuple(values)).compute_threshold, range(len(values) - 1))
        )
        expected = []
        for number in map(Fraction, texts):
            if use_thresholds:
                low = high = sum(number > Fraction(threshold) for threshold in thresholds)
            else:
                low = sum(value <= number for value in domain[1:])
                high = sum(value < number for value in domain[:-1])
            expected.append((low, high))
        schema = Schema((Numeric("x", tuple(values)),))
        encoder = RowEncoder(schema, use_thresholds=use_thresholds)
        assert [encoder.encode_value(0, text) for text in texts] == expected
        encoded = read_encoded_rows({"x": texts}, schema, {}, use_thresholds=use_thresholds)
        assert [row[0] for row in list_code_ranges(encoded)] == expected


def test_first_row_with_blanks_is_data(write_file):
    text = "Sky,Wind\nFoggy,\nSunny,Weak\nSunny,Weak\nRainy,Weak\n"
    assert len(read_encoded_rows(write_file(text), SCHEMA, {})) == 4


def test_generated_names_match_by_index(write_file):
    schema = Schema((Nominal("column2", ("a", "b"), is_open=True),))
    assert read_encoded_rows(write_file("7,b\n"), schema, {"header": False}).low.tolist() == [[1]]


def test_number_in_a_gap_has_both_adjacent_codes(write_file):
    schema = Schema((Numeric("x", ("1", "2.5", "4")),))
    encoded = read_encoded_rows(
        write_file("x\n-9\n1,0\n2\n2,50\n2,50000000000000000001\n9\n?\n"), schema, {}
    )
    assert [row[0] for row in list_code_ranges(encoded)] == [
        (0, 0),
        (0, 0),
        (0, 1),
        (1, 1),
        (1, 2),
        (2, 2),
        (0, 2),
    ]


@pytest.mark.parametrize(
    ("schema", "text", "message"),
    [
        (SCHEMA, "Sky,Wind\nSunny,Storng\n", "line 2: .* only Strong, Weak; did you mean 'Strong'"),
        (SCHEMA, "Sky,Wnd\nSunny,Weak\n", "no column 'Wind'.*did you mean 'Wnd'"),
        (Schema((IntegerRange("x", ("0", "1", "2")),)), "x\n3\n", "integers from 0 to 2"),
        (Schema((Numeric("x", ("0",)),)), "x\nbig\n", "'big' is not a number"),
    ],
)
def test_invalid_rows_are_rejected(write_file, schema, text, message):
    with pytest.raises(InputError, match=message):
        read_encoded_rows(write_file(text), schema, {})


def test_point_is_ambiguous_if_training_values_had_thousands(write_file):
    rows = write_file("w,c\n1.500,a\n")
    with pytest.raises(InputError, match="thousands or a fraction"):
        read_encoded_rows(rows, Schema((Numeric("w", ("500.5", "2000")),)), {})
    assert read_encoded_rows(rows, Schema((Numeric("w", ("1.5", "20")),)), {}).low.tolist() == [[0]]


def test_typed_forms_of_a_value_match_without_a_note(caplog):
    schema = Schema((Nominal("n", ("1", "b"), is_open=True), Nominal("flag", ("No", "Yes"))))
    rows = [{"n": "1.0", "flag": True}, {"n": "b", "flag": 0}]
    assert read_encoded_rows(rows, schema, {}).low.tolist() == [[0, 1], [1, 0]]
    assert not caplog.text
