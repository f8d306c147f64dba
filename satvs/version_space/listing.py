"""Bulk formatting of hypothesis batches, one hypothesis per line.

Each distinct bit pattern of a group of attributes is formatted once. A batch then becomes a matrix
of text fragments by table lookup, without creating a `Hypothesis` per row.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satvs.bitset import BoolArray, IndexArray
from satvs.errors import InputError
from satvs.formulas.notation.logic import LOGIC
from satvs.formulas.notation.vector import format_vector_entry
from satvs.messages import Option
from satvs.model.attributes import Attribute
from satvs.model.schema import Schema
from satvs.tables.csv_writer import iter_csv_chunks
from satvs.version_space.backends.batch import (
    LOOKUP_TABLE_BITS,
    BitField,
    BitLayout,
    HypothesisBatch,
)

type Format = Literal["vector", "logic", "csv", "jsonl"]
type TextArray = NDArray[Any]
"""One text fragment per row of a batch."""

_CHUNK_CHARACTERS = 1 << 19
_PATTERN_CACHE_SIZE = 1 << 16
_JSON_LOGIC_PREFIX = '{"logic": "'


class _TermStyle(NamedTuple):
    """The notation of a term: one entry per attribute, of which the empty ones are skipped."""

    format_entry: Callable[[Attribute, int], str]
    separator: str
    prefix: str = ""
    suffix: str = ""
    true_text: str = ""
    """The text of a term without entries."""
    false_text: str | None = None
    """The text of an unused term; None to format it entry by entry."""
    escape: Callable[[str], str] = str


class _Fragment(NamedTuple):
    """The text of one field group."""

    text: str
    entry_count: int
    is_unused: bool


class _TermColumns(NamedTuple):
    """The text of one term in every row of a batch."""

    columns: list[TextArray]
    entry_counts: IndexArray
    is_unused: BoolArray


class _FieldGroup:
    """Adjacent attributes of one term, whose entries share a lookup table."""

    def __init__(self, fields: Sequence[tuple[Attribute, BitField]], style: _TermStyle) -> None:
        self._fields = fields
        self._style = style
        varying = [field for _, field in fields if field.width]
        self._start = varying[0].start if varying else 0
        self._width = varying[-1].start + varying[-1].width - self._start if varying else 0
        self._format_cached = lru_cache(_PATTERN_CACHE_SIZE)(self._format_pattern)

    def format_batch(self, batch: HypothesisBatch) -> tuple[list[_Fragment], IndexArray]:
        """Return the distinct fragments of `batch`, and the index of each row's fragment."""
        patterns, inverse_indices = batch.find_distinct_patterns(self._start, self._width)
        return list(map(self._format_cached, patterns)), inverse_indices

    def _format_pattern(self, pattern: int) -> _Fragment:
        row = pattern << self._start
        masks = [(attribute, field.extract_mask(row)) for attribute, field in self._fields]
        style, is_unused = self._style, not masks[0][1]
        if is_unused and style.false_text is not None:
            return _Fragment("", 0, is_unused)
        entries = [entry for pair in masks if (entry := style.format_entry(*pair))]
        return _Fragment(style.escape(style.separator.join(entries)), len(entries), is_unused)


class _TermFormatter:
    """Formats one term of a layout, as one column of fragments per field group."""

    def __init__(self, schema: Schema, fields: Sequence[BitField], style: _TermStyle) -> None:
        self._style = style
        groups: list[list[tuple[Attribute, BitField]]] = [[]]
        start = None
        for attribute, field in zip(schema, fields, strict=True):
            if field.width:
                if start is not None and field.start + field.width - start > LOOKUP_TABLE_BITS:
                    groups.append([])
                    start = None
                start = field.start if start is None else start
            groups[-1].append((attribute, field))
        self._groups = [_FieldGroup(group, style) for group in groups]

    def format_batch(self, batch: HypothesisBatch) -> _TermColumns:
        style, separator = self._style, self._style.escape(self._style.separator)
        columns, entry_counts = [], np.zeros(len(batch), np.intp)
        for group in self._groups:
            fragments, inverse_indices = group.format_batch(batch)
            prefix = style.prefix if group is self._groups[0] else ""
            is_last = group is self._groups[-1]
            suffix = style.suffix if is_last else ""
            # Two variants per fragment: without and with entries in the preceding groups.
            variants = []
            for text, entry_count, is_unused in fragments:
                constant = style.escape(style.false_text or "" if is_unused else style.true_text)
                leading = text if entry_count or not is_last else constant
                following = separator + text if entry_count else ""
                variants += [prefix + leading + suffix, prefix + following + suffix]
            columns.append(
                np.array(variants, object).take(2 * inverse_indices + (entry_counts > 0))
            )
            entry_counts += np.array([each.entry_count for each in fragments]).take(inverse_indices)
        unused_rows = np.array([each.is_unused for each in fragments]).take(inverse_indices)
        return _TermColumns(columns, entry_counts, unused_rows)


