"""The interface that every attribute kind implements.

An attribute's *value codes* number its known values, then the missing value if the table has
one, then one code for all unseen values if the domain is open. A *mask* is a set of value codes
as an `int`. A *value set* is a mask that the hypothesis language allows in a term. The value sets
of every kind are closed under non-empty intersection, so each non-empty mask has a unique least
general generalisation (LGG).
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import count
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satvs.bitset import (
    BoolArray,
    IndexArray,
    bools_to_mask,
    find_lowest_bit,
    iter_set_bits,
    mask_to_bools,
)
from satvs.model.attributes.column_source import ColumnSource
from satvs.model.boolean_words import TRUE_WORDS, is_yes_no
from satvs.solvers.cnf import Cnf

type CodeArray = NDArray[np.integer[Any]]
type PythonValue = str | bool | int | float | None

_UNPADDED_NUMBER = re.compile(
    r"[+-]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,3})?", re.ASCII
)


class ChainDecomposition(NamedTuple):
    """The supersets of one value set, as a product of chains. Arrays are indexed by value code.

    A superset selects one rank, or none, in each chain; rank 1 is the most specific. Selecting
    rank `r` excludes the chain's value codes of rank `r` or more. The codes of the original value
    set have rank 0 and are never excluded.
    """

    chain_indices: IndexArray
    ranks: IndexArray


class Bound(NamedTuple):
    value: str
    strict: bool = False


class ValueRange(NamedTuple):
    """An interval of an ordered attribute. A bound of None is infinite."""

    low: Bound | None
    high: Bound | None


type MaskPart = str | ValueRange | None
"""A value or taxonomy node, an interval, or None for the missing value."""


class MaskDescription(NamedTuple):
    """A mask as the union of `parts` or, if `negated`, as the complement of that union."""

    negated: bool
    parts: tuple[MaskPart, ...]


@dataclass(frozen=True)
class Attribute(ABC):
    """A column's domain, and the value sets that a term may allow on it."""

    name: str
    values: tuple[str, ...]
    _: KW_ONLY
    has_missing: bool = False
    is_open: bool = False
    aliases: tuple[tuple[str, str], ...] = ()
    """Pairs of an alternative spelling and the value that it denotes."""
    nodes: tuple[tuple[str, int], ...] = ()
    """The name and leaf mask of each inner node of a taxonomy; empty for other kinds."""
    source: ColumnSource = field(default_factory=ColumnSource, repr=False)

    stored_kind: ClassVar[str]
    """The value of the key `kind` in a stored schema."""
    is_nominal: ClassVar[bool] = False
    """The values have no order or hierarchy."""
    allows_subsets: ClassVar[bool] = False
    """Every non-empty mask is a value set."""
    is_equality_only: ClassVar[bool] = False
    """A condition allows exactly one value."""
    is_ordered: ClassVar[bool] = False
    """The value sets are intervals."""
    is_numeric: ClassVar[bool] = False
    """The values are numbers in ascending order."""
    is_temporal: ClassVar[bool] = False
    """The values are dates or timestamps in ascending order."""
    is_continuous: ClassVar[bool] = False
    """The value codes partition the real line, or the time line if `is_temporal`."""
    is_integer_range: ClassVar[bool] = False
    """The values are consecutive integers."""
    is_propositional: ClassVar[bool] = False
    """The attribute is a propositional variable, printed without a value."""
    is_undeclared: ClassVar[bool] = False
    """The domain is inferred from formulas, so a missing value counts as an unseen one."""

    @property
    def column_name(self) -> str:
        """The header of this attribute's column, as the table spelled it."""
        return self.source.name or self.name

    # Value codes and masks

    @cached_property
    def size(self) -> int:
        """The number of value codes."""
        return len(self.values) + self.has_missing + self.is_open

    @cached_property
    def full_mask(self) -> int:
        return (1 << self.size) - 1

    @property
    def known_values_mask(self) -> int:
        return (1 << len(self.values)) - 1

    @property
    def missing_mask(self) -> int:
        """The mask of the missing value, whose code is `len(values)`, or 0."""
        return self.has_missing << len(self.values)

    @property
    def unseen_mask(self) -> int:
        """The mask of the unseen values, whose code is `size - 1`, or 0."""
        return 1 << self.size - 1 if self.is_open else 0

    @property
    def is_placeholder(self) -> bool:
        """Whether the attribute only holds a position: it has no values, and needs no column."""
        return self.is_open and self.size == 1

    @cached_property
    def true_code(self) -> int | None:
        """The code of the true value of a Boolean attribute; None for other attributes."""
        return int(self.values[1].casefold() in TRUE_WORDS) if is_yes_no(self.values) else None

    @cached_property
    def value_codes(self) -> dict[str, int]:
        """The code of each value and alias."""
        codes = {value: code for code, value in enumerate(self.values)}
        return {alias: codes[value] for alias, value in self.aliases} | codes

    @cached_property
    def number_codes(self) -> dict[Decimal, int]:
        """The code of each number, if the values are names that match by value; otherwise empty.

        That requires distinct numbers, none of which has a leading zero as `007` does.
        """
        if self.is_continuous or not all(map(_UNPADDED_NUMBER.fullmatch, self.values)):
            return {}
        codes = {Decimal(value): code for code, value in enumerate(self.values)}
        return codes if len(codes) == len(self.values) else {}

    @cached_property
    def unseen_name(self) -> str:
        """A representative of the unseen values: the first unused of `other`, `other2`, ..."""
        used_names = {value.casefold() for value in self.value_codes}
        names = ("other" if suffix == 1 else f"other{suffix}" for suffix in count(1))
        return next(name for name in names if name not in used_names)

    def get_value(self, code: int) -> str | None:
        """Return the value of `code`: None if it is missing, `unseen_name` if it is unseen."""
        if code < len(self.values):
            return self.values[code]
        return None if self.missing_mask >> code & 1 else self.unseen_name

    def get_python_value(self, code: int) -> PythonValue:
        """Return `get_value(code)`, converted to the Python type of this kind."""
        return self.get_value(code)

    # Evaluation

    def evaluate(self, mask: int, codes: CodeArray, out: BoolArray | None = None) -> BoolArray:
        """Return whether each of `codes` is in `mask`."""
        if mask.bit_count() == 1:
            is_equal: BoolArray = np.equal(codes, mask.bit_length() - 1, out=out)
            return is_equal
        lookup = mask_to_bools(mask, self.size)
        # With the default mode, numpy writes `out` through a temporary buffer.
        return lookup.take(codes) if out is None else lookup.take(codes, out=out, mode="clip")

    def evaluate_intervals(
        self, mask: int, low_codes: CodeArray, high_codes: CodeArray
    ) -> tuple[BoolArray, BoolArray]:
        """Return whether each closed interval of codes intersects `mask`, and is inside it."""
        prefix_counts = np.append(0, mask_to_bools(mask, self.size).cumsum())
        stop_codes = high_codes.astype(np.intp) + 1
        match_counts = prefix_counts[stop_codes] - prefix_counts[low_codes]
        return match_counts > 0, match_counts == stop_codes - low_codes

    # The lattice of value sets

    @abstractmethod
    def compute_lgg(self, mask: int) -> int:
        """Return the least value set that contains the non-empty `mask`."""

    @abstractmethod
    def iter_value_sets(self) -> Iterator[int]:
        """Yield each value set once."""

    @abstractmethod
    def count_value_sets(self) -> int: ...

    @abstractmethod
    def count_inclusions(self) -> int:
        """Count the pairs of a value set and a superset, which may equal it."""

    @abstractmethod
    def find_specialisations(self, value_set: int, code: int) -> list[int]:
        """Return the maximal value sets inside `value_set` that exclude its element `code`."""

    def find_generalisations(self, value_set: int) -> list[int]:
        """Return the minimal value sets that strictly contain `value_set`."""
        excluded_codes = iter_set_bits(self.full_mask & ~value_set)
        lggs = dict.fromkeys(self.compute_lgg(value_set | 1 << code) for code in excluded_codes)
        return [a for a in lggs if not any(a != b and a & b == b for b in lggs)]

    def widen(self, value_set: int, excluded_mask: int) -> int:
        """Return the greatest superset of `value_set` that is disjoint from `excluded_mask`."""
        superset = self.full_mask
        while conflicts := superset & excluded_mask:
            # Excluding the codes nearest to `value_set` first narrows an interval in three steps.
            below = conflicts & (1 << find_lowest_bit(value_set)) - 1
            code = below.bit_length() - 1 if below else find_lowest_bit(conflicts)
            candidates = self.find_specialisations(superset, code)
            superset = next(mask for mask in candidates if mask & value_set == value_set)
        return superset

    @abstractmethod
    def decompose_into_chains(self, value_set: int) -> ChainDecomposition | None:
        """Return the supersets of `value_set`, or None if they are not a product of chains."""

    @abstractmethod
    def add_language_clauses(self, cnf: Cnf, literals: Sequence[int]) -> None:
        """Require the codes whose entry in `literals` is true to be a value set, or empty."""

    def _make_single_chain(self, nested_sets: Sequence[int]) -> ChainDecomposition:
        """Return the decomposition whose only chain is `nested_sets`."""
        ranks = np.zeros(self.size, np.intp)
        for value_set in nested_sets:
            ranks += ~mask_to_bools(value_set, self.size)
        return ChainDecomposition(np.zeros(self.size, np.intp), ranks)

    # Condition generation for rule learning

    def iter_candidate_masks(self, code_counts: IndexArray, max_count: int) -> Iterator[int]:
        """Yield value sets whose intersections generate the language, for greedy rule growing.

        `code_counts` is the row count of each code. At most `max_count` values, thresholds or
        nodes are used. The result may contain duplicates, 0 and `full_mask`.
        """
        return (1 << code for code in self._find_frequent_codes(code_counts, max_count))

    @staticmethod
    def _find_frequent_codes(code_counts: IndexArray, max_count: int) -> list[int]:
        order = np.argsort(-code_counts, kind="stable")
        codes: list[int] = order[: min(max_count, np.count_nonzero(code_counts))].tolist()
        return codes

    def iter_atoms(self, positive_mask: int, negative_mask: int) -> Iterator[tuple[int, int]]:
        """Yield the meet-irreducible value sets, each with its immediate generalisation.

        The arguments are the codes that occur in positive and in negative rows. A kind may omit
        atoms that cannot be part of a prime implicant for such rows.
        """
        for value_set in self.iter_value_sets():
            yield from ((value_set, parent) for parent in self.find_generalisations(value_set))

    def list_factors(self) -> list[list[int]]:
        """Return lists of masks, in which neighbours are similar.

        The value sets are the non-empty intersections of one mask from each list.
        """
        return [list(self.iter_value_sets())]

    def split_mask(self, mask: int) -> list[int]:
        """Partition `mask` so that a value set is disjoint from a part only if an atom of it is."""
        return [mask]

    def find_low_loss_masks(
        self,
        positive_counts: IndexArray,
        negative_counts: IndexArray | None,
        max_loss: int,
        max_count: int,
    ) -> tuple[list[int], bool]:
        """Return value sets that reject at most `max_loss` positive rows, and if none is omitted.

        The counts are per value code. Each family of value sets is subsampled to `max_count`.
        Without subsampling, the intersections of the result include the LGG of any set of
        positive rows within `max_loss`. With `negative_counts`, an interval is omitted if a wider
        one accepts more positive rows and no more negative rows.
        """
        if not positive_counts.any():
            return [], True
        lgg = self.compute_lgg(bools_to_mask(positive_counts > 0))
        subsampler = Subsampler(max_count)
        masks = self._list_low_loss_masks(positive_counts, negative_counts, max_loss, subsampler)
        distinct_masks = [m for m in dict.fromkeys([lgg, *masks]) if m and m != self.full_mask]
        return distinct_masks, subsampler.is_complete

    def _list_low_loss_masks(
        self,
        positive_counts: IndexArray,
        negative_counts: IndexArray | None,
        max_loss: int,
        subsampler: Subsampler,
    ) -> list[int]:
        codes = np.flatnonzero(positive_counts)
        losses = positive_counts.sum() - positive_counts[codes]
        return [1 << code for code in subsampler.sample(codes[losses <= max_loss])]

    # Presentation and storage

    def depends_on_missing(self, value_set: int) -> bool:
        """Return whether the purpose of `value_set` may be to exclude the missing value."""
        return value_set == self.known_values_mask != 1

    def describe_mask(self, mask: int) -> MaskDescription:
        """Return `mask` as values, nodes and intervals, or as the complement of those."""
        negated = mask == self.full_mask or self._is_described_by_complement(mask)
        described_mask = self.full_mask & ~mask if negated else mask
        parts: list[MaskPart] = list(self._iter_parts(described_mask & self.known_values_mask))
        if described_mask & self.missing_mask:
            parts.append(None)
        return MaskDescription(negated, tuple(parts))

    def _is_described_by_complement(self, mask: int) -> bool:
        return mask == self.known_values_mask

    def _iter_parts(self, mask: int) -> Iterator[MaskPart]:
        return (self.values[code] for code in iter_set_bits(mask))

    def get_range(self, low_code: int, high_code: int) -> ValueRange:
        """Return the interval of the codes `low_code..high_code`. Requires `is_ordered`."""
        raise TypeError(f"attribute {self.name!r} is not ordered")

    def to_json(self) -> dict[str, Any]:
        """Return this attribute's entry in a stored schema."""
        optional_fields = {
            "missing": self.has_missing,
            "open": self.is_open,
            "aliases": dict(self.aliases),
            "nodes": {name: list(iter_set_bits(mask)) for name, mask in self.nodes},
            "source": self.source.to_json(),
        }
        entry = {"name": self.name, "kind": self.stored_kind} | self._domain_to_json()
        return entry | {key: value for key, value in optional_fields.items() if value}

    def _domain_to_json(self) -> dict[str, Any]:
        return {"values": list(self.values)}


class Subsampler:
    """Evenly spaced subsampling that records whether any code was dropped."""

    def __init__(self, max_count: int) -> None:
        self._max_count = max_count
        self.is_complete = True

    def sample(self, codes: IndexArray) -> list[int]:
        self.is_complete &= len(codes) <= self._max_count
        sampled_codes: list[int] = codes[:: -(-len(codes) // self._max_count) or 1].tolist()
        return sampled_codes
