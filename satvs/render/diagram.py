"""The content of a version-space diagram, independent of its output format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

type Point = tuple[float, float]


class Label(NamedTuple):
    """The text of a concept."""

    terms: tuple[str, ...]
    """The terms of its shortest form."""
    hypothesis_count: int | None = 1


class Axis(NamedTuple):
    name: str
    ticks: Sequence[tuple[float, str]]
    """Coordinate and text."""


class Rectangle(NamedTuple):
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    label: str


@dataclass(frozen=True)
class Plane:
    """The rows and the boundaries over two numeric attributes. Coordinates are from 0 to 1."""

    caption: str
    x_axis: Axis
    y_axis: Axis
    unit: float
    """The least distance between consecutive integers; 0 if an axis is continuous."""
    positives: Sequence[Point]
    negatives: Sequence[Point]
    specific: Sequence[Sequence[Rectangle]]
    """For each concept, one rectangle per term."""
    general: Sequence[Sequence[Rectangle]]


@dataclass(frozen=True)
class Node:
    """An equivalence class of members. It has several members only with several terms."""

    label: Label
    is_specific: bool
    is_general: bool


@dataclass(frozen=True)
class Lattice:
    """The Hasse diagram of all members. An empty version space has no nodes."""

    caption: str
    nodes: tuple[Node, ...]
    edges: tuple[tuple[int, int], ...]
    """Index pairs of a node and one of its immediate generalisations."""
    plane: Plane | None = None


@dataclass(frozen=True)
class Boundary:
    """The displayed concepts of S or G."""

    labels: tuple[Label, ...]
    note: str = ""
    """Describes the omitted members, if there are any."""


@dataclass(frozen=True)
class Outline:
    """The boundaries and the member count per level, for a space too large for a `Lattice`."""

    caption: str
    specific: Boundary
    levels: tuple[tuple[str, int], ...]
    """Label and member count, by descending number of conditions. Empty after a timeout."""
    general: Boundary
    is_partial: bool = False
    plane: Plane | None = None


type Diagram = Lattice | Outline
