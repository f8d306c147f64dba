"""`check` against brute force, and on the forms in which people and programs write S and G."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest

import satvs
from tests.brute import accepts, make_random_case

SUNNY, WARM = ["Sunny", *"?????"], ["?", "Warm", *"????"]
SPECIFIC = ["Sunny", "Warm", "?", "Strong", "?", "?"]


def test_verdicts_and_reasons_match_brute_force():
    rng, reason_kinds = random.Random(0), set()
    for _ in range(70):
        case = make_random_case(rng, bias=False, max_hypotheses=300)
        dataset, after = case.to_dataset(), rng.randint(0, len(case.rows))
        prefix = replace(case, rows=case.rows[:after], labels=case.labels[:after])
        key = rng.choice(["specific", "general"])
        boundary = [h for h in prefix.hypotheses if h in getattr(prefix, key)]
        members = [h for h in prefix.hypotheses if h in prefix.members]
        submitted = [h for h in boundary if rng.random() < 0.8]
        for hypotheses in (members, prefix.hypotheses):
            submitted += rng.sample(hypotheses, min(len(hypotheses), rng.choice([0, 0, 1, 2])))
        texts = [
            satvs.Hypothesis(dataset.schema, tuple(map(case.encode_term, h))).logic
            for h in submitted
        ]
        options = {"language": case.language, "terms": case.terms, "noise": case.noise}
        result = satvs.check(dataset, after=after, **{key: ", ".join(texts)}, **options)

        def compute_extensions(hypotheses, case=case):
            return {case.compute_extension(case.decode_hypothesis(h)) for h in hypotheses}

        expected, actual = (set(map(case.compute_extension, h)) for h in (boundary, submitted))
        report = getattr(result, key)
        assert result.correct == (expected == actual), case
        assert compute_extensions(report.missing) == expected - actual, case
        assert len(report.missing) == len(expected - actual)
        assert compute_extensions(h for h, _ in report.extra) == actual - expected, case
        for hypothesis, reason in report.extra:
            terms = case.decode_hypothesis(hypothesis)
            if len(prefix.find_misclassified_rows(terms)) > case.noise:
                verb, row_number = re.match(r"(accepts|rejects) rows? (\d+)", reason).groups()
                row, label = case.rows[int(row_number) - 1], case.labels[int(row_number) - 1]
                assert accepts(terms, row) == (verb == "accepts") != label
                reason_kinds.add(verb)
            else:
                other, relation = reason.split(" fits too, and is more ")
                comparison = satvs.compare(other, hypothesis.logic, dataset)
                assert (relation, comparison.relation) == (key, f"more-{key}")
                reason_kinds.add(key)
    assert reason_kinds == {"accepts", "rejects", "specific", "general"}


def test_a_common_mistake_is_explained(cli, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("x,y,z,c\na,a,a,yes\nb,a,b,no\na,b,b,no\nb,b,a,no\n")
    result = cli("check", table, "--general", "<a, ?, ?>, <?, a, a>", "--json")
    assert (result.status, result.json["correct"]) == (1, False)
    assert "specific" not in result.json
    general = result.json["general"]
    assert general["extra"] == [{"logic": "x(a)", "reason": "accepts row 3, which is negative"}]
    assert {h["vector"] for h in general["missing"]} == {"<a, a, ?>", "<a, ?, a>"}
    assert cli("check", table, "--general", "<a,?,?>, <?,?,a>", "--after", 2).status == 0
    assert cli("check", table, "--general", "{}", "--limit", 1, "--json").json["truncated"]


@pytest.mark.parametrize(
    "general",
    [
        "G4 = {<Sunny, ?, ?, ?, ?, ?>,\n      <?, Warm, ?, ?, ?, ?>}",
        "G: <sunny,?,?,?,?,?> <?,warm,?,?,?,?>",
        "⟨Sunny,?,?,?,?,?⟩; ⟨?,Warm,?,?,?,?⟩",
        "(Sunny, ?, ?, ?, ?, ?), (?, Warm, ?, ?, ?, ?)",
        "Temp(Warm)\r\nSky = Sunny\r\n~Temp(Cold)\r\n",
        f"Final General_h:\n{[SUNNY, WARM]}",
        f"G[4]: { ({tuple(SUNNY), tuple(WARM)}) }",
        str([tuple(SUNNY), tuple(WARM)]),
        str((tuple(SUNNY), tuple(WARM))),
        f"{SUNNY}\n{WARM}",
        str(np.array([SUNNY, WARM])),
        repr(np.array([SUNNY, WARM])),
        str([list(np.array(SUNNY)), list(np.array(WARM))]),
        [SUNNY, WARM],
        np.array([SUNNY, WARM]),
        ["Sky(Sunny)", "<?, Warm, ?, ?, ?, ?>"],
        satvs.learn(example="enjoysport").general,
    ],
    ids=lambda _: "",
)
def test_accepted_forms_of_a_boundary(general):
    assert satvs.check(example="enjoysport", general=general).correct


@pytest.mark.parametrize(
    "specific",
    [
        SPECIFIC,
        str(SPECIFIC),
        str([f" {entry}" for entry in SPECIFIC]),
        "S4: {Sunny, Warm, ?, Strong, ?, ?}",
        "Sunny, Warm, ?, Strong, ?, ?",
        "Final Specific_h:\n['Sunny' 'Warm' '?'\n 'Strong' '?' '?']",
        "Sky(Sunny) &\n Temp(Warm)\n & Wind(Strong)",
        satvs.learn(example="enjoysport").specific[0],
    ],
    ids=lambda _: "",
)
def test_one_hypothesis_is_a_boundary(specific):
    assert satvs.check(example="enjoysport", specific=specific).correct


@pytest.mark.parametrize("entry", ["0", "ϕ", "∅", "Ø", None])
def test_spellings_of_the_empty_hypothesis(entry):
    for specific in ([entry] * 6, str([entry] * 6)):
        assert satvs.check(example="enjoysport", specific=specific, after=0).correct


def test_a_lone_empty_set_symbol_also_denotes_an_empty_boundary():
    assert satvs.check(example="sky", specific="S3 = Ø", general="∅").correct
    assert satvs.check(example="sky", specific="Ø", after=0).correct
    assert not satvs.check(example="sky", specific="{}", after=0).correct


def test_a_list_of_intervals_is_one_vector():
    general = "[[[3, 8], [2, 7]], [[2, 8], [2, 5]]]"
    assert satvs.check(example="rectangles", specific="[[4, 6], [3, 5]]", general=general).correct


@pytest.mark.parametrize(
    "options",
    [
        ("--example", "enjoysport", "--terms", 2),
        ("--example", "enjoysport", "--language", "unbiased", "--order", "3,1"),
        ("--example", "rectangles", "--order", "reverse", "--ascii"),
        ("--example", "sky"),
    ],
)
def test_every_step_that_trace_prints_is_correct(cli, options):
    sections = cli("trace", *options, "--limit", 0).out.split("\n\n")[1:-1]
    assert len(sections) > 3
    for section in sections:
        row_number = int((re.match(r"Row (\d+)", section) or [0, 0])[1])
        specific, general = re.search(r"(S\d+ = .*)(G\d+ = .*)Members", section, re.S).groups()
        submission = ("--specific", specific, "--general", general, "--after", row_number)
        assert cli("check", *options, *submission).status == 0, section


def test_a_formula_outside_the_language_is_wrong():
    result = satvs.check(example="enjoysport", general="Sky(Sunny) | Temp(Warm)")
    assert "no hypothesis of this language" in result.general.extra[0].reason
    assert len(result.general.missing) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "--specific, --general or both"),
        (("--general", "<Sunny, ?>"), "--general: .*2 entries for 6"),
        (("--specific", "<Suny, ?, ?, ?, ?, ?>"), "did you mean 'Sunny'"),
        (("--general", "{}", "--after", 5), "--after: there is no row 5"),
        (("--general", "{}", "--order", "1,1"), "row 1 twice"),
    ],
)
def test_invalid_input_names_the_cause(cli, arguments, message):
    result = cli("check", "--example", "enjoysport", *arguments)
    assert result.status == 2
    assert re.search(message, result.err)
