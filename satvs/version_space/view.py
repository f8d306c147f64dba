"""Presentation of version-space results, for the terminal and the HTML report."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from string.templatelib import Template

from satvs.formulas.notation.plain_text import format_integer, format_member_counts
from satvs.messages import Message, Option, format_count, format_list
from satvs.model.dataset import Dataset
from satvs.model.problem import Problem
from satvs.model.term import iter_conditions
from satvs.render.document import (
    BlankLine,
    Block,
    Command,
    Document,
    Formula,
    Omitted,
    Paragraph,
    Section,
)
from satvs.render.hypotheses import tabulate_concepts, tabulate_hypotheses
from satvs.render.usage import format_percentage, iter_usage_blocks
from satvs.version_space.agreement import RowAgreement
from satvs.version_space.boundary import BoundaryPrefix
from satvs.version_space.concepts import ConceptList
from satvs.version_space.summary import Summary
from satvs.version_space.tolerance import UnprovedMinimumError
lazy from satvs.render.labels import abbreviate_count, format_hypothesis_count
lazy from satvs.version_space.membership import Membership

_MIN_ROUNDED_COUNT = 10**30
_MIN_SUMMARISED_MEMBERS = 100
_MAX_LISTED_NAMES = 8


def format_dataset_summary(dataset: Dataset) -> str:
    """Return one line with the numbers of rows, attributes, positives and negatives."""
    class_counts = dataset.count_classes()
    positive_count = class_counts.pop(dataset.positive or "")
    negative_classes = [
        label if len(class_counts) == 1 else f"{label}: {count:,}"
        for label, count in class_counts.items()
        if count
    ]
    return (
        f"{format_count(len(dataset), 'example')}, "
        f"{format_count(len(dataset.schema), 'attribute')}: "
        f"{positive_count:,} positive ({dataset.target} = {dataset.positive}), "
        f"{sum(class_counts.values()):,} negative"
    ) + (f" ({format_list(negative_classes, _MAX_LISTED_NAMES)})" if negative_classes else "")


def build_summary_document(summary: Summary, problem: Problem) -> Document:
    """Present the dataset, the count, the boundaries and the status, as `learn` prints them."""
    blocks: list[Block] = [Paragraph(format_dataset_summary(problem.dataset))]
    if summary.cuts:
        cut_count = format_count(sum(map(len, summary.cuts.values())), "cut")
        attribute_count = format_count(len(summary.cuts), "attribute")
        blocks.append(Paragraph(f"Binned: exact for {cut_count} in {attribute_count}."))
    if summary.fewest_errors is not None:
        blocks.append(Paragraph(_format_tolerance(summary.fewest_errors, problem)))
    if summary.status == "inconsistent":
        blocks.append(Paragraph("No hypothesis fits: the version space is empty.", "bad"))
        return Document(blocks)
    blocks += [_describe_count(summary, problem), *_iter_agreement_blocks(summary)]
    if summary.members:
        blocks.append(Section("Some of them:", [tabulate_hypotheses(summary.members)]))
    if summary.is_consistent:
        blocks.append(_describe_boundary("specific", summary.specific, summary.specific_concepts))
        blocks.append(_describe_boundary("general", summary.general, summary.general_concepts))
    blocks += [BlankLine(), _describe_status(summary)]
    if names := _list_attributes_allowing_missing(summary, problem):
        name_list = format_list(names, _MAX_LISTED_NAMES)
        blocks.append(Paragraph(f"Some of these rest on a missing value, in {name_list}."))
    return Document(blocks)


def format_verdict(summary: Summary, problem: Problem) -> str:
    """Return the status and the count as one sentence, the headline of the report."""
    rows = f"the {format_count(summary.examples, 'row')}{_format_noise(problem)}"
    if summary.is_consistent is None:
        return f"Time ran out before it was known whether any hypothesis fits {rows}."
    if not summary.is_consistent:
        return f"No hypothesis fits {rows}."
    if summary.count == 1:
        return f"Exactly one hypothesis fits {rows}: learning has converged."
    if summary.count is None:
        lower_bound = summary.count_lower_bound or 1
        count = "Some" if lower_bound == 1 else f"At least {abbreviate_count(lower_bound)}"
    else:
        count = abbreviate_count(summary.count)
    status_clauses = {
        "open": ", and they still disagree on some new instances",
        "converged": ", and all accept the same instances: learning has converged",
    }
    return f"{count} hypotheses fit {rows}{status_clauses.get(summary.status, '')}."


def format_row_agreement(agreement: RowAgreement) -> str:
    """Return a sentence on the training rows that the members dispute, or all misclassify."""
    total = sum(agreement)
    text = "They agree on every training row"
    if agreement.disputed:
        share = format_percentage(agreement.disputed, total)
        text = f"They disagree on {agreement.disputed:,} of the {total:,} training rows ({share})"
    if agreement.none_correct:
        text += f", and all misclassify {format_count(agreement.none_correct, 'row')}"
    return f"{text}."


def build_unproved_minimum_document(error: UnprovedMinimumError) -> Document:
    """Present the best hypothesis found by a `tolerance` that could not be resolved in time."""
    title = f"The best hypothesis found, with {format_count(error.error_count, 'error')}:"
    return Document(
        [
            Paragraph(format_dataset_summary(error.problem.dataset)),
            Paragraph("Partial: time ran out before the fewest errors were proved.", "partial"),
            Section(title, [tabulate_hypotheses([error.best])]),
        ]
    )


def build_mildest_document(options: Sequence[Option]) -> Document:
    """Present the `options` that `find_mildest_relaxation` found for an empty space."""
    title = "The mildest options found that fit, checked to finish:"
    return Document([Section(title, [Command("learn", options)])])


def list_key_figures(summary: Summary, problem: Problem) -> list[tuple[str, int | None]]:
    """Return the report's key figures as (name, value). A value is None after a timeout."""
    return [
        ("positive", summary.positives),
        ("negative", summary.examples - summary.positives),
        ("attributes", len(problem.schema)),
        ("hypotheses in all", summary.hypothesis_space),
        ("in the version space", summary.count),
    ]