class BatchFormatter:
    """Formats batches in `format`. `escape` applies to all notation, before CSV or JSON quoting."""

    def __init__(
        self, schema: Schema, term_count: int, format: Format, escape: Callable[[str], str] = str
    ) -> None:
        if format == "vector" and term_count > 1:
            raise InputError(
                t"{Option('format', 'vector')} supports only one term; "
                t"with {Option('terms', term_count)}, use {Option('format', 'logic')}"
            )
        self._schema = schema
        self._term_count = term_count
        self._format = format
        self._escape = escape
        self._get_term_formatters = lru_cache(4)(self._make_term_formatters)

    def iter_text_chunks(self, batches: Iterable[HypothesisBatch]) -> Iterator[str]:
        """Yield the text of `batches` in chunks of complete lines."""
        if self._format == "csv":
            header = list(self._schema.attribute_indices) if self._term_count == 1 else ["logic"]
            yield from iter_csv_chunks(header, ())
        for batch in batches:
            if self._format == "csv" and self._term_count > 1:
                rows = ([self._escape(hypothesis.logic)] for hypothesis in batch)
                yield "".join(iter_csv_chunks(["logic"], rows)).partition("\n")[2]
                continue
            fragments = np.stack(self._format_columns(batch), axis=1)
            chunk_rows = max(1, _CHUNK_CHARACTERS // sum(map(len, fragments[0])))
            for start in range(0, len(fragments), chunk_rows):
                yield "".join(fragments[start : start + chunk_rows].ravel().tolist())

    def _format_columns(self, batch: HypothesisBatch) -> list[TextArray]:
        terms = [each.format_batch(batch) for each in self._get_term_formatters(batch.layout)]
        if self._term_count == 1:
            return [column for term in terms for column in term.columns]
        is_single_term = terms[1].is_unused
        is_json = self._format == "jsonl"
        columns = []
        for index, term in enumerate(terms[: self._term_count]):
            prefix = self._quote_text(LOGIC.or_) if index else _JSON_LOGIC_PREFIX * is_json
            suffix = "\n" if index == self._term_count - 1 and not is_json else ""
            # Variants: 0 bare, 1 parenthesised, 2 omitted. Unused terms come last, and are omitted
            # except at index 0, where the hypothesis is Ø.
            needs_parentheses = (term.entry_counts > 1) & ~is_single_term
            variants = np.where(term.is_unused & (index > 0), 2, needs_parentheses)
            columns.append(np.array([prefix, prefix + "(", ""], object).take(variants))
            columns += term.columns
            columns.append(np.array([suffix, ")" + suffix, suffix], object).take(variants))
        if is_json:
            first_column, *remaining_columns = terms[-1].columns
            columns.append(np.where(is_single_term, first_column, '", "vector": null}\n'))
            columns += [np.where(is_single_term, column, "") for column in remaining_columns]
        return columns

    def _quote_text(self, text: str) -> str:
        text = self._escape(text)
        return json.dumps(text, ensure_ascii=False)[1:-1] if self._format == "jsonl" else text

    def _make_term_formatters(self, layout: BitLayout) -> list[_TermFormatter]:
        """Create one formatter per term and, for JSON, a last one for the first term's vector."""
        logic = _TermStyle(
            _format_condition,
            LOGIC.and_,
            true_text=LOGIC.true,
            false_text=LOGIC.false,
            escape=self._quote_text,
        )
        vector = _TermStyle(format_vector_entry, ", ", "<", ">\n", escape=self._quote_text)
        single_term_styles = {
            "logic": logic._replace(suffix="\n"),
            "vector": vector,
            "csv": _TermStyle(self._format_csv_entry, ",", suffix="\n"),
            "jsonl": logic._replace(prefix=_JSON_LOGIC_PREFIX),
        }
        first_term, *later_terms = layout.term_fields
        styled_terms = [(first_term, logic if later_terms else single_term_styles[self._format])]
        styled_terms += [(fields, logic._replace(false_text="")) for fields in later_terms]
        if self._format == "jsonl":
            json_vector = vector._replace(prefix='", "vector": "<', suffix='>"}\n')
            styled_terms.append((first_term, json_vector))
        return [_TermFormatter(self._schema, fields, style) for fields, style in styled_terms]

    def _format_csv_entry(self, attribute: Attribute, mask: int) -> str:
        return next(iter_csv_chunks([self._escape(format_vector_entry(attribute, mask))], ()))[:-1]


def _format_condition(attribute: Attribute, mask: int) -> str:
    return "" if mask == attribute.full_mask else LOGIC.format_condition(attribute, mask)
