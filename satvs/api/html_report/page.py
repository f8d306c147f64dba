"""Rendering of an `Analysis` as one page that needs no script, file or network."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

import jinja2

from satvs.api.html_report.analysis import Analysis
from satvs.api.html_report.data_table import build_data_table
from satvs.diagnosis.view import PAGE_LIMITS
from satvs.diagnosis.view import build_document as build_diagnosis_document
from satvs.messages import Message, Option, format_list
from satvs.render.diagram import Lattice
from satvs.render.document import Command, OptionSyntax
from satvs.render.labels import abbreviate_count, compute_bar_fraction, escape_line
from satvs.render.svg import render_plane_svg, render_svg
from satvs.render.usage import format_percentage
from satvs.render.writers import to_html
from satvs.rule_learning.view import format_headline, format_proof_status, iter_rule_warnings
from satvs.version_space.view import (
    build_boundary_document,
    format_row_agreement,
    format_verdict,
    list_key_figures,
)

_MAX_RULES = 40
_MAX_ATTRIBUTES = 40


def _format_command(command: Command) -> str:
    """Return `command` with an ellipsis for the table, whose path the page must not reveal."""
    flags = (option.format_flag() for option in command.options if option.value is not None)
    return " ".join(["satvs", command.name, "…", *flags])


# The page is the same from Python and from the command line, so it always shows flags.
_SYNTAX = OptionSyntax(Option.format_flag, _format_command)


@dataclass(frozen=True)
class Report:
    """An HTML page and its main results."""

    html: str = field(repr=False)
    verdict: str
    consistent: bool | None
    """Whether any hypothesis fits; None if that query timed out."""
    partial: bool
    """Whether any section timed out. The page marks those that did."""

    def _repr_html_(self) -> str:
        style = "width:100%;height:48em;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


class _CountBar(NamedTuple):
    name: str
    label: str
    count_text: str | None
    percent: float


def render_report(
    analysis: Analysis, title: str, options: Sequence[Option], warnings: Sequence[Message]
) -> Report:
    """Render `analysis`. `options` define the hypothesis space; `warnings` concern the data."""
    problem, summary, diagram = analysis.problem, analysis.summary, analysis.diagram
    dataset, diagnosis = problem.dataset, analysis.diagnosis
    verdict = format_verdict(summary, problem)
    # The page is meant to be shared, so it must not reveal local directory names.
    file_name = PurePath(dataset.source).name
    notes = (_SYNTAX.format_text(text).replace(dataset.source, file_name) for text in warnings)
    text = _load_template().render(
        title=title,
        verdict=verdict,
        analysis=analysis,
        summary=summary,
        dataset=dataset,
        options=options,
        timeout_flag=Option("timeout").format_flag(),
        warnings=list(dict.fromkeys(notes)),
        key_figures=list_key_figures(summary, problem),
        # As two figures, each can fill a printed page.
        svg=render_svg(replace(diagram, plane=None)),
        plane_svg=diagram.plane and render_plane_svg(diagram.plane),
        node_count=len(diagram.nodes) if isinstance(diagram, Lattice) else None,
        boundaries=build_boundary_document(summary),
        bars=list(_iter_count_bars(analysis)),
        diagnosis=diagnosis and build_diagnosis_document(diagnosis),
        max_rules=_MAX_RULES,
        max_attributes=_MAX_ATTRIBUTES,
        table=build_data_table(dataset.unbinned, diagnosis, PAGE_LIMITS.list_items),
    )
    return Report(text, verdict, summary.is_consistent, analysis.is_partial)


def _load_template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("satvs.api.html_report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_escape_template_value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": abbreviate_count,
        "flags": _SYNTAX.format_text,
        "html": partial(to_html, syntax=_SYNTAX),
        "headline": format_headline,
        "list_names": format_list,
        "percentage": format_percentage,
        "row_agreement": format_row_agreement,
        "proof_status": format_proof_status,
        "warnings": iter_rule_warnings,
    }
    return environment.get_template("page.html")


def _escape_template_value(value: Any) -> Any:
    """Escape control characters in a plain string. `Markup`, a subclass, is already safe."""
    return escape_line(value) if type(value) is str else value


def _iter_count_bars(analysis: Analysis) -> Iterator[_CountBar]:
    dataset = analysis.problem.dataset
    max_count = max(filter(None, analysis.prefix_counts.values()), default=1)
    for row_count, count in analysis.prefix_counts.items():
        name, label = "before any row", ""
        if row_count:
            name = f"after row {dataset.row_numbers[row_count - 1]}"
            label = "positive" if dataset.labels[row_count - 1] else "negative"
        count_text = None if count is None else abbreviate_count(count)
        percent = round(100 * compute_bar_fraction(count or 0, max_count), 1)
        yield _CountBar(name, label, count_text, percent)
