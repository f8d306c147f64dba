"""Inference of an attribute for each text column, and encoding of the training rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import count

import numpy as np

from satvs import limits
from satvs.deadline import check_deadline
from satvs.errors import InputError
from satvs.messages import Option
from satvs.model.attributes import Attribute, Nominal, Numeric, Temporal
from satvs.model.boolean_words import is_yes_no
from satvs.model.dataset import CodeArray, DomainSpec, get_row_dtype
from satvs.model.schema import Schema
from satvs.tables.column_types import (
    MIN_NUMERIC_VALUES,
    check_stray_texts,
    detect_column_type,
    has_numeric_values,
    has_significant_zeros,
)
from satvs.tables.date_parsing import parse_dates, rank_dates
from satvs.tables.name_matching import make_domain_error
from satvs.tables.normalization import (
    SpellingMerges,
    apply_merges,
    find_consistent_merges,
    find_number_merges,
)
from satvs.tables.number_parsing import (
    describe_numbers,
    detect_decimal_marks,
    is_decimal_literal,
    is_number,
    normalize_numbers,
    rank_numbers,
    replace_decimal_commas,
)
from satvs.tables.table import MISSING_TEXTS, Column, Table, remap_codes
from satvs.tables.value_spellings import BLANK, UNLISTED, ValueSpellings

type _EncodedColumn = tuple[Attribute, CodeArray]


def infer_schema(
    table: Table, domain_spec: DomainSpec, class_codes: CodeArray, *, infers_types: bool = True
) -> tuple[Schema, CodeArray]:
    """Return an attribute for each column of `table`, and the code matrix of its rows.

    Without `infers_types`, every column that `domain_spec` does not declare is nominal.
    Spellings are not merged where they predict different `class_codes`.
    """
    decimal_marks = detect_decimal_marks(table)
    encoded: dict[str, _EncodedColumn] = {}
    columns, sources = [], []
    for column in table.columns:
        check_deadline()
        limits.VALUES.check(len(column.values), f"{table.source}, column {column.name!r}")
        name, declared = column.name, domain_spec.declared.get(column.name)
        if isinstance(declared, Temporal):
            encoded[name] = _encode_dates(table, column, declared.source.date_format)
        elif isinstance(declared, Numeric):
            encoded[name] = _encode_numbers(column, normalize_numbers(table, column, decimal_marks))
        elif declared is not None:
            encoded[name] = _encode_declared(table, column, declared, domain_spec)
        elif name not in domain_spec.nominal:
            if infers_types and (result := _encode_if_continuous(table, column, decimal_marks)):
                encoded[name] = result
            elif column.values and is_number(column.values[0]):
                column = column.normalize_texts(replace_decimal_commas(column.texts))
                if merges := find_number_merges(column):
                    encoded[name] = _encode_nominal(table, column, merges, domain_spec)
        sources.append(column)
        if name in encoded:
            column = Column(name, (), encoded[name][1])
        elif "?" in column.texts:
            column = apply_merges(column, {"?": ""})
        columns.append(column)
    mergeable_names = set(table.names) - encoded.keys() - domain_spec.nominal
    merges_by_name = find_consistent_merges(columns, mergeable_names, class_codes)
    for column in columns:
        if column.name not in encoded:
            merges = merges_by_name.get(column.name, {})
            encoded[column.name] = _encode_nominal(table, column, merges, domain_spec)
    attributes = tuple(_record_source(table, column, *encoded[column.name]) for column in sources)
    code_columns = [encoded[name][1] for name in table.names]
    return Schema(attributes), np.array(code_columns, get_row_dtype(attributes)).T


def _encode_if_continuous(
    table: Table, column: Column, decimal_marks: set[str]
) -> _EncodedColumn | None:
    """Encode `column` if it is inferred to be a numeric or date attribute."""
    column_type = detect_column_type(column)
    check_stray_texts(table, column, column_type)
    if column_type.kind != "number":
        return _encode_dates(table, column, None) if column_type.kind == "date" else None
    try:
        literals = normalize_numbers(table, column, decimal_marks)
    except InputError:
        if len(column.values) >= MIN_NUMERIC_VALUES:
            raise
        return None  # As names, `1,000` and `2,000` are right under either decimal mark.
    numbers = list(filter(None, literals))
    if has_numeric_values(numbers) and (column.dtype or not has_significant_zeros(numbers)):
        return _encode_numbers(column, literals)
    return None


def _encode_numbers(column: Column, literals: Sequence[str]) -> _EncodedColumn:
    template = Numeric(column.name, (), source=describe_numbers(column, literals))
    return _encode_ranks(template, column, literals, partial(rank_numbers, numbers=column.numbers))


def _encode_dates(table: Table, column: Column, date_format: str | None) -> _EncodedColumn:
    dates, source = parse_dates(table, column, date_format)
    return _encode_ranks(Temporal(column.name, (), source=source), column, dates, rank_dates)


def _encode_ranks(
    template: Numeric,
    column: Column,
    normalized_texts: Sequence[str],
    rank_texts: Callable[[Sequence[str]], tuple[tuple[str, ...], CodeArray]],
) -> _EncodedColumn:
    """Give `template` the values of `normalized_texts`, which has one entry per `column.texts`."""
    values, ranks = rank_texts(list(filter(None, normalized_texts)))
    # Without values there are no thresholds, and one code covers the whole line.
    values = values or (template.format_number(Decimal(0)),)
    mapping = ranks
    if has_missing := len(ranks) < len(normalized_texts):
        mapping = np.full(len(normalized_texts), len(values))
        mapping[list(map(bool, normalized_texts))] = ranks
    attribute = replace(template, values=values, has_missing=has_missing)
    return attribute, remap_codes(column.codes, mapping)


def _record_source(
    table: Table, column: Column, attribute: Attribute, codes: CodeArray
) -> Attribute:
    """Record in `attribute` how `column`, which was encoded as `codes`, spelled it."""
    known_texts = {} if attribute.is_continuous else attribute.value_codes
    markers = [marker for marker in table.missing_markers if marker not in known_texts]
    spellings = []
    raw = column.original
    has_new_texts = not attribute.is_continuous and not known_texts.keys() >= set(column.values)
    if column.raw_cells is not None or has_new_texts:
        text_codes = np.empty(len(raw.texts), np.intp)
        text_codes[raw.codes] = codes
        for text, code in zip(raw.texts, text_codes.tolist(), strict=True):
            if code >= len(attribute.values):
                markers.append(text)
            elif not attribute.is_continuous and text not in known_texts:
                spellings.append((text, attribute.values[code]))
    source = replace(
        attribute.source,
        name=None if raw.name == attribute.name else raw.name,
        spellings=tuple(spellings),
        missing_markers=tuple(text for text in dict.fromkeys(markers) if text not in MISSING_TEXTS),
    )
    return attribute if source == attribute.source else replace(attribute, source=source)


def _encode_nominal(
    table: Table, column: Column, merges: SpellingMerges, domain_spec: DomainSpec
) -> _EncodedColumn:
    values = tuple(dict.fromkeys(merges.get(text, text) for text in column.values))
    domains = domain_spec.domains
    attribute = Nominal(
        column.name,
        values,
        has_missing=len(column.values) < len(column.texts),
        is_open=domains == "open" or (domains is None and not is_yes_no(values)),
        aliases=tuple(merges.items()),
    )
    if not attribute.size:
        raise InputError(
            t"{table.source}: {Option('closed', True)} leaves {column.name!r} with no values"
        )
    mapping = [attribute.value_codes.get(text, len(values)) for text in column.texts]
    return attribute, remap_codes(column.codes, mapping)


def _encode_declared(
    table: Table, column: Column, attribute: Attribute, domain_spec: DomainSpec
) -> _EncodedColumn:
    codes = find_declared_codes(attribute, column.texts)
    is_open = domain_spec.domains == "open" and attribute.is_nominal
    if is_open and column.dtype != "number" and not attribute.number_codes:
        # The declared values are names, so the text `7` is a new value beside `007`.
        for index, text in enumerate(column.texts):
            if is_decimal_literal(text) and text not in attribute.value_codes:
                codes[index] = UNLISTED
    undeclared = [text for text, code in zip(column.texts, codes, strict=True) if code == UNLISTED]
    if is_open:
        new_codes = count(len(attribute.values))
        codes = [next(new_codes) if code == UNLISTED else code for code in codes]
        attribute = replace(attribute, values=(*attribute.values, *undeclared), is_open=True)
    elif undeclared:
        raise make_domain_error(table, column, undeclared[0], attribute)
    mapping = [len(attribute.values) if code == BLANK else code for code in codes]
    return replace(attribute, has_missing=BLANK in codes), remap_codes(column.codes, mapping)


def find_declared_codes(attribute: Attribute, texts: Sequence[str]) -> list[int]:
    """Apply `ValueSpellings.find_codes` to training `texts`, which may have decimal commas."""
    spellings = ValueSpellings(attribute)
    codes = spellings.find_codes(texts)
    for index, text in enumerate(texts):
        if codes[index] == UNLISTED and "," in text:
            (codes[index],) = spellings.find_codes(replace_decimal_commas([text]))
    return codes
