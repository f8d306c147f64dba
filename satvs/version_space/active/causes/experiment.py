"""Runs of the test, and what they say about a term. All repeats are decided here."""

import random
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from satvs.bitset import BoolArray
from satvs.model.schema import Instance, Term
from satvs.model.term import covers_instance, evaluate_terms, replace_mask
from satvs.tuning import TUNING
from satvs.version_space.active.causes.evidence import Evidence
from satvs.version_space.active.causes.region import Region
from satvs.version_space.active.oracles import QueryKind
from satvs.version_space.active.query_domain import QueryDomain

type BatchRunner = Callable[[Sequence[tuple[Instance, QueryKind]]], Iterable[bool | None]]
"""Runs independent queries, and yields their answers in order: None for a skip."""


class Inconclusive(Exception):
    """An instance that decides a cause is still unsettled after the last permitted repeat."""


class Experiment:
    """Runs instances of `domain` through `run_batch`, and adds the answers to `evidence`."""

    def __init__(
        self,
        domain: QueryDomain,
        evidence: Evidence,
        run_batch: BatchRunner,
        solver_name: str,
        job_count: int,
    ) -> None:
        self.domain = domain
        self.evidence = evidence
        self.job_count = job_count
        self.run_count = 0
        self.rng = random.Random(0)
        self.untestable_cubes: list[Term] = []
        """Combinations of one or two settings that were often skipped, and never answered."""
        self._run_batch = run_batch
        self._solver_name = solver_name
        self._regions: dict[tuple[Term, ...], Region] = {}

    def run_instances(self, instances: Iterable[Instance], kind: QueryKind = "question") -> None:
        """Run the distinct `instances`. One that has an answer already runs as a repeat."""
        queries: list[tuple[Instance, QueryKind]] = [
            (instance, "repeat" if instance in self.evidence.row_indices else kind)
            for instance in dict.fromkeys(instances)
        ]
        for (instance, _), answer in zip(queries, self._run_batch(queries), strict=True):
            self.run_count += 1
            if answer is None:
                self._record_skip(instance)
            else:
                self.evidence.add_runs([instance], [answer])
                self.untestable_cubes = [
                    cube for cube in self.untestable_cubes if not covers_instance(cube, instance)
                ]

    def get_region(self, causes: Iterable[Term], *, avoids_untestable: bool = True) -> Region:
        """Return the instances that are worth a run: valid, not skipped, and outside `causes`."""
        excluded_terms = (*causes, *(self.untestable_cubes if avoids_untestable else ()))
        if excluded_terms not in self._regions:
            region = Region(self.domain, excluded_terms, self._solver_name, self.rng)
            self._regions = {excluded_terms: region}
        return self._regions[excluded_terms]

    def make_full_region(self, causes: Sequence[Term]) -> Region:
        """Return all valid instances outside `causes`, including those that were skipped."""
        domain = self.domain._replace(excluded_instances=frozenset())
        return Region(domain, causes, self._solver_name, self.rng)

    def evaluate_terms(self, terms: Iterable[Term]) -> BoolArray:
        """Return whether each instance of the evidence satisfies one of `terms`."""
        return evaluate_terms(self.domain.schema, terms, self.evidence.codes)

    def settle_row(self, row: int) -> None:
        """Repeat `row` of the evidence until the SPRT decides."""
        while not self.evidence.is_settled[row] and self.repeat_row(row):
            pass

    def repeat_row(self, row: int) -> bool:
        """Run `row` of the evidence again. Return False if that is futile, since it was skipped."""
        instance = self.evidence.get_instance(row)
        if instance in self.domain.excluded_instances:
            return False
        if self.evidence.answer_counts[row].sum() >= TUNING.cause_max_repeats:
            raise Inconclusive
        self.run_instances([instance])
        return True

    def is_refuted(self, term: Term, inner_term: Term | None = None) -> bool:
        """Return whether an instance of `term` passes, after repeats of those that seem to.

        With `inner_term`, the SPRT also pools the answers of all instances outside that.
        """
        evidence, threshold = self.evidence, TUNING.cause_sprt_threshold
        is_inside = self.evaluate_terms([term])
        is_pooled = is_inside & ~self.evaluate_terms([inner_term or term])
        while (is_inside & ~evidence.is_failing).any():
            row = int(np.where(is_inside, evidence.log_ratios, np.inf).argmin())
            is_decided = evidence.is_settled[row] or evidence.log_ratios @ is_pooled <= -threshold
            if is_decided or not self.repeat_row(row):
                return True
        return False

    def _record_skip(self, instance: Instance) -> None:
        """Exclude `instance`, and the combination in it that explains the most skips."""
        self.domain = self.domain.exclude_instances([instance])
        self._regions.clear()
        skipped = np.array(list(self.domain.excluded_instances))
        skipped = skipped[~evaluate_terms(self.domain.schema, self.untestable_cubes, skipped)]
        skip_counts, answer_counts = (
            (matches := (codes == instance).astype(np.float64)).T @ matches
            for codes in (skipped, self.evidence.codes)
        )
        # The diagonal holds the single settings, which win a tie.
        scores = (skip_counts + np.eye(len(instance)) / 2) * (answer_counts == 0)
        if scores.max() >= TUNING.cause_untestable_skips:
            cube = self.domain.schema.top
            for index in divmod(int(scores.argmax()), len(instance)):
                cube = replace_mask(cube, index, 1 << instance[index])
            self.untestable_cubes.append(cube)
