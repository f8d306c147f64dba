"""The search for every cause: isolate each unexplained failure, and cover the rest.

This is error-locating adaptive combinatorial interaction testing. A *cause* is a minimal term all
of whose valid instances fail. The search ends when every valid combination of `strength` settings
occurs only inside causes, or has occurred in a passing run.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from satvs.messages import log_work
from satvs.model.schema import Instance, Term
from satvs.model.term import make_minterm
from satvs.tuning import TUNING
from satvs.version_space.active.causes.covering import CoveringArrayBuilder
from satvs.version_space.active.causes.experiment import Experiment, Inconclusive
from satvs.version_space.active.causes.isolation import CauseIsolator


class CauseSearch:
    """An anytime search: its attributes stay meaningful if a run raises an exception."""

    def __init__(
        self,
        experiment: Experiment,
        strength: int,
        max_checks: int | None = None,
        max_conditions: int | None = None,
        on_change: Callable[[list[Term]], None] = lambda _: None,
    ) -> None:
        """`max_checks` caps the runs that look for another cause. `on_change` gets the causes."""
        self._experiment = experiment
        self._evidence = experiment.evidence
        self._schema = experiment.domain.schema
        self._covering = CoveringArrayBuilder(self._schema, self._evidence, strength)
        self._max_checks = max_checks
        self._check_count = 0
        self._candidate_size = max(strength, TUNING.cause_candidate_size)
        if max_conditions is not None and all(a.is_equality_only for a in self._schema):
            self._candidate_size = min(self._candidate_size, max_conditions)
        self._on_change = on_change
        self._isolators: list[CauseIsolator] = []
        self._active_isolator: CauseIsolator | None = None
        self._unconfirmed_by_anchor: dict[Instance, Term] = {}
        self.causes: list[Term] = []
        """The confirmed causes, in the order found."""

    @property
    def unconfirmed_causes(self) -> list[Term]:
        """The proposals that the evidence has not settled."""
        isolator = self._active_isolator
        proposals = [isolator.term] if isolator and isolator.has_proposal else []
        return [*self._unconfirmed_by_anchor.values(), *proposals]

    def compute_covered_strength(self) -> int:
        """Return the strength that the passing runs cover, outside the confirmed causes."""
        return self._covering.compute_covered_strength(
            self._experiment.make_full_region(self.causes)
        )

    def run(self) -> None:
        """Search until nothing is left to run, or too many causes are unconfirmed."""
        while (not self._is_exhausted and self._advance()) or self._review_causes():
            pass
        log_work("cause search", runs=self._experiment.run_count, causes=len(self.causes))

    def _advance(self) -> bool:
        return (
            self._explain_next_failure()
            or self._run_covering_rows()
            or self._retry_untestable_cubes()
        )

    @property
    def _is_exhausted(self) -> bool:
        return len(self._unconfirmed_by_anchor) >= TUNING.cause_max_unconfirmed

    @property
    def _excluded_terms(self) -> list[Term]:
        return [*self.causes, *self._unconfirmed_by_anchor.values()]

    def _explain_next_failure(self) -> bool:
        """Repeat a suspect instance and, if it fails, isolate its cause. Return if one existed."""
        experiment, evidence = self._experiment, self._evidence
        is_explained = experiment.evaluate_terms(self._excluded_terms)
        if not len(rows := np.flatnonzero(evidence.is_suspect & ~is_explained)):
            return False
        row = int(rows[0])
        anchor = evidence.get_instance(row)
        # Mixed answers of one instance fit either direction of flakiness; other instances tell.
        is_mixed = (
            evidence.answer_counts[row].min() > len(evidence.codes) / TUNING.cause_calibration_rows
        )
        if not evidence.is_settled[row]:
            if is_mixed and self._run_covering_rows():
                return True
            with suppress(Inconclusive):
                if experiment.repeat_row(row):
                    return True
            self._unconfirmed_by_anchor[anchor] = make_minterm(anchor)
            return True
        covering = None if self._max_checks == 0 else self._covering
        isolator = CauseIsolator(experiment, anchor, self._excluded_terms, covering)
        self._active_isolator, is_confirmed = isolator, False
        with suppress(Inconclusive):
            is_confirmed = isolator.isolate_cause(self._candidate_size)
        self._active_isolator = None
        if is_confirmed:
            self._isolators.append(isolator)
            self._publish_causes()
        else:
            self._unconfirmed_by_anchor[anchor] = isolator.term
        self._discard_obsolete_proposals()
        return True

    def _discard_obsolete_proposals(self) -> None:
        """Forget the unconfirmed causes whose anchor is now explained, or passes after all."""
        is_open = self._evidence.is_suspect & ~self._experiment.evaluate_terms(self.causes)
        self._unconfirmed_by_anchor = {
            anchor: term
            for anchor, term in self._unconfirmed_by_anchor.items()
            if is_open[self._evidence.row_indices[anchor]]
        }

    def _run_covering_rows(self) -> bool:
        """Run a batch of instances with uncovered tuples. Return whether there was one."""
        experiment = self._experiment
        batch_size = experiment.job_count
        if self.causes and self._max_checks is not None:
            batch_size = min(batch_size, self._max_checks - self._check_count)
        region = experiment.get_region(self._excluded_terms)
        instances: list[Instance] = []
        while len(instances) < batch_size and (
            instance := self._covering.generate_row(region, instances)
        ):
            instances.append(instance)
        self._check_count += len(instances) * bool(self.causes)
        experiment.run_instances(instances, "check" if self.causes else "question")
        return bool(instances)

    def _retry_untestable_cubes(self) -> bool:
        """Run each untestable cube in new contexts. Return whether one got an answer."""
        experiment = self._experiment
        for cube in experiment.untestable_cubes:
            for _ in range(TUNING.cause_untestable_skips):
                others = [other for other in experiment.untestable_cubes if other != cube]
                region = experiment.get_region(self.causes + others, avoids_untestable=False)
                if instance := region.sample_instance(cube):
                    experiment.run_instances([instance])
                if cube not in experiment.untestable_cubes:
                    return True
        return False

    def _review_causes(self) -> bool:
        """Verify each cause again, given the others and the final error rates.

        A cause is withdrawn if it is refuted or redundant. Return whether anything happened.
        """
        experiment = self._experiment
        state = (experiment.run_count, self.causes)
        for isolator in list(self._isolators):
            others = [other.term for other in self._isolators if other is not isolator]
            isolator.other_causes = others
            is_needed = (
                experiment.make_full_region(others).sample_instance(isolator.term) is not None
            )
            try:
                is_confirmed = is_needed and isolator.verify_cause()
            except Inconclusive:
                is_confirmed = False
                self._unconfirmed_by_anchor[isolator.anchor] = isolator.term
            if not is_confirmed:
                self._isolators.remove(isolator)
            self._publish_causes()
        return state != (experiment.run_count, self.causes)

    def _publish_causes(self) -> None:
        if (causes := [isolator.term for isolator in self._isolators]) != self.causes:
            self.causes = causes
            self._on_change(causes)
