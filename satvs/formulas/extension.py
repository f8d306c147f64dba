"""Operations on the *extension* of a DNF: the set of instances that it accepts.

>>> a, b, not_a_and_b = (0b01, 0b11), (0b11, 0b01), (0b10, 0b01)
>>> index = ExtensionIndex((0b11, 0b11))
>>> index.compute_key([a, b]) == index.compute_key([a, not_a_and_b]) != index.compute_key([a])
True
"""

from collections.abc import Iterator, Sequence
from operator import and_

from satvs.deadline import check_deadline
from satvs.model.schema import Term
from satvs.model.term import replace_mask, subsumes_term

_FALSE_KEY, _TRUE_KEY = 0, 1


class ExtensionIndex:
    """Gives equal keys to the DNFs that have equal extensions. `top` is the term ⊤.

    A key is the root of a reduced, ordered, multi-valued decision diagram, which is canonical.
    """

    def __init__(self, top: Term) -> None:
        self._top = top
        self._node_keys: dict[tuple[int, frozenset[tuple[int, int]]], int] = {}

    def compute_key(self, terms: Sequence[Term]) -> int:
        """Return the key of the disjunction of `terms`."""
        if not terms or self._top in terms:
            return _TRUE_KEY if terms else _FALSE_KEY
        # A state is the bitset of the terms that the values assigned so far have not falsified.
        root = (1 << len(terms)) - 1
        levels, states = [], {root}
        for attribute_index, blocks, pending_terms in self._partition_attributes(terms):
            check_deadline()
            levels.append((attribute_index, blocks, states))
            successors = {state & term_bits for state in states for _, term_bits in blocks}
            states = {state for state in successors if state and not state & ~pending_terms}
        keys: dict[int, int] = {}
        for attribute_index, blocks, states in reversed(levels):
            check_deadline()
            keys = {
                state: self._make_node(attribute_index, blocks, state, keys) for state in states
            }
        return keys[root]

    def _partition_attributes(
        self, terms: Sequence[Term]
    ) -> list[tuple[int, list[tuple[int, int]], int]]:
        """For each constrained attribute: its index, its blocks, and the terms with later tests.

        A block is a mask of value codes with the bitset of the terms that allow them.
        """
        partitions, pending_terms = [], 0
        for attribute_index in reversed(range(len(self._top))):
            full_mask = self._top[attribute_index]
            terms_by_mask: dict[int, int] = {}
            for term_index, term in enumerate(terms):
                mask = term[attribute_index]
                terms_by_mask[mask] = terms_by_mask.get(mask, 0) | 1 << term_index
            blocks = [(full_mask, terms_by_mask.pop(full_mask, 0))]
            for mask, term_bits in terms_by_mask.items():
                inside = [
                    (block & mask, bits | term_bits) for block, bits in blocks if block & mask
                ]
                blocks = inside + [(block & ~mask, bits) for block, bits in blocks if block & ~mask]
            if terms_by_mask:
                partitions.append((attribute_index, blocks, pending_terms))
                pending_terms |= sum(terms_by_mask.values())
        return partitions[::-1]

    def _make_node(
        self, attribute_index: int, blocks: list[tuple[int, int]], state: int, keys: dict[int, int]
    ) -> int:
        """Return the key of `state`. `keys` has the non-constant states of the next level."""
        masks_by_child: dict[int, int] = {}
        for block, term_bits in blocks:
            successor = state & term_bits
            child = keys.get(successor, _TRUE_KEY) if successor else _FALSE_KEY
            masks_by_child[child] = masks_by_child.get(child, 0) | block
        if len(masks_by_child) == 1:
            return child
        node = (attribute_index, frozenset(masks_by_child.items()))
        return self._node_keys.setdefault(node, len(self._node_keys) + 2)


def intersects_cube(term: Term, cube: Term) -> bool:
    """Return whether `term` accepts an instance of `cube`."""
    return all(map(and_, term, cube, strict=True))


def subtract_terms(cube: Term, terms: Sequence[Term]) -> Iterator[Term]:
    """Yield disjoint cubes whose union is `cube` minus `terms` (the disjoint sharp product)."""
    stack = [(cube, terms)]
    while stack:
        check_deadline()
        cube, terms = stack.pop()
        terms = [term for term in terms if intersects_cube(term, cube)]
        if not terms:
            yield cube
        elif not any(subsumes_term(term, cube) for term in terms):
            for index, mask in enumerate(terms[0]):
                if excluded_mask := cube[index] & ~mask:
                    stack.append((replace_mask(cube, index, excluded_mask), terms[1:]))
                    cube = replace_mask(cube, index, cube[index] & mask)


def includes_extension(outer: Sequence[Term], inner: Sequence[Term]) -> bool:
    """Return whether the DNF `outer` accepts every instance that the DNF `inner` accepts."""
    return all(next(subtract_terms(term, outer), None) is None for term in inner)
