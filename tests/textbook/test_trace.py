"""`trace` through the Python API and the command line."""

import json
import random
from dataclasses import replace
from html.parser import HTMLParser

import pytest
import sympy

import satvs
from satvs.api.step_counter import StepCounter
from satvs.textbook.candidate_elimination import run_candidate_elimination
from satvs.version_space.backends.selection import select_backend
from tests.brute import make_random_case
from tests.render.pdflatex import compile_latex

ALGORITHMS = ["find-s", "list-then-eliminate", "candidate-elimination", "current-best"]
MARKUP_VALUES = [
    "<script>alert(1)</script>",
    "a`b``c```",
    r"\input{x}",
    "50% $5 & #1_^~",
    "[x]*y*|",
]


def get_vectors(hypotheses):
    return [hypothesis["vector"] for hypothesis in hypotheses]


def trace_markup_table(algorithm):
    rows = [{"<b>#x_": value, "y": "same", "label": "yes"} for value in MARKUP_VALUES]
    rows[1]["label"] = "no"
    return satvs.trace(rows, algorithm, nominal="<b>#x_")


def test_candidate_elimination_gives_the_textbooks_boundaries(cli):
    result = cli("trace", "--example", "enjoysport", "--json")
    steps = result.json["steps"]
    assert (result.status, result.json["consistent"], result.json["truncated"]) == (0, True, False)
    assert [(s["row"], s["count"]) for s in steps] == [(1, 64), (2, 32), (3, 28), (4, 6)]
    assert result.json["start"]["count"] == 973
    assert get_vectors(steps[2]["general"]) == [
        "<Sunny, ?, ?, ?, ?, ?>",
        "<?, Warm, ?, ?, ?, ?>",
        "<?, ?, ?, ?, ?, Same>",
    ]
    assert get_vectors(steps[3]["specific"]) == ["<Sunny, Warm, ?, Strong, ?, ?>"]
    text = cli("trace", "--example", "enjoysport").out
    assert "S0 = {<Ø, Ø, Ø, Ø, Ø, Ø>}" in text
    assert "Remove from G what rejects the row:\n    <?, ?, ?, ?, ?, Same>" in text


@pytest.mark.parametrize("algorithm", ALGORITHMS[1:3])
def test_counts_when_the_first_rows_are_negative(cli, shared, algorithm):
    table = shared / "wild" / "shapes_first_negative.csv"
    steps = cli("trace", table, "--algorithm", algorithm, "--json").json["steps"]
    assert [step["count"] for step in steps] == [20, 14, 2, 2, 1]


@pytest.mark.parametrize("algorithm", ALGORITHMS[:3])
def test_an_inconsistent_table_exits_1_and_names_the_row(cli, algorithm):
    result = cli("trace", "--example", "sky", "--algorithm", algorithm)
    assert result.status == 1
    assert "row 3" in result.out.splitlines()[-1]


def test_current_best_widens_a_value_set_instead_of_dropping_the_condition():
    trace = satvs.trace(example="sky", algorithm="current-best")
    assert trace.consistent
    assert "widen Sky to {Sunny, Cloudy}" in trace.steps[1].reasons[0].text
    assert str(trace.hypothesis) == (
        "(Sky(Sunny) ∨ Sky(Cloudy)) ∧ Temp(Warm) ∧ Humidity(Normal) ∧ Wind(Strong) ∧ Water(Cool)"
        " ∧ Forecast(Change)"
    )


def test_current_best_round_trips_through_sympy():
    first = satvs.trace(example="restaurant", algorithm="current-best", start="Alternate(Yes)")
    assert "add the test" in first.steps[1].reasons[0].text
    formula = first.hypothesis.to_sympy()
    assert isinstance(formula, sympy.Or)
    second = satvs.trace(example="restaurant", algorithm="current-best", start=formula)
    assert second.consistent
    assert not any(step.changed for step in second.steps)


def test_a_start_may_name_an_unseen_value_beside_missing_ones():
    rows = [{"x": "a", "y": "no"}, {"x": None, "y": "no"}, {"x": "b", "y": "yes"}]
    trace = satvs.trace(rows, "current-best", start="x(c)")
    assert [step.changed for step in trace.steps] == [False, False, True]
    assert str(trace.hypothesis) == "(x(b) ∨ x(c))"


