"""The result of a rule search, and its statistics on the training rows."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache, cached_property, partial
from typing import Any, Literal

import numpy as np

from satvs.bitset import IndexArray, bools_to_mask, find_lowest_bit, mask_to_bools
from satvs.formulas.hypothesis import Hypothesis
from satvs.model.coverage import RowBitmapIndex, find_overlap
from satvs.model.dataset import Dataset
from satvs.model.schema import Term
from satvs.model.term import count_conditions, iter_conditions


@dataclass(frozen=True)
class SearchResult:
    """The final state of a search. `EvaluatedRuleSet` documents the fields."""

    terms: tuple[Term, ...]
    minimised: Literal["terms", "errors", "terms within errors", "description"]
    lower_bound: int
    _: KW_ONLY
    proved: bool
    finished: bool
    terms_proved: bool = False
    is_partial_cover: bool = False
    alternatives: Sequence[tuple[Term, ...]] | None = None
    """The other minimum covers; None unless their enumeration was requested."""
    has_more: bool = False
    max_errors: int | None = None
    max_terms: int | None = None


@dataclass(frozen=True)
class Rule:
    """One term, and the numbers of training rows that it covers."""

    hypothesis: Hypothesis
    covers: int
    """Positive rows."""
    alone: int
    """Positive rows that no other rule of the set covers."""
    wrong: int
    """Negative rows."""
    depends_on_missing: tuple[str, ...]
    """The attributes in which a missing value determines whether the rule fires."""

    def to_json(self) -> dict[str, Any]:
        counts = {"covers": self.covers, "alone": self.alone, "wrong": self.wrong}
        return self.hypothesis.to_json() | counts | {"missing": list(self.depends_on_missing)}


class EvaluatedRuleSet:
    """A `SearchResult` evaluated on its dataset: everything that views and `RuleSet` read."""

    def __init__(self, dataset: Dataset, result: SearchResult, limit: int | None = None) -> None:
        self.dataset = dataset
        self.limit = limit
        """The maximum length of each list of rows. 0 is unlimited; None is 20 in the text only."""
        self.label = str(dataset.positive)
        self.terms = len(result.terms)
        self.minimised = result.minimised
        self.lower_bound = result.lower_bound
        """A bound on the errors if those were `minimised`, and otherwise on the terms."""
        self.proved = result.proved
        self.terms_proved = result.terms_proved
        """Whether the term count is optimal, which may be known before the rest is `proved`."""
        self.finished = result.finished
        """Whether the search ended before the deadline."""
        self.is_partial_cover = result.is_partial_cover
        """Whether the deadline interrupted the greedy cover, leaving positive rows uncovered."""
        self.enumerates_all = result.alternatives is not None
        self.has_more = result.has_more
        """Whether `solutions` may lack some of the requested minimum covers."""
        self.max_errors = result.max_errors
        """The requested bound on the errors, if any. See `meets_error_bound`."""
        self.max_terms = result.max_terms
        """The requested bound on the terms, if any."""
        self._result = result
        self._positive_rows = bools_to_mask(dataset.labels)
        self._index = RowBitmapIndex(dataset.schema, dataset.codes)

    @cached_property
    def hypothesis(self) -> Hypothesis:
        """The rules as one formula, by decreasing number of covered positive rows."""
        terms = sorted(self._result.terms, key=self._compute_sort_key)
        return Hypothesis(self.dataset.schema, tuple(terms))

    @cached_property
    def solutions(self) -> list[Hypothesis]:
        """`hypothesis`, then any other enumerated minimum covers by increasing condition count."""
        schema, get_sort_key = self.dataset.schema, cache(self._compute_sort_key)
        get_condition_count = cache(partial(count_conditions, schema))
        covers = [tuple(sorted(c, key=get_sort_key)) for c in self._result.alternatives or ()]
        covers.sort(key=lambda terms: sum(map(get_condition_count, terms)))
        return [self.hypothesis, *(Hypothesis(schema, terms) for terms in covers)]

    @property
    def tests(self) -> int:
        """The total number of conditions."""
        return sum(count_conditions(self.dataset.schema, term) for term in self._result.terms)

    @cached_property
    def rules(self) -> list[Rule]:
        return self.get_rules(self.hypothesis)

    def get_rules(self, solution: Hypothesis) -> list[Rule]:
        """Return the rules of `solution`, which is one of `solutions`, with their statistics."""
        extents = [self._index.cover_term(term) for term in solution.terms]
        unshared_rows = self._positive_rows & ~find_overlap(extents)
        return [
            Rule(
                Hypothesis(solution.schema, (term,)),
                covers=(extent & self._positive_rows).bit_count(),
                alone=(extent & unshared_rows).bit_count(),
                wrong=(extent & ~self._positive_rows).bit_count(),
                depends_on_missing=self._find_missing_dependencies(term, extent),
            )
            for term, extent in zip(solution.terms, extents, strict=True)
        ]

    @cached_property
    def misclassified_rows(self) -> IndexArray:
        """The indices in `dataset` of the misclassified rows."""
        rows = self._index.cover_terms(self._result.terms) ^ self._positive_rows
        return np.flatnonzero(mask_to_bools(rows, len(self.dataset)))

    @property
    def errors(self) -> int:
        return len(self.misclassified_rows)

    @property
    def meets_error_bound(self) -> bool:
        """False if the deadline passed before any rule set within `max_errors` was found."""
        return self.max_errors is None or self.errors <= self.max_errors

    @property
    def wrong_rows(self) -> list[int]:
        """`misclassified_rows` as row numbers."""
        row_numbers: list[int] = self.dataset.row_numbers[self.misclassified_rows].tolist()
        return row_numbers

    @cached_property
    def contradictory_rows(self) -> list[IndexArray]:
        """The groups of indices in `dataset` with equal attribute values and both labels."""
        return self.dataset.find_contradictions() if self.errors else []

    @property
    def contradictions(self) -> list[list[int]]:
        """`contradictory_rows` as row numbers."""
        return [self.dataset.row_numbers[rows].tolist() for rows in self.contradictory_rows]

    def to_json(self) -> dict[str, Any]:
        row_lists: dict[str, list[Any]] = {
            "contradictions": self.contradictions,
            "wrong_rows": self.wrong_rows,
        }
        is_truncated = any(len(rows) > (self.limit or len(rows)) for rows in row_lists.values())
        return {
            "terms": self.terms,
            "tests": self.tests,
            "lower_bound": self.lower_bound,
            "errors": self.errors,
            "meets_error_bound": self.meets_error_bound,
            "proved": self.proved,
            "terms_proved": self.terms_proved,
            "minimised": self.minimised,
            "solutions": [solution.to_json() for solution in self.solutions],
            "rules": [rule.to_json() for rule in self.rules],
            **{key: rows[: self.limit or None] for key, rows in row_lists.items()},
            "truncated": is_truncated or self.has_more,
        }

    def _compute_sort_key(self, term: Term) -> tuple[int, int, Term]:
        rows = self._index.cover_term(term) & self._positive_rows
        return -rows.bit_count(), find_lowest_bit(rows), term

    def _find_missing_dependencies(self, term: Term, extent: int) -> tuple[str, ...]:
        names = []
        for attribute_index, mask in iter_conditions(self.dataset.schema, term):
            attribute = self.dataset.schema[attribute_index]
            if mask & attribute.missing_mask:
                missing_rows = self._index.cover_condition(attribute_index, attribute.missing_mask)
                is_dependent = bool(extent & missing_rows)
            else:
                is_dependent = attribute.depends_on_missing(mask)
            if is_dependent and attribute.has_missing:
                names.append(attribute.name)
        return tuple(names)
