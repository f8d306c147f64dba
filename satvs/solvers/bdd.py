"""Compilation of a `Cnf` to a reduced ordered binary decision diagram (BDD), with OxiDD.

Problem: build the BDD of the input assignments that extend to a model. The builder follows the
gates and cardinality constraints instead of their clauses, so the BDD has no auxiliary variables.

Reference: Bryant, "Graph-Based Algorithms for Boolean Function Manipulation", 1986.

>>> cnf = Cnf()
>>> inputs = [cnf.add_variable() for _ in range(4)]
>>> cnf.add_at_most(inputs, 2)
>>> store = BddStore(inputs, capacity=1024)
>>> store.count_models(BddBuilder(cnf, store, group_size=4).build_bdd())
11
"""

import os
import threading
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_, or_

lazy from oxidd.bdd import BDDFunction, BDDManager

from satvs.deadline import check_deadline
from satvs.solvers.cnf import FALSE, TRUE, AndGate, AtMost, Clause, Cnf
from satvs.tuning import TUNING

type BddNode = BDDFunction

_STACK_SIZE_VARIABLE = "OXIDD_STACK_SIZE"
_environment_lock = threading.Lock()


def _create_manager(capacity: int) -> BDDManager:
    """Create a single-threaded manager of `capacity` nodes, with a 32 MiB worker stack.

    OxiDD reserves 1 GiB by default. The only setting is an environment variable, which the
    constructor reads, so it is set for that call alone unless the user has set it.
    """
    with _environment_lock:
        is_unset = _STACK_SIZE_VARIABLE not in os.environ
        os.environ.setdefault(_STACK_SIZE_VARIABLE, str(32 << 20))
        try:
            return BDDManager(capacity, min(capacity // 8, 1 << 21), 1)
        finally:
            if is_unset:
                del os.environ[_STACK_SIZE_VARIABLE]


class BddStore:
    """A BDD manager of at most `capacity` nodes. An operation that needs more raises `MemoryError`.

    `order` lists the input variables from the root down. A 0 in it reserves an unused level.
    """

    def __init__(self, order: Sequence[int], capacity: int) -> None:
        self.manager = _create_manager(capacity)
        self.manager.add_vars(len(order))
        self.order = order
        self.capacity = capacity
        self.levels = {variable: level for level, variable in enumerate(order) if variable}
        self.true, self.false = self.manager.true(), self.manager.false()

    def make_literal(self, literal: int) -> BddNode:
        """Return the BDD of the input `literal`."""
        level = self.levels[abs(literal)]
        return self.manager.var(level) if literal > 0 else self.manager.not_var(level)

    def conjoin_nodes(self, nodes: Iterable[BddNode]) -> BddNode:
        """Return the conjunction of `nodes`. Folding from the right copies no ordered operand."""
        return reduce(and_, reversed(list(nodes)), self.true)

    def disjoin_nodes(self, nodes: Iterable[BddNode]) -> BddNode:
        """Return the disjunction of `nodes`."""
        return reduce(or_, reversed(list(nodes)), self.false)

    def make_cube(self, literals: Iterable[int]) -> BddNode:
        """Return the conjunction of the input `literals`."""
        ordered = sorted(literals, key=lambda literal: self.levels[abs(literal)])
        return self.conjoin_nodes(map(self.make_literal, ordered))

    def count_models(self, node: BddNode) -> int:
        """Count the input assignments that satisfy `node`, ignoring unused levels."""
        return node.sat_count(len(self.order)) >> len(self.order) - len(self.levels)

    def add_weighted_node(
        self, partial_sums: list[BddNode], node: BddNode, weight: int
    ) -> list[BddNode]:
        """Add `weight * node` to a sum, where `partial_sums[n]` is the BDD of `sum <= n`."""
        result = []
        for bound, if_false in enumerate(partial_sums):
            check_deadline()
            if_true = partial_sums[bound - weight] if bound >= weight else self.false
            result.append(node.ite(if_true, if_false))
        return result


class BddBuilder:
    """Conjoins the constraints of a `Cnf` in order. `build_bdd` resumes after `OutOfTime`.

    Each conjunction traverses the main BDD, so clauses are first clustered in small BDDs. A cluster
    stays small if its clauses share variables: there is one for each `group_size` consecutive
    inputs, holding the clauses whose first literal is among them.
    """

    def __init__(self, cnf: Cnf, store: BddStore, group_size: int) -> None:
        self.store = store
        self._constraints = cnf.constraints
        self._next_index = 0
        self._root = store.true
        self._gate_outputs = {gate.output for gate in cnf.constraints if isinstance(gate, AndGate)}
        self._nodes = {TRUE: store.true, FALSE: store.false}
        self._group_size = group_size
        self._clusters: dict[int, BddNode] = {}
        self._max_cluster_nodes = 0
        self._sum_progress: tuple[int, list[BddNode]] | None = None
        self._lock = threading.Lock()

    def build_bdd(self) -> BddNode:
        """Conjoin the remaining constraints and return the root."""
        with self._lock:
            while self._next_index < len(self._constraints) and self._root.satisfiable():
                check_deadline()
                match constraint := self._constraints[self._next_index]:
                    case AndGate(output, inputs):
                        self._nodes[output] = self.store.conjoin_nodes(map(self._get_node, inputs))
                    case AtMost():
                        self._flush_clusters(*self._clusters)
                        self._root = self._conjoin_at_most(constraint)
                    case _:
                        self._add_to_cluster(constraint)
                self._next_index += 1
            self._flush_clusters(*self._clusters)
            return self._root

    def _add_to_cluster(self, clause: Clause) -> None:
        variable = abs(clause[0]) if clause else 0
        group = (variable - 1) // self._group_size if variable in self.store.levels else -1
        node = self.store.disjoin_nodes(map(self._get_node, clause))
        node = self._clusters[group] = node & self._clusters.get(group, self.store.true)
        if node.node_count() > self._max_cluster_nodes:
            self._flush_clusters(group)

    def _flush_clusters(self, *groups: int) -> None:
        for group in groups:
            self._root &= self._clusters.pop(group)
            self._max_cluster_nodes = self._root.node_count() // TUNING.bdd_cluster_ratio

    def _get_node(self, literal: int) -> BddNode:
        if literal not in self._nodes:
            is_negated_gate = -literal in self._nodes and abs(literal) in self._gate_outputs
            self._nodes[literal] = (
                ~self._nodes[-literal] if is_negated_gate else self.store.make_literal(literal)
            )
        return self._nodes[literal]

    def _conjoin_at_most(self, constraint: AtMost) -> BddNode:
        # A sum over gates starts from the root, which prunes the partial sums. A sum over inputs
        # has a small BDD of its own, built bottom-up.
        summands = list(zip(constraint.literals, constraint.weights, strict=True))
        is_over_inputs = self._gate_outputs.isdisjoint(map(abs, constraint.literals))
        initial = self.store.true if is_over_inputs else self._root
        added_count, partial_sums = self._sum_progress or (0, [initial] * (constraint.bound + 1))
        for literal, weight in (summands[::-1] if is_over_inputs else summands)[added_count:]:
            node = self._get_node(literal)
            partial_sums = self.store.add_weighted_node(partial_sums, node, weight)
            added_count += 1
            self._sum_progress = added_count, partial_sums
        self._sum_progress = None
        return self._root & (partial_sums[-1] | self._get_node(constraint.unless))