def test_current_best_names_the_rows_that_contradict(cli, shared):
    result = cli(
        "trace", shared / "wild" / "finds_contradictory.csv", "--algorithm", "current-best"
    )
    assert result.status == 1
    assert "Rows 1 and 4 have the same attributes" in result.out


def test_current_best_terminates_on_mushroom(shared):
    trace = satvs.trace(shared / "uci" / "mushroom.csv", "current-best", positive="poisonous")
    dataset = trace.dataset
    assert len(trace.steps) == 8124
    assert (trace.hypothesis.evaluate_rows(dataset.codes) == dataset.labels).all()


def test_given_and_max_attributes_narrow_the_space():
    for algorithm in ALGORITHMS[1:3]:
        options = {"example": "enjoysport", "algorithm": algorithm}
        assert satvs.trace(**options, max_attributes=1).last_step.count == 2
        assert satvs.trace(**options, given="Wind(Strong)").last_step.count == 3


@pytest.mark.parametrize(
    ("algorithm", "option", "value"),
    [
        ("find-s", "--max-attributes", 2),
        ("find-s", "--start", "Sky(Sunny)"),
        ("list-then-eliminate", "--noise", 1),
        ("find-s", "--terms", 2),
        ("current-best", "--given", "Sky(Sunny)"),
        ("current-best", "--terms", 1),
    ],
)
def test_unsupported_options_are_rejected_by_name(cli, algorithm, option, value):
    result = cli("trace", "--example", "sky", "--algorithm", algorithm, option, value)
    assert (result.status, result.out) == (2, "")
    assert option in result.err


def test_python_errors_name_keywords():
    with pytest.raises(satvs.InputError, match="algorithm='find-s' does not take max_attributes"):
        satvs.trace(example="sky", algorithm="find-s", max_attributes=2)


def test_list_then_eliminate_limit_respects_max_attributes():
    rows = [{f"x{n}": value for n in range(40)} | {"y": y} for value, y in ["a1", "b0"]]
    with pytest.raises(satvs.LimitError, match="enumerate"):
        satvs.trace(rows, "list-then-eliminate")
    assert satvs.trace(rows, "list-then-eliminate", max_attributes=2).last_step.count == 40 + 780


def test_limit_truncates_each_list_and_reports_it(cli):
    arguments = ("trace", "--example", "enjoysport", "--limit", 1)
    payload = cli(*arguments, "--json").json
    assert payload["truncated"]
    assert len(payload["steps"]) == len(payload["result"]["general"]) == 1
    assert payload["result"]["general_count"] == 2
    text = cli(*arguments).out
    assert "… 2 steps not shown" in text
    assert "… and 1 more}" in text


