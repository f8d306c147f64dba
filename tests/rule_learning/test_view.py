"""The text of `rules`, beyond the examples in the manual."""

import satvs


def test_many_solutions_are_summarised_before_their_list():
    # `k` is needed for the first row. Any one of six copies of a column explains the second.
    copies = {f"c{index}": ["p", "q", "p"] for index in range(6)}
    columns = {"k": ["u", "v", "v"], "same": ["s"] * 3} | copies | {"label": ["yes", "yes", "no"]}
    text = str(satvs.rules(columns, all=True))
    summary = text[: text.index("Solution 1 of 6")]
    assert "All test: k\n" in summary and "None tests: same\n" in summary
    assert "c5 (16.7%)" in summary and "7 different rules, 1 in all of them:\n    k(u)" in summary
