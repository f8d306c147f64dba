"""The version space of the unbiased language, in closed form.

The rows fix the labels of their instances, and every other instance is free. So with `u` unseen
instances there are 2ᵘ members, of which exactly half accept each unseen instance.

Reference: T. M. Mitchell, Machine Learning (1997), section 2.7.2.

>>> import satvs
>>> satvs.learn(example="enjoysport", language="unbiased").count() == 2**92
True
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any, Literal, NoReturn, override

import numpy as np

from satvs import limits
from satvs.bitset import BoolArray, bools_to_mask
from satvs.deadline import check_deadline, iter_with_timeout, run_with_timeout
from satvs.encoding.instance_cnf import iter_instance_cnf_chunks
from satvs.errors import EmptySpaceError, InputError, LimitError
from satvs.formulas.binding import bind_formulas
from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.normal_form import expand_to_dnf
from satvs.formulas.notation.instance_values import decode_instance
from satvs.messages import log_warning, log_work
from satvs.model.dataset import Dataset
from satvs.model.evaluation import evaluate_formula
from satvs.model.formula import Formula
from satvs.model.instance_space import UNBIASED_OPTION, InstanceSpace
from satvs.model.problem import Problem, validate_count, validate_limit
from satvs.tables.options import TableSource
from satvs.version_space.active.query_domain import parse_validity_constraint
from satvs.version_space.active.suggestion import Suggestion
from satvs.version_space.anytime_count import CountResult
from satvs.version_space.backends.batch import HypothesisBatch
from satvs.version_space.boundary import Boundary
from satvs.version_space.classification import Classification, Vote
from satvs.version_space.concepts import collect_concepts
from satvs.version_space.membership import Membership, make_membership
from satvs.version_space.summary import Summary, make_unknown_summary
from satvs.version_space.unbiased.layout import InstanceBitLayout
from satvs.version_space.version_space import SpaceDefinition, VersionSpace
from satvs.version_space.voting import make_vote


class UnbiasedSpace(VersionSpace):
    """The sets of instances that are consistent with `problem.dataset`. It needs no backend."""

    def __init__(self, problem: Problem, timeout: float | None = None) -> None:
        super().__init__(problem, timeout, SpaceDefinition("sets"))
        dataset = problem.dataset
        self._instances = InstanceSpace(problem.schema)
        row_instances, size = self._instances.encode_rows(dataset.codes), self._instances.size
        self._is_positive = np.bincount(row_instances[dataset.labels], minlength=size) > 0
        self._is_negative = np.bincount(row_instances[~dataset.labels], minlength=size) > 0
        self._is_unseen = ~(self._is_positive | self._is_negative)
        self._layout = InstanceBitLayout(self._instances)
        self.specific = self._make_boundary(self._is_positive, is_negated=False)
        self.general = self._make_boundary(~self._is_negative, is_negated=True)
        log_work("unbiased closed form", instances=size, unseen=int(self._is_unseen.sum()))

    @override
    def is_consistent(self) -> bool:
        return not (self._is_positive & self._is_negative).any()

    @override
    def is_converged(self) -> bool:
        return self.count() == 1

    @override
    def count(self) -> int:
        return int(self.is_consistent()) << int(self._is_unseen.sum())

    @override
    def count_until_timeout(self) -> CountResult:
        return CountResult(self.count(), self.count())

    @override
    def summary(self, limit: int | None = 20) -> Summary:
        validate_limit(limit)
        dataset = self.problem.dataset
        for rows in dataset.find_contradictions()[:1]:
            other_row = rows[dataset.labels[rows] != dataset.labels[rows[0]]][0]
            first, second = dataset.row_numbers[[rows[0], other_row]]
            log_warning(f"rows {first} and {second} are one instance with both labels")
        specific, general = self.specific.compute_prefix(1), self.general.compute_prefix(1)
        return replace(
            make_unknown_summary(self.problem),
            is_consistent=self.is_consistent(),
            is_converged=self.is_converged(),
            count=self.count(),
            hypothesis_space=1 << self._instances.size,
            noise=0,
            specific=specific,
            general=general,
            specific_concepts=collect_concepts(self.specific, specific, max_terms=1),
            general_concepts=collect_concepts(self.general, general, max_terms=1),
        )

    @override
    def sample(self, size: int, seed: int | None = None) -> HypothesisBatch:
        size = validate_count("sample", size, minimum=1)
        limits.SAMPLES.check(size)
        limits.LITERALS.check(size * self._instances.size, "sample")
        self._require_consistency()
        positives, unseen = bools_to_mask(self._is_positive), bools_to_mask(self._is_unseen)
        draw_bits = partial(random.Random(seed).getrandbits, self._instances.size)
        return self._layout.make_batch([positives | unseen & draw_bits() for _ in range(size)])

    @override
    def member(self, formula: Any) -> Membership:
        def check_formula() -> Membership:
            # A closed domain has no value to add, so the schema stays as it is.
            schema, (bound_formula,) = bind_formulas([formula], self.problem.schema)
            hypothesis = self._make_hypothesis(bound_formula)
            return make_membership(self.problem, schema, bound_formula, hypothesis)

        return run_with_timeout(check_formula, self.timeout)

    @override
    def classify(self, rows: TableSource, **options: Any) -> Classification:
        def classify_rows() -> Classification:
            encoded_rows = self._read_rows(rows, options)
            ranges = zip(encoded_rows.low.tolist(), encoded_rows.high.tolist(), strict=True)
            votes = [compute_vote(tuple(low), tuple(high)) for low, high in ranges]
            return Classification(encoded_rows, votes)

        @cache
        def compute_vote(low_codes: tuple[int, ...], high_codes: tuple[int, ...]) -> Vote:
            check_deadline()
            completions = half_votes[self._instances.encode_completions(low_codes, high_codes)]
            return make_half_vote(int(completions.min()), int(completions.max()))

        @cache
        def make_half_vote(min_halves: int, max_halves: int) -> Vote:
            return make_vote(total * min_halves // 2, total * max_halves // 2, total)

        self._require_consistency()
        total, half_votes = self.count(), 2 * self._is_positive + self._is_unseen
        return run_with_timeout(classify_rows, self.timeout)

    @override
    def suggest(
        self, pool: TableSource = None, *, valid: str | None = None, **options: Any
    ) -> Suggestion:
        """Every unseen instance halves the space, so return the first that satisfies `valid`."""
        self._require_consistency()
        schema, total = self.problem.schema, self.count()
        constraint = parse_validity_constraint(valid, self.problem)
        is_valid = self._evaluate_instances(constraint)
        if pool is not None:
            return self._suggest_pool_row(self.classify(pool, **options), is_valid)
        codes = self._instances.decode_indices(np.flatnonzero(self._is_unseen & is_valid))
        if not len(codes):
            return Suggestion(None, None, total, proved=True)
        missing_counts = (codes == [len(attribute.values) for attribute in schema]).sum(axis=1)
        instance = tuple(codes[missing_counts.argmin()].tolist())
        return Suggestion(decode_instance(schema, instance), total // 2, total, proved=True)

    @override
    def iter_dimacs_chunks(self, format: Literal["dimacs", "wcnf"] = "dimacs") -> Iterator[str]:
        super().iter_dimacs_chunks(format)  # This validates `format`, and encodes nothing.
        chunks = iter_instance_cnf_chunks(self.problem.dataset, is_weighted=format == "wcnf")
        return iter_with_timeout(chunks, self.timeout)

    @override
    def diagnose(self, limit: int | None = 20) -> NoReturn:
        raise InputError(t"diagnose does not take {UNBIASED_OPTION}")

    @override
    def with_problem(self, problem: Problem) -> VersionSpace:
        return UnbiasedSpace(problem, self.timeout)

    @override
    def __reduce__(self) -> tuple[Any, ...]:
        return UnbiasedSpace, (self.problem, self.timeout)

    @override
    def _get_backend(self) -> NoReturn:
        raise InputError(t"with {UNBIASED_OPTION}, a hypothesis is a set and has no tests to count")

    @override
    def _enumerate_members(self) -> Iterator[HypothesisBatch]:
        positives, unseen = bools_to_mask(self._is_positive), bools_to_mask(self._is_unseen)
        subset, has_next = 0, self.is_consistent()
        while has_next:
            yield self._layout.make_batch([positives | subset])
            subset = subset - unseen & unseen  # The next subset of `unseen`, in ascending order.
            has_next = subset != 0

    @override
    def _get_bias_options(self) -> dict[str, object]:
        return super()._get_bias_options() | {"language": "unbiased"}

    @override
    def _with_dataset(self, dataset: Dataset, added_given: tuple[str, ...] = ()) -> VersionSpace:
        return self.with_problem(replace(self.problem, dataset=dataset.with_language("sets")))

    def _require_consistency(self) -> None:
        if not self.is_consistent():
            raise EmptySpaceError

    def _suggest_pool_row(self, votes: Classification, is_valid: BoolArray) -> Suggestion:
        """Return the first row whose completions are all unseen and marked in `is_valid`."""
        pool, total = votes.encoded_rows, self.count()
        for row, (vote, cells) in enumerate(zip(votes, pool.table.iter_rows(), strict=True)):
            if vote.yes in (None, 0, total):
                continue
            low_codes, high_codes = tuple(pool.low[row].tolist()), tuple(pool.high[row].tolist())
            if is_valid[self._instances.encode_completions(low_codes, high_codes)].all():
                cells_by_name = dict(zip(pool.table.names, cells, strict=True))
                values = {each.name: cells_by_name.get(each.name) for each in self.problem.schema}
                return Suggestion(values, vote.yes, total, proved=True, row=row + 1)
        return Suggestion(None, None, total, proved=all(vote.yes is not None for vote in votes))

    def _make_hypothesis(self, formula: Formula) -> Hypothesis:
        """Return `formula` as a DNF, or as its instances if that is past the limit."""
        schema = self.problem.schema
        try:
            return Hypothesis(schema, tuple(expand_to_dnf(formula, schema)))
        except LimitError:
            return self._layout.decode_row(bools_to_mask(self._evaluate_instances(formula)))

    def _evaluate_instances(self, formula: Formula) -> BoolArray:
        codes = self._instances.decode_indices(np.arange(self._instances.size))
        return evaluate_formula(formula, self.problem.schema, codes)

    def _make_boundary(self, is_accepted: BoolArray, is_negated: bool) -> Boundary:
        def is_equivalent(formula: object) -> bool:
            _, (bound_formula,) = bind_formulas([formula], self.problem.schema)
            return np.array_equal(self._evaluate_instances(bound_formula), is_accepted)

        layout = InstanceBitLayout(self._instances, is_negated)
        batches = [layout.make_batch([bools_to_mask(is_accepted)])] if self.is_consistent() else []
        return _SingletonBoundary(self, batches, is_equivalent)


class _SingletonBoundary(Boundary):
    """S or G of `space`. `batches` has its only member, or nothing if `space` is empty."""

    def __init__(
        self,
        space: VersionSpace,
        batches: list[HypothesisBatch],
        is_equivalent: Callable[[object], bool],
    ) -> None:
        super().__init__(space.problem, batches.__iter__, space.timeout)
        self._is_equivalent = is_equivalent

    @override
    def __contains__(self, formula: object) -> bool:
        return self._is_equivalent(formula) and bool(self)
