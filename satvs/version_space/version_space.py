"""`VersionSpace`: the public interface to the set of hypotheses consistent with a dataset.

Reference: T. M. Mitchell, "Generalization as Search", Artificial Intelligence, 1982.
"""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal

from satvs import limits
from satvs.deadline import iter_with_timeout, limit_time, run_with_timeout
from satvs.errors import EmptySpaceError, InputError
from satvs.files import PathLike, open_atomic
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import Option
from satvs.model.dataset import Dataset
from satvs.model.problem import Problem, validate_count, validate_limit
from satvs.model.schema import Language
from satvs.tables.options import FileOptions, TableSource, reject_unknown_options
from satvs.tuning import TUNING
from satvs.version_space.agreement import count_usage
from satvs.version_space.anytime_count import CountResult, count_until_deadline
from satvs.version_space.backends.base import Backend
from satvs.version_space.backends.batch import HypothesisBatch
from satvs.version_space.backends.selection import select_backend
from satvs.version_space.boundary import Boundary
from satvs.version_space.summary import Summary, compute_summary
from satvs.version_space.tolerance import Tolerance, find_optimal_hypothesis
lazy from satvs.diagnosis.result import Diagnosis
lazy from satvs.diagnosis.run import diagnose_problem
lazy from satvs.encoding.dimacs_writer import iter_cnf_chunks, iter_wcnf_chunks
lazy from satvs.formulas.background_constraint import bind_constraint
lazy from satvs.model.binning import bin_dataset
lazy from satvs.render.dot import render_dot
lazy from satvs.render.notebook import wrap_output
lazy from satvs.render.svg import render_svg
lazy from satvs.tables.concatenation import append_row, concatenate_datasets
lazy from satvs.tables.row_encoder import EncodedRows, read_encoded_rows
lazy from satvs.version_space.active.query_selection import (
    suggest_instance,
    suggest_pool_row,
)
lazy from satvs.version_space.active.suggestion import Suggestion
lazy from satvs.version_space.backends.cnf import CnfBackend
lazy from satvs.version_space.binned_membership import check_binned_membership
lazy from satvs.version_space.classification import Classification
lazy from satvs.version_space.diagram import build_diagram
lazy from satvs.version_space.membership import Membership
lazy from satvs.version_space.voting import compute_votes


@dataclass(frozen=True)
class SpaceDefinition:
    """The options whose effect depends on the dataset, retained to extend it by more rows."""

    language: Language = "conjunction"
    given: tuple[str, ...] = ()
    tolerance: Tolerance | None = None


def make_version_space(
    problem: Problem, timeout: float | None, definition: SpaceDefinition
) -> VersionSpace:
    """Return the space of `problem`. A tolerance in `definition` replaces `problem.noise`."""
    if (tolerance := definition.tolerance) is None:
        return VersionSpace(problem, timeout, definition)
    with limit_time(timeout):
        best, fewest_errors = find_optimal_hypothesis(problem, tolerance)
    problem = replace(problem, noise=fewest_errors + tolerance.count_rows(len(problem.dataset)))
    return VersionSpace(problem, timeout, definition, known_member=best)


