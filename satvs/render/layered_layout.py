"""Layered graph drawing: layer assignment, dummy vertices and barycentre crossing reduction.

K. Sugiyama, S. Tagawa and M. Toda, Methods for visual understanding of hierarchical system
structures (1981). The layers are centred, so there is no coordinate assignment phase.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import count, pairwise
from statistics import fmean

from satvs.render.diagram import Lattice
from satvs.tuning import TUNING


@dataclass(frozen=True)
class LayeredLayout:
    layers: list[list[int]]
    """The vertices of each layer, top first. Those past the last node index are dummies."""
    edge_paths: list[list[int]]
    """For each edge, its vertex in every layer that it spans, top first."""


def compute_layered_layout(lattice: Lattice) -> LayeredLayout:
    """Assign the nodes of a non-empty `lattice` to layers, and order each layer."""
    layer_of = _assign_layers(lattice)
    dummy_ids = count(len(lattice.nodes))
    edge_paths = []
    for upper, lower in lattice.edges:
        dummy_layers = {
            next(dummy_ids): layer for layer in range(layer_of[upper] + 1, layer_of[lower])
        }
        layer_of |= dummy_layers
        edge_paths.append([upper, *dummy_layers, lower])
    layers: list[list[int]] = [[] for _ in range(max(layer_of.values()) + 1)]
    for vertex in sorted(layer_of):
        layers[layer_of[vertex]].append(vertex)
    return LayeredLayout(_reduce_crossings(layers, edge_paths), edge_paths)


def _assign_layers(lattice: Lattice) -> dict[int, int]:
    """Put S in the first layer, G in the last, and other nodes where their edges are short."""
    above, below = _build_adjacency(range(len(lattice.nodes)), lattice.edges)
    layer_of: dict[int, int] = {}
    for node in TopologicalSorter(above).static_order():
        layer_of[node] = 1 + max((layer_of[upper] for upper in above[node]), default=-1)
    layer_count = max(layer_of.values()) + 1
    for node in reversed(layer_of):
        if above[node] and (not below[node] or len(below[node]) >= len(above[node])):
            layer_of[node] = (
                min((layer_of[lower] for lower in below[node]), default=layer_count) - 1
            )
    return layer_of


def _build_adjacency(
    vertices: Sequence[int], edges: Sequence[tuple[int, int]]
) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
    above: dict[int, list[int]] = {vertex: [] for vertex in vertices}
    below: dict[int, list[int]] = {vertex: [] for vertex in vertices}
    for upper, lower in edges:
        above[lower].append(upper)
        below[upper].append(lower)
    return above, below


def _reduce_crossings(layers: list[list[int]], edge_paths: list[list[int]]) -> list[list[int]]:
    """Sort each layer by barycentre in alternating sweeps, and return the best ordering."""
    edges = [edge for path in edge_paths for edge in pairwise(path)]
    above, below = _build_adjacency([vertex for layer in layers for vertex in layer], edges)
    x: dict[int, float] = {}

    def update_positions(layer: list[int]) -> None:
        x.update({vertex: (index + 0.5) / len(layer) for index, vertex in enumerate(layer)})

    for layer in layers:
        update_positions(layer)
    attempts = []
    for sweep, neighbours in [
        (layers[1:], above),
        (layers[-2::-1], below),
    ] * TUNING.layout_sweep_count:
        for layer in sweep:
            layer.sort(
                key=lambda vertex: fmean([x[other] for other in neighbours[vertex]] or [x[vertex]])
            )
            update_positions(layer)
        # Squared horizontal edge length is a cheap proxy for the number of crossings.
        cost = sum((x[upper] - x[lower]) ** 2 for upper, lower in edges)
        attempts.append((cost, [list(layer) for layer in layers]))
    return min(attempts)[1]
