"""Searching a member bitmap index for the instance that splits the version space most evenly.

Given `n` members, minimise the imbalance `|2 * positive_votes - n|` over the admissible instances.
This is the query of the halving strategy (generalised binary search). Steepest descent finds an
incumbent, and branch and bound proves it optimal or improves it.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import accumulate
from operator import and_, or_

from satvs.deadline import check_deadline
from satvs.model.schema import Instance
from satvs.version_space.backends.member_index import MemberBitmapIndex

type TermBitsets = tuple[int, ...]
"""For each term index, the members whose term at that index accepts a partial instance."""


def _intersect_bitsets(first: TermBitsets, second: TermBitsets) -> TermBitsets:
    return tuple(map(and_, first, second, strict=True))


def _count_accepting_members(bitsets: TermBitsets) -> int:
    accepting_members: int = reduce(or_, bitsets)
    return accepting_members.bit_count()


class SplitIncumbent:
    """The admissible instance with the smallest imbalance so far. On a tie, the first is kept.

    >>> incumbent = SplitIncumbent(10, is_admissible=lambda instance: instance != (2,))
    >>> for instance, positive_votes in [((0,), 9), ((1,), 4), ((2,), 5)]:
    ...     incumbent.offer_instance(instance, positive_votes)
    >>> incumbent.instance, incumbent.imbalance
    ((1,), 2)
    """

    def __init__(self, member_count: int, is_admissible: Callable[[Instance], bool]) -> None:
        self.member_count = member_count
        self.is_admissible = is_admissible
        self.instance: Instance | None = None
        self.positive_votes = 0

    @property
    def imbalance(self) -> int:
        return abs(2 * self.positive_votes - self.member_count)

    @property
    def is_balanced(self) -> bool:
        return self.imbalance <= 1

    def offer_instance(self, instance: Sequence[int], positive_votes: int) -> None:
        """Keep `instance` if it is admissible and `positive_votes` reduces the imbalance."""
        imbalance = abs(2 * positive_votes - self.member_count)
        if imbalance < self.imbalance and self.is_admissible(tuple(instance)):
            self.instance, self.positive_votes = tuple(instance), positive_votes


class BalancedSplitSearch:
    """Improves `incumbent` over the instances that take one of `value_codes` per attribute.

    With `merge_equivalent_values`, only the first of the values with equal bitsets is tried. That
    is sound only if every instance is admissible.
    """

    def __init__(
        self,
        index: MemberBitmapIndex,
        value_codes: Sequence[Sequence[int]],
        incumbent: SplitIncumbent,
        *,
        merge_equivalent_values: bool,
    ) -> None:
        self._index, self._incumbent = index, incumbent
        self._all_members = ((1 << index.member_count) - 1,) * len(index.bitmaps)
        self._bitsets_by_code: list[dict[int, TermBitsets]] = []
        for attribute_index, codes in enumerate(value_codes):
            check_deadline()
            bitsets = list(zip(*(term[attribute_index] for term in index.bitmaps), strict=True))
            tried_codes = codes
            if merge_equivalent_values:
                tried_codes = sorted({bitsets[code]: code for code in reversed(codes)}.values())
            self._bitsets_by_code.append({code: bitsets[code] for code in tried_codes})
        self.node_count = 0
        """The number of branch-and-bound nodes visited."""

    def run_steepest_descent(self, start: Instance) -> None:
        """From `start`, repeatedly change the one value that reduces the imbalance most."""
        instance, incumbent = list(start), self._incumbent
        min_imbalance = incumbent.member_count + 1
        while not incumbent.is_balanced:
            current = [
                tuple(term[index][code] for term in self._index.bitmaps)
                for index, code in enumerate(instance)
            ]
            prefixes = self._intersect_prefixes(current)
            suffixes = self._intersect_prefixes(current[::-1])[::-1]
            best_move = None
            for index, bitsets_by_code in enumerate(self._bitsets_by_code):
                check_deadline()
                other_attributes = _intersect_bitsets(prefixes[index], suffixes[index + 1])
                for code, bitsets in bitsets_by_code.items():
                    votes = _count_accepting_members(_intersect_bitsets(other_attributes, bitsets))
                    if (imbalance := abs(2 * votes - incumbent.member_count)) < min_imbalance:
                        min_imbalance, best_move = imbalance, (index, code)
                        neighbour = [*instance[:index], code, *instance[index + 1 :]]
                        incumbent.offer_instance(neighbour, votes)
            if best_move is None:
                return
            index, code = best_move
            instance[index] = code

    def run_branch_and_bound(self, max_nodes: int) -> bool:
        """Search all instances depth-first. Return whether that took at most `max_nodes` nodes."""
        incumbent, branches = self._incumbent, self._bitsets_by_code
        # The members that accept every value of all later attributes bound the votes from below.
        unconstrained = [
            reduce(_intersect_bitsets, by_code.values()) for by_code in self._bitsets_by_code
        ]
        unconstrained_suffixes = self._intersect_prefixes(unconstrained[::-1])[::-1]
        stack: list[tuple[Instance, TermBitsets]] = [((), self._all_members)]
        while stack and not incumbent.is_balanced:
            if self.node_count >= max_nodes:
                return False
            self.node_count += 1
            check_deadline()
            prefix, accepting = stack.pop()
            max_votes = _count_accepting_members(accepting)
            if len(prefix) == len(branches):
                incumbent.offer_instance(prefix, max_votes)
            elif incumbent.member_count - 2 * max_votes < incumbent.imbalance:
                min_votes = _count_accepting_members(
                    _intersect_bitsets(accepting, unconstrained_suffixes[len(prefix)])
                )
                if 2 * min_votes - incumbent.member_count < incumbent.imbalance:
                    stack += [
                        ((*prefix, code), _intersect_bitsets(accepting, bitsets))
                        for code, bitsets in reversed(branches[len(prefix)].items())
                    ]
        return True

    def _intersect_prefixes(self, items: Sequence[TermBitsets]) -> list[TermBitsets]:
        """Return the intersection of `items[:i]` for each `i` from 0 to `len(items)`."""
        return list(accumulate(items, _intersect_bitsets, initial=self._all_members))