class VersionSpace:
    """The hypotheses that are consistent with `problem`. Immutable, and evaluated lazily.

    Each query has `timeout` seconds, and returns an exact result or raises `OutOfTime`. Only
    `summary`, `count_until_timeout`, `diagnose` and the pictures return partial results, which
    they mark as such.
    """

    def __init__(
        self,
        problem: Problem,
        timeout: float | None = None,
        definition: SpaceDefinition | None = None,
        known_member: Hypothesis | None = None,
    ) -> None:
        self.problem = problem
        self.timeout = timeout
        self._definition = definition or SpaceDefinition()
        self._known_member = known_member
        self._backend: Backend | None = None
        self.specific = Boundary(problem, lambda: self._get_backend().enumerate_specific(), timeout)
        """S: the most specific members."""
        self.general = Boundary(problem, lambda: self._get_backend().enumerate_general(), timeout)
        """G: the most general members."""

    # Size and status

    @property
    def noise(self) -> int:
        """The error bound in force."""
        return self.problem.noise

    @property
    def fewest_errors(self) -> int | None:
        """The fewest errors of any hypothesis, if the space was defined by `tolerance`."""
        if (tolerance := self._definition.tolerance) is None:
            return None
        return self.noise - tolerance.count_rows(len(self.problem.dataset))

    def is_consistent(self) -> bool:
        """Return whether the space has a member."""
        return self._run_query(lambda backend: backend.is_consistent())

    def is_converged(self) -> bool:
        """Return whether the space is non-empty and all members accept the same instances."""
        return self._run_query(lambda backend: backend.is_consistent() and backend.is_converged())

    def count(self) -> int:
        """Count the members without enumerating them."""
        return self._run_query(lambda backend: backend.count_members())

    def count_until_timeout(self) -> CountResult:
        """Return `count()` or, at the timeout, a lower bound on it."""
        with limit_time(self.timeout):
            return count_until_deadline(self.problem, self._get_backend, self._known_member)

    def usage(self) -> dict[str, int]:
        """Map each attribute to the number of members that test it."""
        return self._run_query(lambda backend: count_usage(self.problem, backend))

    def levels(self) -> dict[int, int]:
        """Map each number of conditions (tests) to its number of members, excluding Ø."""

        def count_by_conditions(backend: Backend) -> dict[int, int]:
            counts = backend.count_by_conditions()
            return CnfBackend(self.problem).count_by_conditions() if counts is None else counts

        return self._run_query(count_by_conditions)

    def summary(self, limit: int | None = 20) -> Summary:
        """Return the count, the status and up to `limit` members of S and G; 0 or None for all."""
        limit = validate_limit(limit)
        with limit_time(self.timeout):
            summary = compute_summary(
                self.problem,
                self._get_backend,
                self.specific,
                self.general,
                limit,
                self._known_member,
            )
        return replace(summary, fewest_errors=self.fewest_errors)

    def __bool__(self) -> bool:
        return self.is_consistent()

    def __len__(self) -> int:
        """Return `count()`. Python restricts `len` to values below 2⁶³."""
        return self.count()

    # Members

    def blocks(self) -> Iterator[HypothesisBatch]:
        """Enumerate every member once, in batches, in a deterministic order."""
        return iter_with_timeout(self._enumerate_members(), self.timeout)

    def __iter__(self) -> Iterator[Hypothesis]:
        return chain.from_iterable(self.blocks())

    def sample(self, size: int, seed: int | None = None) -> HypothesisBatch:
        """Draw `size` members uniformly, with replacement."""
        size = validate_count("sample", size, minimum=1)
        limits.SAMPLES.check(size)
        rng = random.Random(seed)
        return self._run_nonempty_query(lambda backend: backend.sample_members(size, rng))

    def member(self, formula: Any) -> Membership:
        """Return whether a member is equivalent to `formula` and, if none is, the reason."""
        return run_with_timeout(
            lambda: check_binned_membership(self.problem, formula), self.timeout
        )

    def __contains__(self, formula: Any) -> bool:
        return self.member(formula).member

    # New instances

    def classify(self, rows: TableSource, **options: Any) -> Classification:
        """Return the vote of all members on each of `rows`. `options` are file options."""

        def classify_rows(backend: Backend) -> Classification:
            encoded_rows = self._read_rows(rows, options)
            votes = compute_votes(self.problem, backend, encoded_rows.low, encoded_rows.high)
            return Classification(encoded_rows, votes)

        return self._run_nonempty_query(classify_rows)

    def suggest(
        self, pool: TableSource = None, *, valid: str | None = None, **options: Any
    ) -> Suggestion:
        """Return the instance, or the row of `pool`, that splits the members most evenly.

        Only instances that satisfy the formula `valid` are considered.
        """

        def select_query(backend: Backend) -> Suggestion:
            if pool is None:
                return suggest_instance(self.problem, backend, valid)
            return suggest_pool_row(self.problem, backend, self._read_rows(pool, options), valid)

        return self._run_nonempty_query(select_query)

    # Additional examples

    def add(self, row: Mapping[str, Any] | Sequence[Any], label: bool) -> VersionSpace:
        """Return the version space of the dataset extended by `row` with `label`."""
        return self._with_dataset(append_row(self.problem.dataset.unbinned, row, label))

    def __and__(self, other: VersionSpace) -> VersionSpace:
        """Return the version space of the concatenation of both datasets."""
        if not isinstance(other, VersionSpace):
            return NotImplemented
        for name, left in self._get_bias_options().items():
            if left != (right := other._get_bias_options()[name]):
                raise InputError(t"the two spaces differ in {Option(name)}: {left} and {right}")
        dataset = concatenate_datasets(
            self.problem.dataset.unbinned, other.problem.dataset.unbinned
        )
        return self._with_dataset(dataset, other._definition.given)

    def with_problem(self, problem: Problem) -> VersionSpace:
        """Return the version space of `problem`, which has the same schema, in this language."""
        return make_version_space(problem, self.timeout, self._definition)

    # Diagnosis

    def diagnose(self, limit: int | None = 20) -> Diagnosis:
        """Explain an empty space, with up to `limit` conflicts and repairs; 0 or None for all."""
        limit = validate_limit(limit)
        with limit_time(self.timeout):
            return diagnose_problem(self.problem, limit)

    # Export

    def iter_dimacs_chunks(self, format: Literal["dimacs", "wcnf"] = "dimacs") -> Iterator[str]:
        """Yield the text of `to_dimacs` in chunks."""
        if format not in ("dimacs", "wcnf"):
            raise InputError(t"{Option('format')} must be 'dimacs' or 'wcnf', got {format!r}")
        iter_chunks = iter_wcnf_chunks if format == "wcnf" else iter_cnf_chunks
        return iter_with_timeout(iter_chunks(self.problem), self.timeout)

    def to_dimacs(self, path: PathLike, format: Literal["dimacs", "wcnf"] = "dimacs") -> None:
        """Write a CNF with one model per member, or the MaxSAT problem that minimises errors."""
        with open_atomic(path, self.problem.dataset.input_paths) as file:
            file.writelines(self.iter_dimacs_chunks(format))

    def to_svg(self, limit: int | None = None) -> str:
        """Draw every member if there are at most `limit` (64), and otherwise S, G and `levels`."""
        return render_svg(build_diagram(self, limit))

    def to_dot(self, limit: int | None = None) -> str:
        """Return the picture of `to_svg` as Graphviz source."""
        return render_dot(build_diagram(self, limit))

    def _repr_html_(self) -> str:
        with limit_time(TUNING.notebook_picture_seconds):
            return wrap_output(self.to_svg())

    def __repr__(self) -> str:
        dataset = self.problem.dataset
        return f"<VersionSpace of {len(dataset)} examples over {len(dataset.schema)} attributes>"

    def __reduce__(self) -> tuple[Any, ...]:
        # The backend holds solvers and BDDs, which cannot be pickled. It is rebuilt on demand.
        return VersionSpace, (self.problem, self.timeout, self._definition, self._known_member)

    def _get_backend(self) -> Backend:
        if self._backend is None:
            self._backend = select_backend(self.problem)
        return self._backend

    def _enumerate_members(self) -> Iterator[HypothesisBatch]:
        # As a generator, this defers backend selection until the timeout applies.
        yield from self._get_backend().enumerate_members()

    def _run_query[T](self, query: Callable[[Backend], T]) -> T:
        return run_with_timeout(lambda: query(self._get_backend()), self.timeout)

    def _run_nonempty_query[T](self, query: Callable[[Backend], T]) -> T:
        def run_if_consistent(backend: Backend) -> T:
            if not backend.is_consistent():
                raise EmptySpaceError
            return query(backend)

        return self._run_query(run_if_consistent)

    def _read_rows(self, rows: TableSource, options: dict[str, Any]) -> EncodedRows:
        reject_unknown_options(options, FileOptions.__optional_keys__)
        dataset = self.problem.dataset
        file_options = FileOptions(**options)  # type: ignore[typeddict-item]
        encoded_rows = read_encoded_rows(
            rows,
            dataset.schema,
            file_options,
            dataset.target,
            use_thresholds=dataset.binning is not None,
        )
        return replace(encoded_rows, input_paths=(*encoded_rows.input_paths, *dataset.input_paths))

    def _get_bias_options(self) -> dict[str, object]:
        problem, definition = self.problem, self._definition
        return {
            "language": definition.language,
            "terms": problem.terms,
            "tolerance": definition.tolerance,
            "noise": None if definition.tolerance else problem.noise,
            "max_attributes": problem.max_attributes,
            "bins": problem.dataset.binning and problem.dataset.binning.bin_count,
        }

    def _with_dataset(self, dataset: Dataset, added_given: tuple[str, ...] = ()) -> VersionSpace:
        """Return the space of the unbinned `dataset`, with its own cuts, cubes and error bound."""
        definition = replace(self._definition, given=self._definition.given + added_given)
        dataset = dataset.with_language(definition.language)
        if (binning := self.problem.dataset.binning) is not None:
            dataset = bin_dataset(dataset, binning.bin_count)
        cubes = tuple(cube for text in definition.given for cube in bind_constraint(text, dataset))
        problem = replace(self.problem, dataset=dataset, forbidden_cubes=cubes)
        return make_version_space(problem, self.timeout, definition)
