"""The record of one run of a textbook algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.notation.plain_text import format_member_counts
from satvs.messages import Message, MessageText, Option, format_count, format_list
from satvs.model.dataset import Dataset
from satvs.render import writers
from satvs.render.document import BlankLine, Document, Paragraph
from satvs.render.labels import format_legend
from satvs.render.notebook import NotebookMixin
from satvs.textbook.steps import Step, iter_checking_deadline
from satvs.textbook.view import StepView

ALGORITHM_TITLES = {
    "find-s": "Find-S",
    "list-then-eliminate": "List-Then-Eliminate",
    "candidate-elimination": "Candidate Elimination",
    "current-best": "Current-best search",
}
_DEFAULT_MAX_HYPOTHESES = 20


@dataclass(frozen=True, eq=False, repr=False)
class Trace(NotebookMixin):
    """The initial state, and one step for each row that the algorithm processed."""

    algorithm: str
    dataset: Dataset
    start: Step
    steps: Sequence[Step]
    partial: bool = False
    """Whether the deadline passed before the last row, or before the last member count."""
    limit: int | None = None
    """The maximum length of each output list; 0 for none. None: 20 hypotheses, and all steps."""
    max_steps: int | None = None
    """Overrides `limit` for the list of steps, when writing all of them timed out."""

    @property
    def last_step(self) -> Step:
        return self.steps[-1] if self.steps else self.start

    @property
    def hypothesis(self) -> Hypothesis | None:
        """The final hypothesis of Find-S or current-best search."""
        return self.last_step.hypothesis

    @cached_property
    def consistent(self) -> bool | None:
        """Whether the final state fits every row; None if the deadline passed first."""
        step = self.last_step
        if step.hypothesis is not None:
            return None if self._has_remaining_rows else not self._misclassified_row_numbers
        # The initial state has no reason if the deadline passed before it.
        if step.reasons and not (step.specific or step.members):
            return False
        return None if self._has_remaining_rows else True

    @property
    def verdict(self) -> str:
        """The outcome, in one sentence."""
        return str(Message(self._describe_outcome()))

    def to_json(self) -> dict[str, Any]:
        """Return the object that the command line prints as JSON."""
        steps, state = [], self._serialize_state(self.start)
        start = {**state, "why": self._serialize_reasons(self.start)}
        for step in iter_checking_deadline(self.steps[: self._output_step_count]):
            state = self._serialize_state(step) if step.changed else state
            steps.append({"row": step.row, **state, "why": self._serialize_reasons(step)})
        result = self._serialize_state(self.last_step)
        if self.last_step.members is not None:
            result["members"] = self._serialize_hypotheses(self.last_step.members)
        return {
            "algorithm": self.algorithm,
            "start": start,
            "steps": steps,
            "result": result,
            "consistent": self.consistent,
            "partial": self.partial,
            "truncated": self._is_truncated(),
        }

    def to_document(self) -> Document:
        """Return the legend, a section for each step, and the verdict."""
        sections = self._view.iter_sections(self.start, self.steps, self._output_step_count)
        return Document(
            [
                Paragraph(format_legend(self.dataset.schema)),
                *iter_checking_deadline(sections),
                BlankLine(),
                Paragraph(self._describe_outcome()),
            ],
            f"{ALGORITHM_TITLES[self.algorithm]} on {format_count(len(self.dataset), 'row')}",
        )

    def to_text(self) -> str:
        """Return the steps as plain text."""
        return writers.to_text(self.to_document()) + "\n"

    def to_markdown(self) -> str:
        """Return the steps as Markdown."""
        return writers.to_markdown(self.to_document()) + "\n"

    def to_latex(self) -> str:
        """Return the steps as a fragment for the body of a LaTeX document."""
        return writers.to_latex(self.to_document()) + "\n"

    def __repr__(self) -> str:
        return self.to_text().rstrip()

    @property
    def _has_remaining_rows(self) -> bool:
        return self.partial and (len(self.steps) < len(self.dataset) or not self.start.reasons)

    @property
    def _max_hypotheses(self) -> int | None:
        return _DEFAULT_MAX_HYPOTHESES if self.limit is None else self.limit or None

    @property
    def _output_step_count(self) -> int:
        return min(len(self.steps), self.max_steps or self.limit or len(self.steps))

    @cached_property
    def _view(self) -> StepView:
        return StepView(self.dataset, self._max_hypotheses, self.algorithm == "current-best")

    @cached_property
    def _misclassified_row_numbers(self) -> list[int]:
        assert self.hypothesis is not None
        is_misclassified = self.hypothesis.evaluate_rows(self.dataset.codes) != self.dataset.labels
        return list(self.dataset.row_numbers[is_misclassified].tolist())

    def _describe_outcome(self) -> MessageText:
        last_step = self.last_step
        if self.partial:
            progress = "before the members of every step were counted"
            if self._has_remaining_rows:
                progress = f"after {len(self.steps):,} of {format_count(len(self.dataset), 'row')}"
            return t"Partial: time ran out {progress}; {Option('timeout')} gives more."
        if last_step.hypothesis is not None:
            name = f"h{self._view.get_subscript(last_step, len(self.steps))}"
            row_numbers = self._misclassified_row_numbers
            if not row_numbers:
                return f"{name} fits every row."
            rows = f"row{'s' * (len(row_numbers) > 1)} {format_list(row_numbers)}"
            return f"{name} accepts the negative {rows}, so no conjunction fits the table."
        if self.algorithm == "current-best":
            return (
                "No formula fits the table: `diagnose` lists the rows that contradict each other."
            )
        if not self.consistent:
            row = next(step.row for step in self.steps if not (step.specific or step.members))
            return f"The version space is empty from row {row} on: `diagnose` says why."
        if last_step.count is None:
            return "Some hypotheses fit every row."
        if last_step.count == 1:
            return "Converged: one hypothesis fits every row."
        return f"{format_member_counts(last_step.count)[0]} hypotheses fit every row."

    def _serialize_hypotheses(self, hypotheses: Sequence[Hypothesis]) -> list[dict[str, Any]]:
        return [hypothesis.to_json() for hypothesis in hypotheses[: self._max_hypotheses]]

    def _serialize_state(self, step: Step) -> dict[str, Any]:
        state: dict[str, Any] = {}
        if step.hypothesis is not None:
            state["hypothesis"] = step.hypothesis.to_json()
        for key, boundary in ("specific", step.specific), ("general", step.general):
            if boundary is not None:
                state |= {key: self._serialize_hypotheses(boundary), f"{key}_count": len(boundary)}
        return state if step.count is None else {**state, "count": step.count}

    def _serialize_reasons(self, step: Step) -> list[dict[str, Any]]:
        return [
            {"text": text, "hypotheses": self._serialize_hypotheses(hypotheses)}
            for text, hypotheses in step.reasons
        ]

    def _is_truncated(self) -> bool:
        lists = [self.last_step.members]
        for step in (self.start, *self.steps):
            lists += [step.specific, step.general, *(reason.hypotheses for reason in step.reasons)]
        max_length = max(map(len, filter(None, lists)), default=0)
        has_omitted_steps = self._output_step_count < len(self.steps)
        return has_omitted_steps or max_length > (self._max_hypotheses or max_length)
