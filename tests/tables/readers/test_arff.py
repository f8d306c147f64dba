from satvs.model.attributes import Nominal, Numeric
from tests.tables.helpers import ARFF, decode_rows


def test_arff_header_declares_the_domains(load_text):
    dataset = load_text(ARFF)
    assert dataset.schema.attributes == (
        Nominal("the colour", ("red", "green", "dark blue")),
        Numeric("size", ("1.5",), has_missing=True),
    )
    assert (dataset.line_numbers.tolist(), dataset.positive) == ([7, 9], "yes")
    assert load_text(ARFF, closed=True).schema[0] == Nominal("the colour", ("red", "dark blue"))
    assert load_text(ARFF, open=True).schema[0].is_open


def test_weka_syntax_that_the_parser_lacks(load_text):
    dataset = load_text(
        "@relation r % A comment.\n"
        "@attribute 'due % date' date dd/MM/yyyy % Day first.\n"
        "@attribute seen DATE \"MM-dd-yy'T'HH:mm\"\n"
        "@attribute count INTEGER [0,20]\n"
        "@attribute share {10%,'a % b'}% No space.\n"
        "@attribute ok {yes,no}\n@data\n"
        "01/02/2020,01-02-20T08:30,3,10%,yes,\n"
        "03/02/2020,?,4,'a % b',no % Checked.\n"
    )
    assert decode_rows(dataset) == [
        ["2020-02-01", "2020-01-02T08:30:00", "3", "10%", "yes"],
        ["2020-02-03", "", "4", "a % b", "no"],
    ]
