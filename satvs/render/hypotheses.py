"""A list of hypotheses as a document block."""

from collections.abc import Iterable, Sequence

from satvs.formulas.hypothesis import Hypothesis
from satvs.render.document import Block, Formula, Item, ItemList, Table

_MAX_TABLE_WIDTH = 96


def tabulate_hypotheses(hypotheses: Iterable[Hypothesis]) -> Block:
    """Show `hypotheses` as logic and as vectors: in two columns if those fit, or else stacked."""
    rows = [
        [Formula(text) for text in (hypothesis.logic, hypothesis.vector) if text is not None]
        for hypothesis in hypotheses
    ]
    width = sum(max(len(cell.text) for cell in column) for column in zip(*rows, strict=False))
    if len(set(map(len, rows))) == 1 and width <= _MAX_TABLE_WIDTH:
        return Table(rows)
    return ItemList((Item(logic, vectors) for logic, *vectors in rows), child_indent=4)


def tabulate_concepts(concepts: Sequence[tuple[Hypothesis, int | None]]) -> Block:
    """Show each concept, and its number of hypotheses unless that is always one or unknown."""
    if all(count in (None, 1) for _, count in concepts):
        return tabulate_hypotheses(hypothesis for hypothesis, _ in concepts)
    rows: list[list[Formula | int]] = [[count or 1, Formula(h.logic)] for h, count in concepts]
    return Table(rows, ["hypotheses", "concept"])