def build_boundary_document(summary: Summary) -> Document:
    """List S and G in logic notation, to accompany a picture that shows vectors."""

    def describe_concepts(boundary: ConceptList) -> Iterator[Block]:
        for hypothesis, count in boundary.concepts:
            yield Paragraph(
                (Formula(hypothesis.logic), f" {format_hypothesis_count(count)}".rstrip())
            )
        if boundary.count != len(boundary.concepts):
            yield Paragraph("… not all are listed.")

    return Document(
        [
            Section("S, as logic", describe_concepts(summary.specific_concepts)),
            Section("G, as logic", describe_concepts(summary.general_concepts)),
        ]
    )


def build_membership_document(
    membership: Membership, problem: Problem, max_rows: int | None = None
) -> Document:
    """Present the result of `member`, with up to `max_rows` misclassified rows."""
    blocks: list[Block] = [
        Paragraph(("A member: ", Formula(str(membership.hypothesis))), "good")
        if membership.member
        else Paragraph("Not a member.", "bad")
    ]
    if not membership.in_language:
        size = "one term" if problem.terms == 1 else f"up to {problem.terms} terms"
        bias = _format_bias(problem)
        blocks.append(Paragraph(t"In this language, no hypothesis of {size}{bias} means the same."))
    if error_count := len(membership.wrong_rows):
        dataset, rows = problem.dataset, membership.misclassified_indices[:max_rows]
        errors: list[Block] = [
            Paragraph(f"{dataset.describe_row(row)} is positive, and it is rejected")
            if dataset.labels[row]
            else Paragraph(f"{dataset.describe_row(row)} is negative, and it is accepted")
            for row in rows
        ]
        errors.append(Omitted(error_count - len(rows)))
        allowance = t", and {Option('noise')} allows {problem.noise}" if problem.noise else ""
        title = t"It mislabels {format_count(error_count, 'row')}{allowance}:"
        blocks.append(Section(title, errors, None, is_spaced=False))
    return Document(blocks)


