"""S and G for several terms: the members whose extension is subset-minimal or subset-maximal.

The *extension* of a hypothesis is the set of instances that it accepts. Comparing variables does
not decide inclusion, because two terms can cover a third that neither subsumes. So the auxiliary
BDD levels encode an instance, which is quantified existentially.

>>> import satvs
>>> from satvs.version_space.backends.bdd_space import StagedBddCompiler
>>> compiler = StagedBddCompiler(satvs.learn(example="enjoysport", terms=2).problem)
>>> enumerator = compiler.run_query(BddBoundaryEnumerator)
>>> sum(map(len, enumerator.enumerate_boundary(is_general=True)))
28
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from oxidd.util import BooleanOperator

from satvs.bitset import BitMatrix, iter_set_bits, make_mask
from satvs.deadline import check_deadline
from satvs.model.schema import Term
from satvs.solvers.bdd import BddNode
from satvs.solvers.bdd_enumeration import BddModelEnumerator
from satvs.tuning import TUNING
from satvs.version_space.backends.bdd_space import BddSpace


class BddBoundaryEnumerator:
    """Finds an extremal member by iterative improvement, then removes all that it dominates."""

    def __init__(self, space: BddSpace) -> None:
        self._space = space
        self._schema = space.problem.schema
        store = self._store = space.store
        auxiliary_nodes = [
            store.manager.var(level) for level, variable in enumerate(store.order) if not variable
        ]
        self._instance_nodes = [
            auxiliary_nodes[start:end] for start, end in pairwise(self._schema.offsets)
        ]
        """The one-hot encoding of an instance, indexed by attribute and value code."""
        self._instance_cube = store.conjoin_nodes(auxiliary_nodes)
        self._is_valid_instance = store.conjoin_nodes(
            map(self._build_exactly_one, self._instance_nodes)
        )
        self._accepts = self._is_valid_instance & store.disjoin_nodes(
            store.conjoin_nodes(
                has_value.imp(allows_value)
                for attribute_nodes in zip(self._instance_nodes, term, strict=True)
                for has_value, allows_value in zip(*attribute_nodes, strict=True)
            )
            for term in space.value_nodes
        )
        """The relation "the hypothesis accepts the instance"."""

    def enumerate_boundary(self, is_general: bool) -> Iterator[BitMatrix]:
        """Enumerate G if `is_general`, and otherwise S, as rows in `ValueBitLayout`."""
        for equivalence_class in self._iter_extremal_classes(is_general):
            yield from BddModelEnumerator(self._store, equivalence_class).iter_batches()

    def _iter_extremal_classes(self, is_general: bool) -> Iterator[BddNode]:
        """Yield, for each extremal extension, the BDD of the members that have it."""
        remaining = self._space.root
        while remaining.satisfiable():
            candidates = remaining
            while candidates.satisfiable():
                check_deadline()
                extension = self._build_extension(self._pick_hypothesis(candidates, is_general))
                # Pairs of a hypothesis and an instance that only it, or only `extension`, accepts.
                added = extension.imp_strict(self._accepts)
                removed = self._accepts.imp_strict(extension)
                better, worse = (added, removed) if is_general else (removed, added)
                dominating = self._filter_with_witness(candidates, worse).imp_strict(candidates)
                candidates = self._filter_with_witness(dominating, better)
            yield dominating
            remaining = self._filter_with_witness(remaining, better)

    def _filter_with_witness(self, hypotheses: BddNode, relation: BddNode) -> BddNode:
        """Return those `hypotheses` for which some instance satisfies `relation`."""
        if self._space.problem.terms <= TUNING.early_quantification_max_terms:
            return hypotheses & relation.exists(self._instance_cube)
        return hypotheses.apply_exists(BooleanOperator.AND, relation, self._instance_cube)

    def _build_extension(self, terms: Sequence[Term]) -> BddNode:
        full_masks = self._schema.top
        return self._is_valid_instance & self._store.disjoin_nodes(
            self._store.conjoin_nodes(
                ~nodes[code]
                for nodes, mask, full_mask in zip(
                    self._instance_nodes, term, full_masks, strict=True
                )
                for code in iter_set_bits(full_mask & ~mask)
            )
            for term in terms
        )

    def _pick_hypothesis(self, node: BddNode, is_general: bool) -> list[Term]:
        """Return a model of `node`. Prefer the phase `is_general`, to need few improvements."""
        true_levels = set(self._store.levels.values()) if is_general else set()
        while cofactors := node.cofactors():
            high, low = cofactors
            value = high.satisfiable() if is_general else not low.satisfiable()
            (true_levels.add if value else true_levels.discard)(node.node_level() or 0)
            node = high if value else low

        def decode_mask(nodes: Sequence[BddNode]) -> int:
            return make_mask(
                code for code, each in enumerate(nodes) if each.node_level() in true_levels
            )

        return [tuple(map(decode_mask, term)) for term in self._space.value_nodes]

    def _build_exactly_one(self, nodes: Sequence[BddNode]) -> BddNode:
        none_true, one_true = self._store.true, self._store.false
        for node in reversed(nodes):
            none_true, one_true = ~node & none_true, node.ite(none_true, one_true)
        return one_true
