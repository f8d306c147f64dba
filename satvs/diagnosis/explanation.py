"""One-sentence explanations of conflicts, in terms of the row numbers that users see."""

from collections.abc import Sequence

import numpy as np

from satvs.messages import format_count
from satvs.model.dataset import Dataset
from satvs.model.problem import Problem


def find_row_indices(dataset: Dataset, row_numbers: Sequence[int]) -> list[int]:
    """Return the 0-based indices in `dataset` of the rows with these 1-based `row_numbers`."""
    indices: list[int] = np.searchsorted(dataset.row_numbers, row_numbers).tolist()
    return indices


def format_row_numbers(row_numbers: Sequence[int], max_count: int | None = None) -> str:
    """Return `row 3`, `rows 3, 5 and 7` or, above `max_count`, `rows 3, 5 and 18 more`."""
    items = [str(number) for number in row_numbers[:max_count]]
    if len(row_numbers) > len(items):
        items.append(f"{len(row_numbers) - len(items):,} more")
    if len(items) == 1:
        return f"row {items[0]}"
    return f"rows {', '.join(items[:-1])} and {items[-1]}"


def explain_conflict(problem: Problem, row_numbers: Sequence[int]) -> str:
    """Return a sentence that states why no hypothesis is consistent with `row_numbers`."""
    dataset = problem.dataset
    rows = find_row_indices(dataset, row_numbers)
    positives = [int(dataset.row_numbers[row]) for row in rows if dataset.labels[row]]
    negatives = [number for number in row_numbers if number not in positives]
    if len(positives) == len(negatives) == 1 and len(set(map(dataset.get_instance, rows))) == 1:
        same = "the same attributes" if dataset.binning is None else "the same binned attributes"
        return f"{format_row_numbers(row_numbers)} have {same} and opposite labels"
    constraints = _describe_bias(problem)
    if problem.noise:
        subject = f"whatever {' and '.join(constraints)}" if constraints else "every hypothesis"
        return (
            f"{subject} mislabels more than {problem.noise:,} of {format_row_numbers(row_numbers)}"
        )
    if not negatives:
        return f"nothing that {' and '.join(constraints)} accepts {format_row_numbers(positives)}"
    premise = " and ".join([*constraints, f"accepts {format_row_numbers(positives)}"])
    negative_text = format_row_numbers(negatives)
    if len(negatives) == 1:
        return f"whatever {premise} also accepts {negative_text}, which is negative"
    return f"whatever {premise} also accepts one of {negative_text}, which are negative"


def _describe_bias(problem: Problem) -> list[str]:
    """Return a verb phrase for each constraint that `problem` puts on a hypothesis."""
    phrases = []
    if problem.terms > 1:
        phrases.append(f"has at most {problem.terms} terms")
    if problem.max_attributes is not None:
        bound = format_count(problem.max_attributes, "attribute")
        phrases.append(f"tests at most {bound} in a term")
    if problem.forbidden_cubes:
        phrases.append("implies the given formula")
    return phrases
