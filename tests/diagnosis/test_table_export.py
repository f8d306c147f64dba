import csv
import random

import pytest

import satvs
from satvs.diagnosis.label_scores import iter_label_scores
from satvs.errors import InputError

FLIPPED_ROWS, UNLABELLED_ROW, INCOMPLETE_ROW = (40, 150), 7, 9
OPTIONS = ("--ignore", "note", "--ignore", "score", "--missing", "drop")


def make_rows(flipped_rows=FLIPPED_ROWS):
    """Return a header and 200 rows, whose cells the reader would normalise."""
    rng = random.Random(0)
    rows = [["id", "price", "colour ", "note", "score", "ok"]]
    for number in range(1, 201):
        colour = rng.choice(["dark  red", "blue"])
        is_positive = (colour == "blue") != (number in flipped_rows)
        price = "NA" if number == INCOMPLETE_ROW else f"{rng.randrange(10, 9999) / 100:.2f}"
        label = "" if number == UNLABELLED_ROW else "Yes" if is_positive else "No"
        note = rng.choice(['a "b"; c', "two\nlines", "", "007", "é"])
        rows.append([str(number), price.replace(".", ","), colour, note, "1", label])
    rows[1][5] = rows[1][5].upper()
    return rows


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=";"))


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=";").writerows(make_rows())
    return path


def test_scores_are_appended_to_unchanged_cells(cli, table, tmp_path):
    result = cli("diagnose", table, *OPTIONS, "-o", tmp_path / "out.csv", "--limit", 1, "--json")
    rows = read_rows(tmp_path / "out.csv")
    assert [row[:6] for row in rows] == make_rows()
    assert rows[0][6:] == ["new score", "suspect", "proposed_label"]
    assert rows[UNLABELLED_ROW][6:] == rows[INCOMPLETE_ROW][6:] == ["", "", ""]
    suspects = [number for number, row in enumerate(rows) if row[7] == "true"]
    assert suspects == result.json["suspects"] == list(FLIPPED_ROWS)
    [first] = result.json["ranking"]
    assert float(rows[first["row"]][6]) == first["score"]
    assert [row[8] for row in rows[10:]] == [row[5] for row in make_rows(())[10:]]


def test_relabel_restores_the_table(cli, table, tmp_path):
    cli("diagnose", table, *OPTIONS, "-o", tmp_path / "out.csv", "--clean", "relabel")
    assert read_rows(tmp_path / "out.csv") == make_rows(())


def test_drop_removes_only_the_suspects(cli, table, tmp_path):
    cli("diagnose", table, *OPTIONS, "-o", tmp_path / "out.csv", "--clean", "drop")
    expected = [row for number, row in enumerate(make_rows()) if number not in FLIPPED_ROWS]
    assert read_rows(tmp_path / "out.csv") == expected


def test_table_from_preliminary_scores_is_announced(cli, table, tmp_path, monkeypatch):
    def iter_first_scores(dataset):
        yield next(iter_label_scores(dataset))
        raise satvs.OutOfTime

    monkeypatch.setattr("satvs.diagnosis.ranking.iter_label_scores", iter_first_scores)
    result = cli("diagnose", table, *OPTIONS, "-o", tmp_path / "out.csv", "--clean", "drop")
    assert result.status == 3 and "out.csv rests on preliminary scores" in result.err


def test_input_is_never_overwritten(cli, table, tmp_path):
    content, link = table.read_bytes(), tmp_path / "link.csv"
    link.hardlink_to(table)
    for path in (table, link):
        result = cli("diagnose", table, *OPTIONS, "-o", path, "--clean", "drop")
        assert (result.status, table.read_bytes()) == (2, content)
        assert "is an input of this run" in result.err


def test_table_without_a_header_is_cleaned_without_one(tmp_path):
    path, output = tmp_path / "table.csv", tmp_path / "out.csv"
    path.write_text("a,x,yes\nb,x,no\n")
    satvs.diagnose(path, header=False, output=output, clean="drop")
    assert output.read_text() == path.read_text()


def test_omitted_title_and_footer_are_reported(cli, tmp_path):
    path, output, rows = tmp_path / "table.csv", tmp_path / "out.csv", "a,x,yes\nb,x,no\n" * 3
    path.write_text(f"Survey of 2020\n\nf,g,label\n{rows}\nSource: the office\n")
    notes = cli("diagnose", path, "-o", output, "--clean", "drop").err
    assert output.read_text() == f"f,g,label\n{rows}"
    assert "line 1 is above the table, and skipped" in notes
    assert "line 11 is below the table, and skipped" in notes


def test_spreadsheet_formulas_stay_text(tmp_path):
    rows = [{"x": "=1+1", "y": "=A1"}, {"x": "b", "y": "=A2"}]
    satvs.diagnose(rows, output=tmp_path / "out.csv")
    text = (tmp_path / "out.csv").read_text()
    assert text.count("=") == text.count("'=") == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clean": "drop"}, "requires output"),
        ({"clean": "fix", "output": "out.csv"}, "must be 'drop' or 'relabel', got 'fix'"),
        ({"output": "out.xlsx"}, "writes CSV"),
    ],
)
def test_invalid_output_options_are_rejected(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        satvs.diagnose(example="sky", **options)
    assert not list(tmp_path.iterdir())
