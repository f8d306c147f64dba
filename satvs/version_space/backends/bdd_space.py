"""Knowledge compilation of a version space into a reduced ordered BDD.

Problem: given the CNF of a `Problem`, build a BDD over its input variables whose models are the
members. Counting, voting, enumeration and uniform sampling are then BDD traversals.

Reference: R. E. Bryant, "Graph-Based Algorithms for Boolean Function Manipulation", IEEE
Transactions on Computers, 1986.

>>> import satvs
>>> compiler = StagedBddCompiler(satvs.learn(example="enjoysport").problem)
>>> compiler.run_query(BddSpace.count_by_conditions)
{1: 2, 2: 3, 3: 1}
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import islice, pairwise

lazy from oxidd.util import BooleanOperator

from satvs import limits
from satvs.deadline import check_deadline
from satvs.encoding.consistency_oracle import ConsistencyOracle, uses_lazy_encoding
from satvs.encoding.problem_cnf import ProblemEncoding
from satvs.errors import LimitError
from satvs.messages import log_work
from satvs.model.problem import Problem
from satvs.model.schema import Instance
from satvs.solvers.bdd import BddBuilder, BddNode, BddStore
from satvs.solvers.bdd_enumeration import BddModelEnumerator
from satvs.solvers.model_enumeration import enumerate_models
from satvs.tuning import TUNING


def make_interleaved_order(problem: Problem) -> list[int]:
    """Order the input variables by attribute value, and then by term.

    A 0 precedes the variables of each value. It reserves an auxiliary BDD level, for the variable
    of an instance or of a second hypothesis.
    """
    value_count = problem.schema.offsets[-1]
    term_offsets = range(0, problem.terms * value_count, value_count)
    return [
        variable
        for value_index in range(value_count)
        for variable in (0, *(offset + value_index + 1 for offset in term_offsets))
    ]


class BddSpace:
    """The members of a version space as the models of the BDD `root`."""

    def __init__(self, problem: Problem, store: BddStore, root: BddNode) -> None:
        self.problem = problem
        self.store = store
        self.root = root
        offsets = problem.schema.offsets
        self.value_nodes = [
            [
                [store.make_literal(term_offset + index + 1) for index in range(start, end)]
                for start, end in pairwise(offsets)
            ]
            for term_offset in range(0, problem.terms * offsets[-1], offsets[-1])
        ]
        """The node of each input variable, indexed by term, attribute and value code."""

    @cached_property
    def member_count(self) -> int:
        return self.store.count_models(self.root)

    @cached_property
    def enumerator(self) -> BddModelEnumerator:
        return BddModelEnumerator(self.store, self.root)

    def count_votes(self, instance: Instance) -> int:
        """Count the members that accept `instance`."""
        check_deadline()
        store = self.store
        accepts = store.disjoin_nodes(
            store.conjoin_nodes(nodes[code] for nodes, code in zip(term, instance, strict=True))
            for term in self.value_nodes
        )
        return store.count_models(self.root & accepts)

    def find_extremal_members(self, is_general: bool) -> BddNode:
        """Return the subset-maximal models if `is_general`, and otherwise the subset-minimal ones.

        Requires one term. A copy of `root` on the auxiliary levels represents a second member,
        which is quantified existentially.
        """
        store = self.store
        copies = [(level, store.manager.var(level - 1)) for level in store.levels.values()]
        copied_root = self.root.substitute(self.root.make_substitution(copies))
        is_strict_subset, is_subset = store.false, store.true
        for level, copy in reversed(copies):
            original = store.manager.var(level)
            low, high = (original, copy) if is_general else (copy, original)
            is_strict_subset, is_subset = (
                low.imp(high) & low.imp_strict(high).ite(is_subset, is_strict_subset),
                low.imp(high) & is_subset,
            )
        copy_cube = store.conjoin_nodes(copy for _, copy in copies)
        is_dominated = copied_root.apply_exists(BooleanOperator.AND, is_strict_subset, copy_cube)
        return is_dominated.imp_strict(self.root)

    def count_by_conditions(self) -> dict[int, int]:
        """Map each number of conditions to its number of members, excluding Ø."""
        store = self.store
        used_nodes = [store.disjoin_nodes(term[0]) for term in self.value_nodes]
        # `at_most[k]` holds the members with at most k conditions on the attributes processed.
        at_most = [self.root & used_nodes[0]]
        for attribute_index in reversed(range(len(self.problem.schema))):
            for is_used, term in zip(used_nodes, self.value_nodes, strict=True):
                if len(at_most) == 1 or at_most[-1] != at_most[-2]:
                    at_most.append(at_most[-1])
                has_condition = is_used & ~store.conjoin_nodes(term[attribute_index])
                at_most = store.add_weighted_node(at_most, has_condition, 1)
        cumulative_counts = [0, *map(store.count_models, at_most)]
        return {
            condition_count: current - previous
            for condition_count, (previous, current) in enumerate(pairwise(cumulative_counts))
            if current > previous
        }


class StagedBddCompiler:
    """Compiles a `BddSpace` in stages of increasing cost, and resumes after `OutOfTime`.

    Stages alternate between two methods. Conjoining the clauses fails if an intermediate BDD
    overflows the node store, which can happen even for a small space. Disjoining the models that a
    SAT solver enumerates fails if there are too many; the last stage has no such bound.
    """

    def __init__(self, problem: Problem, *, is_nested: bool = False) -> None:
        self._problem = problem
        self._is_nested = is_nested
        self._order = make_interleaved_order(problem)
        self._input_count = problem.schema.offsets[-1] * problem.terms
        self._stages = [
            partial(self._compile_from_clauses, TUNING.bdd_initial_capacity),
            partial(self._compile_from_models, TUNING.bdd_initial_model_limit),
            partial(self._compile_from_clauses, TUNING.bdd_medium_capacity),
            partial(self._compile_from_models, TUNING.bdd_medium_model_limit),
            partial(self._compile_from_clauses, TUNING.bdd_max_capacity),
            partial(self._compile_from_models, None),
        ]
        if uses_lazy_encoding(problem) and problem.terms > 1:
            # The oracle encodes few of the rows, whereas conjoining requires all of them.
            del self._stages[0]
        self._builder: BddBuilder | None = None
        self._min_capacity = 0
        self._models: list[list[int]] = []
        self._result: BddSpace | None = None
        self._lock = threading.Lock()

    def run_query[T](self, query: Callable[[BddSpace], T]) -> T:
        """Return the result of `query` on the compiled space."""
        return next(self.iter_query_results(lambda space: [query(space)]))

    def iter_query_results[T](self, query: Callable[[BddSpace], Iterable[T]]) -> Iterator[T]:
        """Yield the results of `query`. If it overflows the store, resume it in a larger one."""
        limits.BDD_INPUTS.check(self._input_count)
        result_count = 0
        while True:
            while (space := self._run_next_stage()) is None:
                pass
            try:
                for result in islice(query(space), result_count, None):
                    result_count += 1
                    yield result
            except MemoryError as error:
                if space.store.capacity >= TUNING.bdd_max_capacity:
                    raise LimitError(
                        f"past the limit of {TUNING.bdd_max_capacity:,} nodes in a diagram"
                    ) from error
                self._discard_overflowed(space)
            else:
                return

    def iter_bounded_stages(self) -> Iterator[BddSpace | None]:
        """Run each stage except the last, unbounded one. Yield its result, or None if it failed."""
        is_within_limit = self._input_count <= limits.BDD_INPUTS.maximum
        while is_within_limit and not self._result and len(self._stages) > 1:
            yield self._run_next_stage()
        yield self._result

    def _run_next_stage(self) -> BddSpace | None:
        with self._lock:
            if self._result is None:
                self._result = self._stages[0]()
                if self._result is None:
                    del self._stages[0]
                elif not self._is_nested:
                    log_work(
                        "BDD compilation",
                        inputs=self._input_count,
                        node_capacity=self._result.store.capacity,
                        sat_models=len(self._models),
                    )
            return self._result

    def _discard_overflowed(self, space: BddSpace) -> None:
        with self._lock:
            if self._result is space:
                self._min_capacity = space.store.capacity + 1
                self._result = self._builder = None

    @cached_property
    def _encoding(self) -> ProblemEncoding:
        return ProblemEncoding(self._problem)

    @cached_property
    def _oracle(self) -> ConsistencyOracle:
        return ConsistencyOracle(self._problem)

    def _compile_from_clauses(self, capacity: int) -> BddSpace | None:
        """Conjoin the clauses in a store of `capacity` nodes. Return None if it overflows."""
        if capacity < self._min_capacity:
            return None
        if self._builder is None:
            store, value_count = BddStore(self._order, capacity), self._problem.schema.offsets[-1]
            self._builder = BddBuilder(self._encoding.cnf, store, group_size=value_count)
        try:
            space = BddSpace(self._problem, self._builder.store, self._builder.build_bdd())
        except MemoryError:
            space, self._min_capacity = None, capacity + 1
        self._builder = None
        return space

    def _compile_from_models(self, max_models: int | None) -> BddSpace | None:
        """Enumerate up to `max_models` more models, and disjoin all. Return None if any remain."""
        models = enumerate_models(self._oracle, self._oracle.hypothesis.input_variables)
        # Append one by one: a model is blocked once yielded, and must survive `OutOfTime`.
        for model in islice(models, max_models):
            self._models.append(model)
        if max_models is not None and self._oracle.solve():
            return None
        estimated_nodes = 4 * len(self._models) * self._input_count
        capacity = max(estimated_nodes, 4 * self._min_capacity, TUNING.bdd_medium_capacity)
        store = BddStore(self._order, min(capacity, TUNING.bdd_max_capacity))
        root = store.false
        for model in self._models:
            check_deadline()
            root |= store.make_cube(model)
        return BddSpace(self._problem, store, root)
