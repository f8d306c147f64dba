"""The text of `learn`, `member` and `classify`, beyond the examples in the manual."""

from dataclasses import replace

import satvs
from satvs.render.writers import to_text
from satvs.version_space.boundary import BoundaryPrefix
from satvs.version_space.concepts import ConceptList
from satvs.version_space.view import build_summary_document, format_verdict


def test_omitted_members_hint_uses_flags_in_cli_and_keywords_in_python(cli):
    output = cli("learn", "--example", "enjoysport", "--limit", 1).out
    assert "  … and 1 more: --limit 0 or `enumerate --only general` lists them\n" in output
    space = satvs.learn(example="enjoysport")
    assert "limit=0" in to_text(build_summary_document(space.summary(1), space.problem))


def test_partial_summary_marks_each_unfinished_part():
    space = satvs.learn(example="enjoysport")
    general = BoundaryPrefix([], 0, is_complete=False)
    summary = replace(
        space.summary(),
        count=None,
        is_converged=None,
        general=general,
        general_concepts=ConceptList(),
    )
    lines = to_text(build_summary_document(summary, space.problem)).splitlines()
    assert lines[1] == "Partial: could not count how many of 973 hypotheses fit."
    assert lines[-3:] == [
        "G, the most general (partial: not computed):",
        "",
        "Partial: time ran out before it was known whether it has converged.",
    ]
    assert format_verdict(summary, space.problem) == "Some hypotheses fit the 4 rows."


def test_member_names_the_bias_and_caps_the_misclassified_rows(cli):
    options = ["--max-attributes", 1, "--given", "Sky=Sunny", "--noise", 1, "--limit", 1]
    result = cli("member", "--example", "enjoysport", "Sky=Rainy", *options)
    assert result.out.splitlines() == [
        "Not a member.",
        "In this language, no hypothesis of one term that meets --max-attributes and --given"
        " means the same.",
        "It mislabels 4 rows, and --noise allows 1:",
        "  row 1 (line 2) is positive, and it is rejected",
        "  … and 3 more",
    ]