def _describe_count(summary: Summary, problem: Problem) -> Paragraph:
    total = summary.hypothesis_space
    of_total = "" if total is None else f" of {_format_large_count(total)}"
    if summary.count is None:
        text = f"Partial: could not count how many{of_total} hypotheses fit"
        if summary.count_lower_bound:
            text += (
                f"{_format_noise(problem)}: at least {format_integer(summary.count_lower_bound)}"
            )
        return Paragraph(f"{text}.", "partial")
    verb = "fits" if summary.count == 1 else "fit"
    noun = "hypothesis" if summary.count == 1 and total is None else "hypotheses"
    count, total_text = format_member_counts(summary.count, total or 0)
    if total and "^" in total_text:
        of_total = f" of {total_text}"
    return Paragraph(f"{count}{of_total} {noun} {verb}{_format_noise(problem)}.", "heading")


def _iter_agreement_blocks(summary: Summary) -> Iterator[Block]:
    if (summary.count or 0) < _MIN_SUMMARISED_MEMBERS:
        return
    blocks = [*iter_usage_blocks(summary.usage, summary.count or 0)] if summary.usage else []
    if summary.noise and summary.row_agreement:
        blocks.append(Paragraph(format_row_agreement(summary.row_agreement)))
    if blocks:
        yield Section("What they share:", blocks)


def _format_tolerance(fewest_errors: int, problem: Problem) -> Template:
    minimum, noise = format_count(fewest_errors, "error"), Option("noise", problem.noise)
    return t"The best hypothesis makes {minimum} (proved), so {Option('tolerance')} means {noise}."


def _describe_boundary(name: str, prefix: BoundaryPrefix, concepts: ConceptList) -> Section:
    title = f"{name[0].upper()}, the most {name}"
    hint = t"{Option('limit', 0)} or `enumerate {Option('only', name)}` lists them"
    blocks = [tabulate_concepts(concepts.concepts), Omitted(concepts.omitted_count, hint)]
    if not prefix.is_complete:
        progress = f"{prefix.found_count:,} found before time ran out"
        title = f"{title} (partial: {progress if prefix.found_count else 'not computed'}):"
        return Section(title, blocks, "partial")
    size = f"{prefix.found_count:,}"
    if concepts.count is None:
        size += " hypotheses, not all grouped into concepts"
    elif concepts.count < prefix.found_count:
        size = f"{format_count(concepts.count, 'concept')}, spelled by {size} hypotheses"
    return Section(f"{title} ({size}):", blocks)


def _describe_status(summary: Summary) -> Paragraph:
    if summary.status == "converged":
        return Paragraph("Converged: all hypotheses that fit accept the same instances.", "good")
    if summary.status == "open":
        return Paragraph("Not converged: the hypotheses that fit still disagree on some instances.")
    unknown = "it has converged" if summary.is_consistent else "any hypothesis fits"
    return Paragraph(f"Partial: time ran out before it was known whether {unknown}.", "partial")


def _list_attributes_allowing_missing(summary: Summary, problem: Problem) -> list[str]:
    """Name the attributes on which a listed member has a condition that allows a missing value."""
    schema = problem.schema
    names = (
        schema[attribute_index].name
        for member in summary.specific.members + summary.general.members
        for term in getattr(member, "operand", member).terms
        for attribute_index, mask in iter_conditions(schema, term)
        if mask & schema[attribute_index].missing_mask
    )
    return list(dict.fromkeys(names))


def _format_noise(problem: Problem) -> str:
    return f" with at most {format_count(problem.noise, 'error')}" if problem.noise else ""


def _format_bias(problem: Problem) -> Message:
    names = ["max_attributes"] * (problem.max_attributes is not None)
    names += ["given"] * bool(problem.forbidden_cubes)
    connectives = ("that meets", "and")
    return Message(
        *(t" {word} {Option(name)}" for word, name in zip(connectives, names, strict=False))
    )


def _format_large_count(count: int) -> str:
    return format_integer(count) if count < _MIN_ROUNDED_COUNT else f"about {Decimal(count):.2e}"