def test_timeout_returns_the_completed_steps(cli, tmp_path):
    # Each negative row doubles G.
    rows = [["a"] * 60 + ["yes"]]
    rows += [["b" if n // 2 == pair else "a" for n in range(60)] + ["no"] for pair in range(30)]
    table = tmp_path / "doubling.csv"
    table.write_text("\n".join(map(",".join, [[f"x{n}" for n in range(61)], *rows])))
    cli("trace", "--example", "sky")  # Warm up the imports, which would count towards the timeout.
    result = cli("trace", table, "--timeout", 1.5, "--json")
    sizes = [step["general_count"] for step in result.json["steps"]]
    assert (result.status, result.json["partial"], result.json["consistent"]) == (3, True, None)
    assert 0 < len(sizes) < 31
    assert sizes == [2**n for n in range(len(sizes))]


def test_the_output_suffix_selects_the_format(cli, tmp_path):
    expected_prefixes = {
        "md": "## Candidate",
        "tex": "% To",
        "json": '{"algorithm"',
        "txt": "Candidate",
    }
    for suffix, start in expected_prefixes.items():
        path = tmp_path / f"trace.{suffix}"
        assert cli("trace", "--example", "enjoysport", "-o", path).out == ""
        assert path.read_text("utf-8").startswith(start)
    assert json.loads((tmp_path / "trace.json").read_text("utf-8"))["consistent"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_users_text_stays_text_in_markdown_and_in_a_notebook(algorithm):
    from markdown_it import MarkdownIt

    class ParsedPage(HTMLParser):
        def __init__(self, source):
            super().__init__()
            self.tags, self.text = set(), ""
            self.feed(source)

        def handle_starttag(self, tag, attrs):
            self.tags.add(tag)

        def handle_data(self, data):
            self.text += data

    trace = trace_markup_table(algorithm)
    for page in (
        ParsedPage(MarkdownIt().render(trace.to_markdown())),
        ParsedPage(trace._repr_html_()),
    ):
        assert not page.tags & {"script", "em", "a"}
        for line in trace.to_text().splitlines():
            if line.endswith("."):
                assert line.strip() in page.text
        assert all(value.replace("\\", "\\\\") in page.text for value in MARKUP_VALUES)


def test_the_latex_compiles(tmp_path):
    traces = [*map(trace_markup_table, ALGORITHMS), satvs.trace(example="rectangles", limit=3)]
    compile_latex("".join(trace.to_latex() for trace in traces), tmp_path)


@pytest.mark.parametrize("terms", [1, 2])
def test_member_counts_match_brute_force(terms):
    rng = random.Random(terms)
    for _ in range(60 // terms**2):
        case = make_random_case(rng, terms, noise=0, max_hypotheses=300)
        case.labels[:3] = [False] * len(case.labels[:3])
        problem = case.to_problem()
        counter = StepCounter(problem)
        bias = (problem.max_attributes, problem.forbidden_cubes, terms)
        steps = list(run_candidate_elimination(problem.dataset, *bias))
        for row_count, step in enumerate(steps):
            if step.changed:
                counter.add_prefix(row_count)
        assert [step.count for step in counter.attach_counts(steps)] == [
            len(replace(case, rows=case.rows[:size], labels=case.labels[:size]).members)
            for size in range(len(steps))
        ]


def test_two_terms_agree_with_learn_after_every_row():
    trace = satvs.trace(example="enjoysport", terms=2)
    listing = satvs.trace(example="enjoysport", terms=2, algorithm="list-then-eliminate")
    for row_count, (step, list_step) in enumerate(zip(trace.steps, listing.steps, strict=True), 1):
        summary = satvs.learn(trace.dataset.select_rows(slice(row_count)), terms=2).summary(0)
        assert step.count == list_step.count == summary.count
        assert set(step.specific) == {h for h, _ in summary.specific_concepts.concepts}
        assert set(step.general) == {h for h, _ in summary.general_concepts.concepts}


@pytest.mark.parametrize(
    ("order", "rows", "counts"),
    [("reverse", [4, 3, 2, 1], [64, 56, 12, 6]), ("4, 1", [4, 1, 2, 3], [64, 8, 8, 6])],
)
def test_order_replays_the_rows(cli, order, rows, counts):
    arguments = ("trace", "--example", "enjoysport", "--order", order)
    steps = cli(*arguments, "--json").json["steps"]
    assert [(step["row"], step["count"]) for step in steps] == list(zip(rows, counts, strict=True))
    assert "S1 = {<Sunny, Warm, High, Strong, Cool, Change>}" in cli(*arguments).out
    assert [step.row for step in satvs.trace(example="enjoysport", order=rows).steps] == rows


@pytest.mark.parametrize("order", ["backwards", "", "1,5", "0", "2,2", "1.5", "-1"])
def test_invalid_order_is_rejected(cli, order):
    result = cli("trace", "--example", "enjoysport", "--order", order)
    assert (result.status, result.out) == (2, "")
    assert "--order" in result.err


def test_timeout_in_a_count_keeps_every_step(cli, monkeypatch):
    def select_slow_backend(problem):
        if len(problem.dataset) <= 1:
            raise satvs.OutOfTime
        return select_backend(problem)

    monkeypatch.setattr("satvs.api.step_counter.select_backend", select_slow_backend)
    result = cli("trace", "--example", "enjoysport", "--terms", 2, "--json")
    assert (result.status, result.json["partial"], result.json["consistent"]) == (3, True, True)
    assert [step.get("count") for step in result.json["steps"]] == [None, 27_824, 23_858, 5867]


def test_timeout_before_the_initial_state_prints_a_partial_trace(cli, monkeypatch):
    def run_out_of_time(*_):
        yield from ()
        raise satvs.OutOfTime

    monkeypatch.setattr("satvs.api.traces.run_candidate_elimination", run_out_of_time)
    result = cli("trace", "--example", "enjoysport")
    assert result.status == 3
    assert "Partial: time ran out after 0 of 4 rows" in result.out
    assert cli("trace", "--example", "enjoysport", "--json").json["consistent"] is None
