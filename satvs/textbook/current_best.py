"""Current-best-hypothesis search: one formula, revised whenever it misclassifies a row.

S. Russell and P. Norvig, Artificial Intelligence: A Modern Approach (3rd edition), section 19.1.2.

    for each row x:
        while h mislabels one of the rows so far:
            if that row is a false negative:
                h ← the smallest generalisation that accepts it and no negative row so far
            else if some specialisation rejects it and keeps the positive rows so far:
                h ← the smallest such specialisation
            else:
                backtrack

The textbook backtracks chronologically, which is intractable on a real table. Here only the
inconsistent term is reverted, to its last version that covered no negative row, and the positive
rows that it loses are learned again. The search cannot cycle, since the new row rules out the
reverted generalisation. The minterm of a positive row is always available, so the search fails
only if two rows contradict each other.

Example: `satvs.trace(example="restaurant", algorithm="current-best")`
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from satvs.bitset import bools_to_mask, find_lowest_bit
from satvs.deadline import check_deadline
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.notation.logic import format_condition
from satvs.formulas.notation.vector import format_vector_entry
from satvs.messages import format_count
from satvs.model.coverage import RowBitmapIndex
from satvs.model.dataset import Dataset
from satvs.model.schema import Instance, Term
from satvs.model.term import make_minterm, replace_mask, subsumes_term
from satvs.textbook.steps import (
    Reason,
    Step,
    generalise_to_instance,
    iter_checking_deadline,
)


def run_current_best(dataset: Dataset, start: Sequence[Term] = ()) -> Iterator[Step]:
    """Yield the initial state with the terms `start`, then one step for each row of `dataset`.

    If two rows contradict each other, the search ends with a step that has no hypothesis.
    """
    search = _CurrentBestSearch(dataset, start)
    initial_reason = "The given formula." if start else "The formula that accepts nothing."
    step = Step((Reason(initial_reason),), hypothesis=search.make_hypothesis())
    yield step
    error_row = search.find_first_misclassified_row()
    for row, is_positive in iter_checking_deadline(enumerate(dataset.labels.tolist())):
        if row < error_row:
            yield step.copy_unchanged(
                f"h {'accepts' if is_positive else 'rejects'} the row already."
            )
            continue
        search.observe_rows_through(row)
        reasons = []
        while (error_row := search.find_first_misclassified_row()) <= row:
            check_deadline()
            if not dataset.labels[error_row]:
                change = search.specialise_term(error_row) or search.backtrack_term(error_row)
                reasons.append(Reason(f"False positive: {change}."))
            elif generalisation := search.generalise_term(error_row):
                location = "" if error_row == row else f" on row {dataset.row_numbers[error_row]}"
                reasons.append(Reason(f"False negative{location}: {generalisation}."))
            else:
                yield Step((Reason(search.describe_contradiction(error_row)),))
                return
        if subsumed_count := search.remove_subsumed_terms():
            reasons.append(
                Reason(f"Remove {format_count(subsumed_count, 'term')} that another now contains.")
            )
        step = Step(tuple(reasons), hypothesis=search.make_hypothesis())
        yield step


@dataclass(frozen=True, eq=False)
class _Disjunct:
    term: Term
    covered_rows: int
    """The bitset of the rows that `term` accepts."""
    previous: _Disjunct | None = None
    """The version before the last revision, for backtracking."""


class _CurrentBestSearch:
    """The hypothesis and the observed rows. Each revision method returns its description."""

    def __init__(self, dataset: Dataset, start: Sequence[Term]) -> None:
        self.dataset, self.schema = dataset, dataset.schema
        self.labels = bools_to_mask(dataset.labels)
        self.positives = self.negatives = 0
        self.bitmap_index = RowBitmapIndex(dataset.schema, dataset.codes)
        self.disjuncts = [self._make_disjunct(term) for term in iter_checking_deadline(start)]

    def make_hypothesis(self) -> Hypothesis:
        """Return the current hypothesis."""
        return Hypothesis(self.schema, tuple(d.term for d in self.disjuncts))

    def find_first_misclassified_row(self) -> int:
        """Return the index of the first misclassified row, or the row count if there is none."""
        accepted = reduce(or_, (d.covered_rows for d in self.disjuncts), 0)
        return find_lowest_bit(accepted ^ self.labels | 1 << len(self.dataset))

    def observe_rows_through(self, row: int) -> None:
        """Mark the rows up to and including index `row` as observed."""
        observed_rows = (2 << row) - 1
        self.positives, self.negatives = observed_rows & self.labels, observed_rows & ~self.labels

    def generalise_term(self, row: int) -> str | None:
        """Cover `row` by widening the fewest conditions of one term, or else by a new term.

        Return None if even the minterm of `row` covers an observed negative row.
        """
        x = self.dataset.get_instance(row)
        failure_counts = [_count_failed_conditions(d.term, x) for d in self.disjuncts]
        for term_index in sorted(range(len(self.disjuncts)), key=failure_counts.__getitem__):
            old = self.disjuncts[term_index]
            new = self._make_disjunct(generalise_to_instance(self.schema, old.term, x), old)
            if not new.covered_rows & self.negatives:
                self.disjuncts[term_index] = new
                return self._describe_edits(term_index, old.term, new.term)
        new = self._make_disjunct(make_minterm(x))
        if new.covered_rows & self.negatives:
            return None
        self.disjuncts.append(new)
        justification = (
            ", as no term can grow without a negative row" if len(self.disjuncts) > 1 else ""
        )
        return f"add the row as term {len(self.disjuncts)}{justification}"

    def specialise_term(self, row: int) -> str | None:
        """Exclude `row` from a term by the one condition that retains the most values.

        Return None if every such condition loses an observed positive row.
        """
        term_index, x = self._find_accepting_term(row), self.dataset.get_instance(row)
        old = self.disjuncts[term_index]
        covered_elsewhere = reduce(or_, (d.covered_rows for d in self.disjuncts if d is not old), 0)
        required_rows = old.covered_rows & self.positives & ~covered_elsewhere
        candidates = [
            (index, mask)
            for index, attribute in enumerate(self.schema)
            for value_set in attribute.find_specialisations(attribute.full_mask, x[index])
            if (mask := old.term[index] & value_set)
            and not required_rows & ~self.bitmap_index.cover_condition(index, mask)
        ]
        if not candidates:
            return None
        index, mask = max(candidates, key=lambda c: c[1].bit_count() / old.term[c[0]].bit_count())
        self.disjuncts[term_index] = self._make_disjunct(replace_mask(old.term, index, mask), old)
        return self._describe_edits(term_index, old.term, self.disjuncts[term_index].term)

    def backtrack_term(self, row: int) -> str:
        """Revert a term that accepts `row` until it covers no negative row, or remove it."""
        term_index = self._find_accepting_term(row)
        version: _Disjunct | None = self.disjuncts[term_index]
        undo_count = 0
        while version and version.covered_rows & self.negatives:
            version, undo_count = version.previous, undo_count + 1
        self.disjuncts[term_index : term_index + 1] = [version] if version else []
        changes = "the last change to" if undo_count == 1 else f"the last {undo_count} changes to"
        action = f"undo {changes}" if version else "remove"
        cause = "no specialisation fits the rows so far"
        return f"{cause}, so backtrack and {action} term {term_index + 1}"

    def remove_subsumed_terms(self) -> int:
        """Remove duplicate and subsumed terms, and return their number."""
        original = self.disjuncts
        distinct = {d.term: d for d in original}.values()
        self.disjuncts = [
            d
            for d in iter_checking_deadline(distinct)
            if not any(
                d.covered_rows & e.covered_rows == d.covered_rows
                and d is not e
                and subsumes_term(e.term, d.term)
                for e in distinct
            )
        ]
        return len(original) - len(self.disjuncts)

    def describe_contradiction(self, row: int) -> str:
        """Name the positive `row` and the first negative row with the same instance."""
        equal_rows = self.bitmap_index.cover_term(make_minterm(self.dataset.get_instance(row)))
        negative_row = find_lowest_bit(equal_rows & self.negatives)
        first, second = (self.dataset.row_numbers[r] for r in sorted((row, negative_row)))
        return f"Rows {first} and {second} have the same attributes and opposite labels."

    def _find_accepting_term(self, row: int) -> int:
        return next(
            term_index for term_index, d in enumerate(self.disjuncts) if d.covered_rows >> row & 1
        )

    def _make_disjunct(self, term: Term, previous: _Disjunct | None = None) -> _Disjunct:
        return _Disjunct(term, self.bitmap_index.cover_term(term), previous)

    def _describe_edits(self, term_index: int, original: Term, updated: Term) -> str:
        dropped, edits = [], []
        for attribute, old, new in zip(self.schema, original, updated, strict=True):
            if old == new:
                continue
            if new == attribute.full_mask:
                dropped.append(format_condition(attribute, old))
            elif old == attribute.full_mask:
                edits.append(f"add the test {format_condition(attribute, new)}")
            else:
                verb = "widen" if new & ~old else "narrow"
                edits.append(f"{verb} {attribute.name} to {format_vector_entry(attribute, new)}")
        if dropped:
            edits.append(f"drop the test{'s' * (len(dropped) > 1)} {', '.join(dropped)}")
        return (f"in term {term_index + 1}, " if len(self.disjuncts) > 1 else "") + "; ".join(edits)


def _count_failed_conditions(term: Term, x: Instance) -> int:
    """Return the number of conditions of `term` that the instance `x` fails."""
    return sum(not mask >> value_code & 1 for mask, value_code in zip(term, x, strict=True))
