"""The report and the notebook output, rendered in a browser."""

import csv
import random
import shutil
import time

import pytest

import satvs
from satvs.api.options import load_dataset
from satvs.diagnosis.ranking import rank_labels

MARKUP_VALUES = [
    "<script>document.title='run'</script>",
    "<img src=x.png>",
    "{{ 7 * 7 }}",
    "</svg>&amp;",
]
MARKUP_OPTIONS = {"positive": "<i>yes", "nominal": "<u>x", "header": True}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        arguments = ["--disable-background-networking"]
        yield driver.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def open_page(browser, tmp_path):
    """Return a function that opens HTML offline, and assert that it requests no other URL."""
    context = browser.new_context(offline=True)
    requests = []
    context.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "page.html"

    def open_html(html):
        path.write_text(html, "utf-8-sig")
        page = context.new_page()
        page.goto(path.as_uri())
        return page

    yield open_html
    context.close()
    assert set(requests) == {path.as_uri()}


def get_texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def get_marked_rows(page, mark):
    rows = page.locator(f"tr:has(.mark.{mark})").all()
    return sorted({int(row.get_attribute("data-row")) for row in rows})


def make_planted_table(rows, columns):
    rng = random.Random(0)
    table = [{f"x{n}": rng.choice("abc") for n in range(columns)} for _ in range(rows)]
    return [row | {"label": "yes" if row["x0"] == row["x1"] == "a" else "no"} for row in table]


def test_enjoysport_report_has_every_section(open_page):
    page = open_page(satvs.report(example="enjoysport").html)
    assert get_texts(page, "#verdict")[0].startswith("6 hypotheses fit the 4 rows")
    assert page.locator("svg .node").count() == 6
    assert get_texts(page, "#counts .number") == ["973", "64", "32", "28", "6"]
    assert get_texts(page, "#rules .rule") in (["Sky(Sunny)"], ["Temp(Warm)"])
    assert get_texts(page, "#rules td.number") == ["3", "3"]
    assert get_texts(page, "#experiment b") == ["3", "3"]
    assert get_texts(page, "[data-row='3'] td")[:3] == ["Rainy", "Cold", "High"]
    assert not get_texts(page, ".partial, .truncation, .mark")


def test_conflicts_and_repairs_are_marked_in_the_table(open_page, shared):
    page = open_page(satvs.report(shared / "wild" / "economycar_spaces.txt").html)
    assert get_marked_rows(page, "conflict") == [1, 3, 5, 6, 7]
    assert get_marked_rows(page, "repair") == [3, 7]
    assert "rows 3 and 5 also accepts row 7" in get_texts(page, "#diagnosis")[0]


def test_a_large_table_is_truncated_but_retains_marked_rows_and_fits_a4(open_page):
    rows = make_planted_table(1000, 30)
    flipped_row = next(n for n, row in enumerate(rows, 1) if n > 700 and row["label"] == "yes")
    rows[flipped_row - 1]["label"] = "no"
    page = open_page(satvs.report(rows, timeout=10).html)
    assert get_marked_rows(page, "repair") == [flipped_row]
    assert "of 1,000 rows, with every marked one" in get_texts(page, "#data .truncation")[0]
    assert get_texts(page, "#counts tr")[-1].startswith(f"after row {flipped_row}")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 672, "height": 1000})  # A4 between the margins.
    assert page.evaluate("document.documentElement.scrollWidth") == 672
    assert page.pdf().startswith(b"%PDF")


def test_suspects_are_marked(open_page, shared):
    with (shared / "uci" / "tic-tac-toe.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    target = list(rows[0])[-1]
    for row in rows[299], rows[499]:
        row[target] = {"positive": "negative", "negative": "positive"}[row[target]]
    rank_labels(load_dataset(rows, {}), 1)  # JIT compilation must not count against the timeout.
    assert get_marked_rows(open_page(satvs.report(rows, timeout=20).html), "suspect") == [300, 500]


def test_prefix_counts_locate_the_row_that_changes_the_count(open_page):
    rows = [{"x": "a", "y": "a", "label": "yes"}] * 200
    rows[136] = {"x": "a", "y": "b", "label": "yes"}
    page = open_page(satvs.report(rows).html)
    names, sizes = get_texts(page, "#counts td:first-child"), get_texts(page, "#counts .number")
    counts = dict(zip(names, sizes, strict=True))
    assert (counts["after row 136"], counts["after row 137"]) == ("4", "2")


def write_markup_table(directory, consistent):
    """Write a table whose header, values and positive label are HTML, and return its path."""
    path = directory / "a&b.csv"
    labels = ["<i>yes", "no", "no" if consistent else "<i>yes", "no"]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["<u>x", "<s>y"], *zip(MARKUP_VALUES, labels, strict=True)])
    return path


