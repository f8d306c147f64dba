"""The confusion matrix of a classifier."""

from satvs.render.document import Table

type ConfusionMatrix = dict[str, dict[str, int]]
"""For each label, the row count of each prediction."""


def tabulate_confusion(confusion: ConfusionMatrix) -> Table:
    """Return a table with a row for each label and a column for each prediction."""
    predictions = list(dict.fromkeys(name for counts in confusion.values() for name in counts))
    return Table(
        ([label, *(counts.get(p, 0) for p in predictions)] for label, counts in confusion.items()),
        ["label", *(f"predicted {prediction}" for prediction in predictions)],
    )
