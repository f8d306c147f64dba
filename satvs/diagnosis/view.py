"""A diagnosis as a `Document`, for the terminal, notebooks and the HTML report.

The head has the verdict and the ranking, and the details have the results of the exact searches.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from satvs.diagnosis.explanation import find_row_indices, format_row_numbers
from satvs.diagnosis.record import DiagnosisRecord, MulticlassRecord, QuickDiagnosis
from satvs.diagnosis.relaxations import Relaxation
from satvs.diagnosis.row_tables import get_label, iter_ranking_blocks, iter_row_blocks
from satvs.messages import Option, format_count, format_list
from satvs.model.dataset import Dataset
from satvs.model.problem import Problem
from satvs.model.term import iter_conditions
from satvs.render.document import (
    BlankLine,
    Block,
    Command,
    Document,
    Omitted,
    Paragraph,
    Section,
    Table,
    Text,
)
from satvs.render.hypotheses import tabulate_hypotheses

type AnyRecord = DiagnosisRecord | MulticlassRecord


class ViewLimits(NamedTuple):
    """The most items of each kind that a document shows. None is no limit."""

    suspects: int | None
    doubtful_rows: int | None
    """The rows of the ranking, if none is a suspect."""
    classes: int | None
    list_items: int | None
    """The contradictions, the conflicts and the repairs."""
    row_numbers: int | None
    """The rows of one such item."""
    list_items_after_suspects: int | None = None
    """A lower `list_items`, which leaves the space to the suspects if there are any."""


SCREEN_LIMITS = ViewLimits(
    suspects=6,
    doubtful_rows=3,
    classes=8,
    list_items=3,
    row_numbers=10,
    list_items_after_suspects=1,
)
PAGE_LIMITS = ViewLimits(suspects=20, doubtful_rows=5, classes=50, list_items=5, row_numbers=30)

_MAX_TABLE_ROWS = 12
# Beyond these sizes a version space of several terms is too large to print, so `rules`, which
# prints one member, is suggested instead of `learn`.
_MAX_LEARN_TERMS, _MAX_LEARN_ROWS = 3, 50

_CAUSE_DESCRIPTIONS = {
    "contradiction": "Some rows have the same attributes and both labels. No language fits those.",
    "labels": "Probably wrong labels. The other rows follow a pattern that the suspects break.",
    "language": "The language is too weak. Richer rules describe the table well.",
    "unclear": "Unclear. It may be a weak language, or wrong labels in the rows of a repair.",
}
_OVERLAP_DESCRIPTION = "Unclear. The classes overlap, so a suspect may be only an unusual row."
_FEW_SUSPECTS_DESCRIPTION = "Wrong labels, or rare rules. The suspects are too few to tell which."
# Undetected rules of up to three rows each give this few suspects, all with one label.
_MAX_AMBIGUOUS_SUSPECTS = 8


def make_uniform_limits(limit: int | None) -> ViewLimits:
    """Return the limits that show `limit` items of each list, each with all its rows."""
    return ViewLimits(limit, limit, classes=None, list_items=limit, row_numbers=None)


def build_document(diagnosis: AnyRecord, limits: ViewLimits = PAGE_LIMITS) -> Document:
    head, details = build_head(diagnosis, limits), build_details(diagnosis, limits)
    return Document([*head.blocks, *details.blocks])


def build_notebook_document(diagnosis: AnyRecord) -> Document:
    """Build the view of `diagnosis` under the name of its target concept."""
    concept = diagnosis.label_ranking.dataset.target
    if isinstance(diagnosis, DiagnosisRecord):
        concept += f" = {diagnosis.problem.dataset.positive}"
    return Document(build_document(diagnosis).blocks, concept)


def build_head(diagnosis: AnyRecord, limits: ViewLimits) -> Document:
    """Build the verdict and the ranking."""
    return Document([*_iter_verdict_blocks(diagnosis), *_iter_ranking_sections(diagnosis, limits)])


def build_verdict(diagnosis: AnyRecord) -> Document:
    return Document(_iter_verdict_blocks(diagnosis))


def build_details(diagnosis: AnyRecord, limits: ViewLimits) -> Document:
    """Build the conflicts, repairs and relaxations; for several classes, one line for each."""
    if isinstance(diagnosis, MulticlassRecord):
        blocks: list[Block] = [_build_class_section(diagnosis, limits)]
    else:
        if diagnosis.suspects and limits.list_items_after_suspects:
            diagnosis = diagnosis.truncate_lists(limits.list_items_after_suspects)
        elif limits.list_items:
            diagnosis = diagnosis.truncate_lists(limits.list_items)
        blocks = [
            *_iter_contradiction_blocks(diagnosis, limits),
            *_iter_conflict_blocks(diagnosis, limits),
            *_iter_repair_blocks(diagnosis, limits),
            _build_best_hypothesis_section(diagnosis),
            *_iter_relaxation_blocks(diagnosis.problem, diagnosis.relaxations),
        ]
    if not diagnosis.finished:
        warning = t"Partial: time ran out in some of the above; {Option('timeout')} gives more."
        blocks += [BlankLine(), Paragraph(warning, "partial")]
    return Document(blocks)


def build_quick_document(diagnosis: QuickDiagnosis) -> Document:
    """Build what `learn` adds when the version space is empty."""
    problem = diagnosis.problem
    blocks: list[Block] = []
    if diagnosis.conflict is not None:
        row_blocks = iter_row_blocks(problem.dataset, diagnosis.conflict, _MAX_TABLE_ROWS)
        blocks.append(Section(f"A conflict: {diagnosis.sentence}.", row_blocks))
    blocks += _iter_relaxation_blocks(problem, diagnosis.relaxations)
    blocks.append(Section("To see which rows to doubt:", [Command("diagnose")]))
    return Document(blocks)


def format_class_summary(dataset: Dataset) -> str:
    """Return one line with the numbers of rows, attributes and classes."""
    return (
        f"{format_count(len(dataset), 'example')}, "
        f"{format_count(len(dataset.schema), 'attribute')}: "
        f"{format_count(len(dataset.classes), 'class', 'classes')} in the column {dataset.target!r}"
    )


def _iter_verdict_blocks(diagnosis: AnyRecord) -> Iterator[Block]:
    is_multiclass = isinstance(diagnosis, MulticlassRecord)
    if diagnosis.consistent:
        yield Paragraph(f"Consistent: a hypothesis fits{' each class' * is_multiclass}.", "good")
    elif diagnosis.consistent is None:
        yield Paragraph("It is not yet known whether any hypothesis fits.", "partial")
    elif isinstance(diagnosis, MulticlassRecord):
        count = sum(record.consistent is False for record in diagnosis.classes.values())
        total = len(diagnosis.classes)
        subset = "any" if count == total else f"{count:,}"
        yield Paragraph(f"No hypothesis fits {subset} of the {total:,} classes.", "bad")
    else:
        yield Paragraph("No hypothesis fits.", "bad")
    if diagnosis.cause == "unclear" and diagnosis.suspects:
        yield Paragraph(f"Cause: {_OVERLAP_DESCRIPTION}")
    elif diagnosis.cause == "labels" and _may_be_rare_rules(diagnosis):
        yield Paragraph(f"Cause: {_FEW_SUSPECTS_DESCRIPTION}")
    elif diagnosis.cause:
        yield Paragraph(f"Cause: {_CAUSE_DESCRIPTIONS[diagnosis.cause]}")


def _may_be_rare_rules(diagnosis: AnyRecord) -> bool:
    """Return whether the suspects are few and have one label, as the rows of rare rules are."""
    dataset = diagnosis.label_ranking.dataset
    labels = dataset.class_codes[np.isin(dataset.row_numbers, diagnosis.suspects)]
    return len(labels) <= _MAX_AMBIGUOUS_SUSPECTS and len(set(labels.tolist())) == 1


def _iter_ranking_sections(diagnosis: AnyRecord, limits: ViewLimits) -> Iterator[Block]:
    """Yield the suspects or, if there are none, the rows that informative models misclassify."""
    dataset, scores = diagnosis.label_ranking.dataset, diagnosis.label_ranking.scores
    if suspects := set(diagnosis.suspects):
        rows = [entry for entry in diagnosis.ranking if entry.row in suspects][: limits.suspects]
        hint = Command("diagnose", [Option("output", "scores.csv")]), " writes them all"
        yield Section(
            f"Suspects, most doubtful first ({len(suspects):,}):",
            [
                *(iter_ranking_blocks(dataset, rows) if rows else ()),
                Omitted(len(suspects) - len(rows), hint),
                Paragraph("Check them: a true but rare exception looks just like a wrong label."),
            ],
        )
    elif scores is not None and scores.is_informative and not diagnosis.consistent:
        rows = [entry for entry in diagnosis.ranking if entry.proposed_label != entry.label]
        if rows:
            blocks = iter_ranking_blocks(dataset, rows[: limits.doubtful_rows])
            yield Section("No suspects. The most doubtful rows:", blocks)


def _build_class_section(diagnosis: MulticlassRecord, limits: ViewLimits) -> Section:
    """Summarise each class against the rest, the inconsistent ones first."""
    records = sorted(diagnosis.classes.items(), key=lambda item: bool(item[1].consistent))
    rows: list[list[Text | int]] = []
    for label, record in records[: limits.classes]:
        repair_size = len(record.repairs[0]) if record.repairs else 0
        repair = f"{'' if record.proved else '≤ '}{format_count(repair_size, 'row')}"
        conflict = _format_conflict(record.conflicts[0], 4) if record.conflicts else ""
        options = record.relaxations[0] if record.relaxations else ()
        relaxation = tuple(t"{' ' * bool(index)}{option}" for index, option in enumerate(options))
        rows.append([label, "none needed" if record.consistent else repair, conflict, relaxation])
    header = [diagnosis.label_ranking.dataset.target, "smallest repair", "a conflict", "fits with"]
    details = Command("diagnose", [Option("positive", records[0][0])])
    return Section(
        "Each class against the rest:",
        [Table(rows, header), Omitted(len(records) - len(rows)), Paragraph(("Details: ", details))],
    )


def _iter_contradiction_blocks(diagnosis: DiagnosisRecord, limits: ViewLimits) -> Iterator[Block]:
    if diagnosis.contradictions:
        dataset = diagnosis.problem.dataset
        max_rows = limits.row_numbers and math.ceil(limits.row_numbers / 3)
        yield Section(
            _format_list_title(diagnosis, "contradictions", "Same attributes, both labels"),
            [
                Paragraph(_format_contradiction(dataset, row_numbers, max_rows))
                for row_numbers in diagnosis.contradictions
            ],
        )


def _iter_conflict_blocks(diagnosis: DiagnosisRecord, limits: ViewLimits) -> Iterator[Block]:
    """Yield a sentence per conflict and, unless there are suspects to look at, a table of rows."""
    if not diagnosis.conflicts:
        return
    blocks: list[Block] = [
        Paragraph(f"{_format_conflict(rows, limits.row_numbers)}: {diagnosis.explain(rows)}")
        for rows in diagnosis.conflicts
    ]
    if not diagnosis.suspects:
        row_numbers = sorted({number for conflict in diagnosis.conflicts for number in conflict})
        if len(row_numbers) > _MAX_TABLE_ROWS // 2:
            row_numbers = diagnosis.conflicts[0]
        dataset = diagnosis.problem.dataset
        blocks += [BlankLine(), *iter_row_blocks(dataset, row_numbers, _MAX_TABLE_ROWS)]
    yield Section(_format_list_title(diagnosis, "conflicts", "Conflicts, shortest first"), blocks)


def _format_conflict(row_numbers: Sequence[int], max_rows: int | None) -> str:
    return f"{{{format_list(row_numbers, max_rows or len(row_numbers))}}}"


def _iter_repair_blocks(diagnosis: DiagnosisRecord, limits: ViewLimits) -> Iterator[Block]:
    if not diagnosis.repairs:
        return
    blocks = [
        Paragraph(format_row_numbers(repair, limits.row_numbers)) for repair in diagnosis.repairs
    ]
    if diagnosis.cause == "language" and not diagnosis.suspects:
        blocks.append(
            Paragraph("These rows are not suspect: they are what this language cannot describe.")
        )
    size = format_count(len(diagnosis.repairs[0]), "row")
    if diagnosis.proved:
        title = f"Smallest repairs, of {size} to leave out"
        yield Section(_format_list_title(diagnosis, "repairs", title), blocks)
    else:
        yield Section(f"The best repair found, of {size} to leave out:", blocks, "partial")


def _build_best_hypothesis_section(diagnosis: DiagnosisRecord) -> Section:
    schema = diagnosis.problem.schema
    blocks = [tabulate_hypotheses([diagnosis.best])]
    if any(
        mask & schema[attribute_index].missing_mask
        for term in diagnosis.best.terms
        for attribute_index, mask in iter_conditions(schema, term)
    ):
        blocks.append(Paragraph("It rests on a missing value."))
    errors = format_count(diagnosis.fewest_errors, "row")
    if not diagnosis.proved:
        bound = f"not proved: none mislabels fewer than {diagnosis.lower_bound:,}"
        title = f"The best hypothesis found mislabels {errors} ({bound}):"
        return Section(title, blocks, "partial")
    if diagnosis.fewest_errors:
        return Section(f"The best hypothesis mislabels {errors}:", blocks)
    return Section("One that mislabels no row:", blocks)


def _iter_relaxation_blocks(problem: Problem, relaxations: Sequence[Relaxation]) -> Iterator[Block]:
    if relaxations:
        commands = [_build_command(problem, options) for options in relaxations]
        yield Section("The table fits with any of these:", commands)


def _build_command(problem: Problem, options: Sequence[Option]) -> Command:
    """Build the `learn` or `rules` command that solves `problem` with `options` overridden."""
    values = {option.name: option.value for option in options}
    term_count = values.get("terms", problem.terms)
    assert isinstance(term_count, int)
    max_terms = _MAX_LEARN_TERMS if len(problem.dataset) <= _MAX_LEARN_ROWS else 1
    if term_count <= max_terms:
        return Command("learn", options)
    if values.get("noise", problem.noise):
        values |= {"terms": None, "noise": "auto"}
    return Command("rules", [Option(name, value) for name, value in values.items()])


def _format_list_title(diagnosis: DiagnosisRecord, field_name: str, title: str) -> str:
    """Append the length of the list `field_name` to `title`, and whether it is truncated."""
    suffix = " shown, and there may be more" if field_name in diagnosis.truncated_lists else ""
    return f"{title} ({len(getattr(diagnosis, field_name)):,}{suffix}):"


def _format_contradiction(
    dataset: Dataset, row_numbers: Sequence[int], max_rows: int | None
) -> str:
    """Return `yes: row 1 (line 2); no: row 4 (line 5)`, with up to `max_rows` rows per label."""
    rows_by_label: dict[str, list[str]] = {}
    for row in find_row_indices(dataset, row_numbers):
        rows_by_label.setdefault(get_label(dataset, row), []).append(dataset.describe_row(row))
    return "; ".join(
        f"{label}: {format_list(rows, max_rows or len(rows))}"
        for label, rows in rows_by_label.items()
    )