@pytest.mark.parametrize("consistent", [True, False])
def test_report_escapes_markup(open_page, tmp_path, consistent):
    report = satvs.report(write_markup_table(tmp_path, consistent), **MARKUP_OPTIONS)
    page = open_page(report.html)
    assert (report.consistent, page.title()) == (consistent, "a&b.csv: satvs report")
    assert get_texts(page, "#data th + td") == MARKUP_VALUES
    assert not page.locator("script, img, u, s").count()
    assert str(tmp_path) not in report.html


@pytest.mark.parametrize(
    ("function", "consistent", "expected_texts"),
    [
        (satvs.learn, True, [MARKUP_VALUES[0], "<u>x"]),
        (satvs.learn, False, ["empty"]),
        (satvs.diagnose, True, [MARKUP_VALUES[0], "<u>x", "<s>y = <i>yes"]),
        (satvs.diagnose, False, ["<u>x", "<s>y = <i>yes"]),
        (satvs.rules, True, [MARKUP_VALUES[0], "<u>x", "<s>y = <i>yes"]),
        (satvs.rules, False, [MARKUP_VALUES[0], MARKUP_VALUES[2], "<u>x", "<s>y = <i>yes"]),
    ],
)
def test_notebook_output_escapes_markup(open_page, tmp_path, function, consistent, expected_texts):
    result = function(write_markup_table(tmp_path, consistent), **MARKUP_OPTIONS)
    page = open_page(result._repr_html_())
    assert not page.locator("script, img, u, s, i").count()
    [body] = get_texts(page, "body")
    assert [text for text in expected_texts if text not in body] == []


def test_labels_stay_inside_their_nodes(open_page):
    count_overflowing = """nodes => nodes.filter(
        node => node.getBBox().width > node.firstChild.getBBox().width + 0.5).length"""
    for options in {"noise": 1}, {"terms": 2}:
        nodes = open_page(satvs.learn(example="enjoysport", **options).to_svg()).locator(".node")
        assert nodes.count() > 10
        assert nodes.evaluate_all(count_overflowing) == 0


def test_a_notebook_gets_tables_for_rules_and_diagnoses(open_page):
    page = open_page(satvs.rules(example="playtennis")._repr_html_())
    assert get_texts(page, "tr:nth-child(2) td") == ["4", "4", "Outlook(Overcast)"]
    page = open_page(satvs.diagnose(example="sky")._repr_html_())
    assert "whatever accepts rows 1 and 2 also accepts row 3" in get_texts(page, "table")[0]


def test_timeout_still_writes_the_page_and_marks_it_partial(cli, tmp_path):
    rng = random.Random(0)
    table, output = tmp_path / "hard.csv", tmp_path / "hard.html"
    rows = [[*rng.choices("abc", k=60), rng.choice(["yes", "no"])] for _ in range(400)]
    table.write_text("\n".join(map(",".join, [[f"x{n}" for n in range(61)], *rows])))
    satvs.report(example="sky")  # Warm up the imports, which would count towards the timeout.
    start = time.monotonic()
    result = cli("report", table, "--terms", 8, "--timeout", 2, "-o", output)
    assert time.monotonic() - start < 15
    assert result.status == 3
    assert '<p class="partial">Partial' in output.read_text("utf-8")


def test_exit_status_reports_consistency_and_the_input_is_never_overwritten(cli, tmp_path):
    assert cli("report", "--example", "shapes", "-o", tmp_path / "a.html").status == 0
    assert cli("report", "--example", "sky", "-o", tmp_path / "b.html").status == 1
    assert "Why nothing fits" in (tmp_path / "b.html").read_text("utf-8")
    table = tmp_path / "table.csv"
    table.write_text("x,label\na,yes\n")
    assert cli("report", table, "-o", table).status == 2
    assert table.read_text() == "x,label\na,yes\n"


def test_options_appear_as_flags_and_work_records_are_not_notes(cli, tmp_path):
    output = tmp_path / "sky.html"
    result = cli("report", "--example", "sky", "--max-attributes", 3, "--verbose", "-o", output)
    assert "verbose: " in result.err
    html = output.read_text("utf-8")
    assert "<code>--max-attributes 3</code>" in html
    assert "<code>satvs learn … --language sets</code>" in html
    assert "Note:" not in html
