"""The steps of a trace as document sections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from satvs.formulas.hypothesis import Hypothesis
from satvs.formulas.notation.plain_text import format_member_counts
from satvs.messages import format_count
from satvs.model.dataset import Dataset
from satvs.model.term import make_minterm
from satvs.render.document import (
    Definition,
    Definitions,
    Formula,
    Item,
    ItemList,
    Section,
    Text,
    format_omitted,
)
from satvs.render.labels import escape_line, format_hypothesis, format_terms
from satvs.textbook.steps import Step

# A longer run of steps that change nothing is collapsed to one line.
_MAX_UNCHANGED_STEPS = 5


@dataclass(frozen=True)
class StepView:
    """Builds one section per step of a run on `dataset`."""

    dataset: Dataset
    max_hypotheses: int | None
    """The maximum length of a list of hypotheses, or None for no maximum."""
    as_logic: bool
    """Whether to show the current hypothesis as logic even where a vector is short enough."""

    def iter_sections(
        self, start: Step, steps: Sequence[Step], max_steps: int
    ) -> Iterator[Section]:
        """Yield the sections of `start`, of the first `max_steps` steps and of the last step."""
        yield self._build_section("Start", "", start, 0, is_last=not steps)
        for is_changed, run in groupby(range(max_steps), lambda index: steps[index].changed):
            indices = list(run)
            if not is_changed and len(indices) > _MAX_UNCHANGED_STEPS:
                first_row, last_row = steps[indices[0]].row, steps[indices[-2]].row
                rows = f"Rows {first_row} to {last_row}"
                if self._is_reordered:
                    rows = f"The next {len(indices) - 1:,} rows"
                yield Section(f"{rows} change nothing")
                del indices[:-1]
            yield from (self._build_row_section(index, steps) for index in indices)
        if omitted_count := len(steps[max_steps:-1]):
            yield Section(f"… {format_count(omitted_count, 'step')} not shown")
        if max_steps < len(steps):
            yield self._build_row_section(len(steps) - 1, steps)

    def get_subscript(self, step: Step, step_number: int) -> int:
        """Return the row number of `step` or, if the rows are reordered, its `step_number`."""
        return step_number if self._is_reordered else step.row

    @cached_property
    def _is_reordered(self) -> bool:
        row_numbers = self.dataset.row_numbers
        return bool((row_numbers[1:] < row_numbers[:-1]).any())

    def _build_row_section(self, row_index: int, steps: Sequence[Step]) -> Section:
        dataset = self.dataset
        label = "positive" if dataset.labels[row_index] else "negative"
        title = f"R{escape_line(dataset.describe_row(row_index))[1:]}, {label}"
        [instance] = format_terms(dataset.schema, [make_minterm(dataset.get_instance(row_index))])
        is_last = row_index == len(steps) - 1
        return self._build_section(
            title, Formula(instance), steps[row_index], row_index + 1, is_last
        )

    def _build_section(
        self, title: str, subtitle: Text, step: Step, step_number: int, is_last: bool
    ) -> Section:
        reasons = ItemList(
            Item(escape_line(text), [Formula(line) for line in self._format_list(hypotheses)])
            for text, hypotheses in step.reasons
        )
        footer = "" if step.count is None else f"Members: {format_member_counts(step.count)[0]}"
        subscript = self.get_subscript(step, step_number)
        state = Definitions(list(self._iter_definitions(step, subscript, is_last)), footer)
        return Section(title, [reasons, state], subtitle=subtitle)

    def _iter_definitions(self, step: Step, subscript: int, is_last: bool) -> Iterator[Definition]:
        sets = {"S": step.specific, "G": step.general}
        # A truncated version space is worth showing only as the final result.
        if step.members is not None and (
            is_last or self.max_hypotheses is None or len(step.members) <= self.max_hypotheses
        ):
            sets["VS"] = step.members
        for name, members in sets.items():
            if members is not None:
                yield Definition(name, subscript, self._format_list(members), is_set=True)
        if step.hypothesis is not None:
            terms = format_terms(self.dataset.schema, step.hypothesis.terms, self.as_logic)
            lines = [terms[0], *(f"∨ {term}" for term in terms[1:])]
            yield Definition("h", subscript, lines, is_set=False)

    def _format_list(self, hypotheses: Sequence[Hypothesis]) -> list[str]:
        lines = list(map(format_hypothesis, hypotheses[: self.max_hypotheses]))
        omitted_count = len(hypotheses) - len(lines)
        return [*lines, format_omitted(omitted_count)] if omitted_count else lines
