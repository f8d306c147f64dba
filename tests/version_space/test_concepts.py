"""The concepts of S and G."""

import random
from collections import Counter

import satvs
from satvs import limits
from satvs.formulas.extension import ExtensionIndex, includes_extension, subtract_terms
from satvs.version_space.version_space import VersionSpace
from tests.brute import Column, make_random_case


def measure_length(case, hypothesis):
    return len(hypothesis), sum(map(case.count_conditions, hypothesis))


def test_extension_operations_match_brute_force():
    rng = random.Random(0)
    for _ in range(60):
        case = make_random_case(rng, terms=2, max_hypotheses=300)
        top, keys = case.to_dataset().schema.top, {}
        index = ExtensionIndex(top)
        subsets = [Column("", "closed", c.domain).list_value_sets("sets") for c in case.columns]
        previous_terms, previous_extension = [], frozenset()
        for _ in range(25):
            dnf = [tuple(map(rng.choice, subsets)) for _ in range(rng.randint(0, 5))]
            terms, extension = list(map(case.encode_term, dnf)), case.compute_extension(dnf)
            assert keys.setdefault(index.compute_key(terms), extension) == extension
            assert includes_extension(terms, previous_terms) == (previous_extension <= extension)
            complement = case.decode_hypothesis(list(subtract_terms(top, terms)))
            assert case.compute_extension(complement) == set(case.instances) - extension
            previous_terms, previous_extension = terms, extension
        assert len(set(keys.values())) == len(keys)


def test_concepts_match_brute_force():
    rng, merged_count = random.Random(1), 0
    for _ in range(60):
        case = make_random_case(rng, terms=rng.choice([1, 2, 2, 3]), max_hypotheses=500)
        summary = VersionSpace(case.to_problem()).summary(0)
        for actual, members in (
            (summary.specific_concepts, case.specific),
            (summary.general_concepts, case.general),
        ):
            expected_counts = Counter(map(case.compute_extension, members))
            assert actual.count == len(actual.concepts) == len(expected_counts), case
            for hypothesis, hypothesis_count in actual.concepts:
                shortest = case.decode_hypothesis(hypothesis)
                extension = case.compute_extension(shortest)
                assert shortest in members
                assert hypothesis_count == expected_counts[extension]
                assert measure_length(case, shortest) == min(
                    measure_length(case, h)
                    for h in members
                    if case.compute_extension(h) == extension
                )
            merged_count += len(members) - len(expected_counts)
    assert merged_count > 20


def test_text_pictures_and_report_show_each_concept_once(cli):
    arguments = ("--example", "enjoysport", "--terms", 2)
    payload = cli("learn", *arguments, "--json").json
    assert (payload["general_count"], payload["general_concept_count"]) == (28, 12)
    assert sum(concept["hypotheses"] for concept in payload["general_concepts"]) == 28
    text = cli("learn", *arguments).out
    assert "G, the most general (12 concepts, spelled by 28 hypotheses):" in text
    assert "3  Temp(Warm) ∨ Forecast(Same)\n" in text
    assert "Temp(Cold)" not in text
    page = satvs.report(example="enjoysport", terms=2).html
    for picture in (cli("draw", *arguments).out, page[page.index("<svg") : page.index("</svg>")]):
        assert picture.count('class="node"') == 1 + 12
        assert "(3 hypotheses)" in picture
        assert "Cold" not in picture


def test_limit_counts_concepts(cli):
    text = cli("learn", "--example", "enjoysport", "--terms", 2, "--limit", 5).out
    assert "… and 7 more" in text


def test_a_boundary_past_the_limit_has_no_concept_count(cli, monkeypatch):
    monkeypatch.setattr(limits, "GROUPED_HYPOTHESES", limits.Limit("members", 27))
    arguments = ("learn", "--example", "enjoysport", "--terms", 2)
    result = cli(*arguments, "--json")
    assert (result.status, result.json["general_concept_count"]) == (0, None)
    assert "(28 hypotheses, not all grouped into concepts)" in cli(*arguments).out
