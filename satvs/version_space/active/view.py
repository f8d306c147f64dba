"""The outcome of `teach` as `Document`s."""

from collections.abc import Iterator, Sequence

from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import Option, format_count, format_list
from satvs.render.document import (
    BlankLine,
    Block,
    Document,
    Formula,
    ItemList,
    Paragraph,
    Section,
    Style,
)
from satvs.version_space.active.result import SessionStatistics


def build_session_document(statistics: SessionStatistics, table_name: str | None) -> Document:
    """Build the summary of a session whose answers were appended to `table_name`."""
    questions = format_count(statistics.questions, "question")
    checks = format_count(statistics.checks, "check")
    hint = "" if statistics.finished else "; run again to go on"
    blocks = [Paragraph(f"{questions} and {checks} answered, and saved in {table_name}{hint}.")]
    if statistics.surprise:
        blocks.append(Paragraph("A check got the answer that no hypothesis expected.", "bad"))
    return Document(blocks)


def build_causes_document(statistics: SessionStatistics, table_name: str | None) -> Document:
    """Build the outcome of a search for every cause. It ends with what is established."""
    causes = statistics.causes or []
    runs = format_count(statistics.runs, "run")
    blocks: list[Block] = [Paragraph(f"{runs}; the answers are in {table_name}.")]
    if statistics.flaky_rows:
        rows = _format_rows(statistics.flaky_rows)
        blocks.append(Paragraph(f"The test is flaky: a repeat contradicted {rows}."))
    if statistics.skipped:
        blocks.append(Paragraph(f"{format_count(statistics.skipped, 'instance')} skipped."))
    blocks += _describe_terms("Only ever skipped", statistics.untestable, "partial")
    blocks += _describe_terms("Unconfirmed", statistics.unconfirmed_causes, "partial")
    blocks += _describe_terms(format_count(len(causes), "cause"), causes, "heading")
    blocks.append(BlankLine())
    if not causes:
        blocks.append(Paragraph("No cause is confirmed."))
    if statistics.unexplained_rows:
        rows = _format_rows(statistics.unexplained_rows)
        blocks.append(Paragraph(f"No confirmed cause explains {rows}.", "partial"))
    return Document([*blocks, *_describe_coverage(statistics)])


def _describe_terms(title: str, terms: Sequence[Hypothesis], style: Style) -> list[Block]:
    items = ItemList(Formula(term.logic) for term in terms)
    return [Section(f"{title}:", [items], style)] if terms else []


def _describe_coverage(statistics: SessionStatistics) -> Iterator[Paragraph]:
    if statistics.strength:
        other = "other " if statistics.causes else ""
        settings = format_count(statistics.strength, "setting")
        text = f"Every {other}valid combination of {settings} has passed."
        yield Paragraph(text, "good" if statistics.finished else None)
        for name, values in statistics.sampled_values.items():
            yield Paragraph(f"For {name}, that means the values {format_list(values)}.")
    else:
        yield Paragraph(
            "Some settings are in no passing run, and may be further causes.", "partial"
        )
    if statistics.reached_max_runs or statistics.timed_out:
        option = Option("timeout" if statistics.timed_out else "max_runs")
        yield Paragraph(t"Partial: stopped at {option}; run again to go on.", "partial")
    elif not statistics.finished:
        yield Paragraph("Partial: the answers do not settle every cause.", "partial")


def _format_rows(row_numbers: Sequence[int]) -> str:
    return f"{'row' if len(row_numbers) == 1 else 'rows'} {format_list(row_numbers)}"
