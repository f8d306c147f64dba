"""A labelled table as integer codes: the input of every learner."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from satvs.bitset import BoolArray, FloatArray, IndexArray, find_distinct_rows
from satvs.errors import InputError
from satvs.messages import Option, format_list, format_suggestion
from satvs.model.attributes import Attribute
from satvs.model.attributes.base import CodeArray as CodeArray
from satvs.model.schema import Instance, Language, Schema


@dataclass(frozen=True)
class DomainSpec:
    """The user's domain options, retained to infer the schema again when rows are added."""

    declared: Mapping[str, Attribute]
    nominal: frozenset[str]
    """The columns that are read as nominal, with their values' spellings unchanged."""
    domains: Literal["open", "closed"] | None
    drops_missing: bool


@dataclass(frozen=True, eq=False)
class Binning:
    """The original schema and codes of a dataset whose numeric attributes were discretised."""

    bin_count: int
    schema: Schema
    codes: CodeArray
    code_maps: Mapping[int, IndexArray]
    """By index of each changed attribute, the new value code of each original one."""


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    codes: CodeArray
    """The value codes, with shape (rows, attributes), in column-major order."""
    classes: tuple[str, ...]
    class_codes: CodeArray
    """Each row's label, as an index into `classes`."""
    positive: str | None
    """The positive class; None if it is neither specified nor inferable."""
    row_numbers: CodeArray
    """Each row's one-based number in the original table."""
    _: KW_ONLY
    target: str = "label"
    line_numbers: CodeArray | None = None
    """Each row's line number in its file."""
    row_names: Sequence[str] | None = None
    """Each row's name, indexed by row number - 1."""
    source: str = "the table"
    input_paths: tuple[Path, ...] = ()
    """The files that were read. No output may overwrite them."""
    domain_spec: DomainSpec | None = None
    binning: Binning | None = None

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def labels(self) -> BoolArray:
        """Whether each row has the positive class."""
        labels: BoolArray = self.class_codes == self.classes.index(self.get_positive_label())
        return labels

    def get_positive_label(self) -> str:
        """Return `positive`. Raise `InputError` if it is undetermined."""
        if self.positive is None:
            raise InputError(
                t"{self.source}: say which label of {self.target!r} is positive, "
                t"with {Option('positive')}: {self._format_classes()}"
            )
        return self.positive

    @property
    def unbinned(self) -> Dataset:
        """The same rows with the values that were read before binning."""
        if (binning := self.binning) is None:
            return self
        attributes = (
            binning.schema[index] if index in binning.code_maps else attribute
            for index, attribute in enumerate(self.schema)
        )
        return replace(self, schema=Schema(tuple(attributes)), codes=binning.codes, binning=None)

    def count_classes(self) -> dict[str, int]:
        """Return the row count of each class."""
        counts = np.bincount(self.class_codes, minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    def get_instance(self, row: int) -> Instance:
        return tuple(self.codes[row].tolist())

    def describe_row(self, row: int) -> str:
        """Return a reference to `row` for messages, such as `row 3 (line 4, frog)`."""
        row_number = int(self.row_numbers[row])
        details = [] if self.line_numbers is None else [f"line {self.line_numbers[row]}"]
        name = "" if self.row_names is None else self.row_names[row_number - 1]
        if name not in ("", str(row_number)):
            details.append(name)
        return f"row {row_number}" + (f" ({', '.join(details)})" if details else "")

    def find_contradictions(self) -> list[IndexArray]:
        """Return the groups of rows that have equal attribute values and both labels."""
        _, groups, positive_counts, negative_counts = merge_duplicate_rows(self.codes, self.labels)
        rows = np.flatnonzero(((positive_counts > 0) & (negative_counts > 0))[groups])
        rows = rows[np.argsort(groups[rows], kind="stable")]
        return np.split(rows, np.flatnonzero(np.diff(groups[rows])) + 1) if len(rows) else []

    def with_positive_class(self, label: str) -> Dataset:
        """Return the one-vs-rest dataset of `label`."""
        if label not in self.classes:
            raise InputError(
                f"{self.source}: {self.target!r} has no label {label!r}, only "
                f"{self._format_classes()}{format_suggestion(label, self.classes)}"
            )
        return replace(self, positive=label)

    def with_language(self, language: Language) -> Dataset:
        return replace(self, schema=self.schema.with_language(language))

    def select_rows(self, rows: IndexArray | BoolArray | slice) -> Dataset:
        """Return the subset `rows`, with the same schema and the original row numbers."""
        return replace(
            self,
            codes=np.asfortranarray(self.codes[rows]),
            class_codes=self.class_codes[rows],
            row_numbers=self.row_numbers[rows],
            line_numbers=None if self.line_numbers is None else self.line_numbers[rows],
            binning=None,
        )

    def with_rows(self, instances: Sequence[Instance], labels: Sequence[bool]) -> Dataset:
        """Return a dataset with `instances` appended, whose classes are `no` and `yes`."""
        appended = make_dataset(self.schema, instances, labels)
        codes = np.vstack([self.codes, appended.codes])
        return make_dataset(self.schema, codes, np.append(self.labels, appended.labels))

    def _format_classes(self) -> str:
        items = (f"{label} ({row_count:,})" for label, row_count in self.count_classes().items())
        return format_list(items, max_items=50)


class MergedRows(NamedTuple):
    """The distinct rows of a code matrix, in order of first occurrence."""

    first_rows: IndexArray
    """The index of each distinct row's first occurrence."""
    inverse_indices: IndexArray
    """The distinct row that each original row equals."""
    positive_counts: IndexArray
    negative_counts: IndexArray


def merge_duplicate_rows(
    codes: CodeArray, labels: BoolArray, weights: IndexArray | None = None
) -> MergedRows:
    """Group equal rows of `codes`, and sum `weights` (default 1) per group and label."""
    first_rows, inverse_indices = find_distinct_rows(codes)
    counts = count_classes_by_group(inverse_indices, len(first_rows), labels, 2, weights)
    negative_counts, positive_counts = counts.astype(np.intp).T
    return MergedRows(first_rows, inverse_indices, positive_counts, negative_counts)


def count_classes_by_group(
    group_indices: CodeArray,
    group_count: int,
    class_codes: CodeArray | BoolArray,
    class_count: int,
    weights: IndexArray | FloatArray | None = None,
) -> FloatArray:
    """Sum the row `weights` (default 1) into a matrix of shape (`group_count`, `class_count`).

    >>> count_classes_by_group(np.array([0, 1, 1]), 2, np.array([2, 0, 0]), 3).tolist()
    [[0.0, 0.0, 1.0], [2.0, 0.0, 0.0]]
    """
    flat_indices = class_count * group_indices.astype(np.intp, copy=False) + class_codes
    totals = np.bincount(flat_indices, weights, group_count * class_count)
    return totals.astype(np.float64, copy=False).reshape(group_count, class_count)


def get_code_dtype(size: int) -> np.dtype[np.unsignedinteger]:
    """Return the smallest dtype for the codes `0..size - 1`."""
    return np.min_scalar_type(max(size - 1, 0))


def get_row_dtype(attributes: Iterable[Attribute]) -> np.dtype[np.unsignedinteger]:
    """Return the smallest dtype for the value codes of `attributes` and one sentinel."""
    return get_code_dtype(max((attribute.size for attribute in attributes), default=0) + 1)


def make_dataset(
    schema: Schema, instances: CodeArray | Sequence[Instance], labels: ArrayLike
) -> Dataset:
    """Return a dataset of coded `instances` with Boolean `labels`."""
    shape = len(instances), len(schema)
    codes = np.asarray(instances, get_row_dtype(schema), order="F").reshape(shape)
    class_codes = np.asarray(labels, np.uint8)
    return Dataset(schema, codes, ("no", "yes"), class_codes, "yes", np.arange(1, len(codes) + 1))
