"""Concatenation of datasets, with the domains inferred again from all rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from satvs.errors import InputError
from satvs.messages import Option, format_count, format_list
from satvs.model.attributes import Attribute
from satvs.model.dataset import Dataset, DomainSpec
from satvs.model.schema import Schema
from satvs.tables.date_parsing import parse_date
from satvs.tables.labels import get_negative_label
from satvs.tables.loading import find_complete_rows
from satvs.tables.name_matching import make_missing_column_error, match_names
from satvs.tables.number_parsing import normalize_numbers, replace_decimal_commas
from satvs.tables.readers.frames import build_table, convert_dict_rows
from satvs.tables.table import Column, Table
from satvs.tables.type_inference import infer_schema
from satvs.tables.value_spellings import BLANK, ValueSpellings


def concatenate_datasets(first: Dataset, second: Dataset) -> Dataset:
    """Return the rows of `first` and then `second`, with the columns and labels of `first`."""
    names = list(first.schema.attribute_indices)
    second_indices = second.schema.attribute_indices
    matches = match_names(names, second_indices)
    unmatched = [name for name in names if name not in matches]
    unmatched += sorted(second_indices.keys() - matches.values())
    if unmatched:
        raise InputError(
            f"only one of the two tables has the attribute {format_list(map(repr, unmatched))}"
        )
    indices = {name: second_indices[matches[name]] for name in names}
    second_columns = _decode_columns(second)
    columns = tuple(replace(second_columns[indices[name]], name=name) for name in names)
    domain_spec = _merge_domain_specs(_get_domain_spec(first), _get_domain_spec(second), matches)
    attributes = [replace(second.schema[indices[name]], name=name) for name in names]
    new_rows = Table(columns, second.source, line_numbers=second.line_numbers)
    labels = _translate_labels(first, second)
    return _extend_dataset(first, new_rows, labels, second, domain_spec, attributes)


def append_row(
    dataset: Dataset, row: Mapping[str, object] | Sequence[object], label: bool
) -> Dataset:
    """Return `dataset` with one more `row`: a mapping by name, or a sequence in column order."""
    if not isinstance(label, bool | np.bool_ | int | np.integer) or label not in (0, 1):
        raise InputError(f"label must be True or False, got {label!r}")
    names = list(dataset.schema.attribute_indices)
    if hasattr(row, "to_dict"):
        row = row.to_dict()
    if not isinstance(row, Mapping):
        if isinstance(row, str | bytes) or not hasattr(row, "__len__") or len(row) != len(names):
            raise InputError(
                f"row must be a dict, or a list of {format_count(len(names), 'value')}: "
                + format_list(names)
            )
        row = dict(zip(names, row, strict=True))
    source = "the new row"
    columns = {c.name: c for c in build_table(convert_dict_rows([row], source), source).columns}
    matches = match_names(names, columns)
    for name in names:
        if name not in matches:
            raise make_missing_column_error(source, name, columns, "the examples have")
    new_rows = Table(
        tuple(_normalize_cell(columns[matches[a.name]], a) for a in dataset.schema), source
    )
    domain_spec = _get_domain_spec(dataset)
    label_text = dataset.get_positive_label() if label else get_negative_label(dataset)
    if domain_spec.drops_missing and not find_complete_rows(new_rows.columns, np.ones(1, bool))[0]:
        return dataset
    labels = Column.from_cells("", [label_text])
    return _extend_dataset(dataset, new_rows, labels, None, domain_spec, ())


def _normalize_cell(column: Column, attribute: Attribute) -> Column:
    """Convert the one cell of `column` from the table's spelling to that of `attribute`."""
    text = column[0]
    if ValueSpellings(attribute).find_codes([text]) == [BLANK]:
        text = ""
    elif attribute.is_temporal:
        text = parse_date(text, attribute.source.date_format) or text
    elif attribute.is_continuous and (mark := attribute.source.decimal_mark) and not column.dtype:
        text = normalize_numbers(Table((column,), "the new row"), column, {mark})[0]
    return Column.from_cells(attribute.name, [text])


def _extend_dataset(
    first: Dataset,
    new_rows: Table,
    new_labels: Column,
    second: Dataset | None,
    domain_spec: DomainSpec,
    second_attributes: Sequence[Attribute],
) -> Dataset:
    """Append `new_rows`, which come from `second`, or are a single row if `second` is None."""
    old_attributes = [*second_attributes, *first.schema]
    continuous = {a.name: a for a in old_attributes if a.is_continuous}
    # The other columns stay nominal, even if they now have enough numbers to be numeric.
    typed_spec = replace(domain_spec, declared={**continuous, **domain_spec.declared})
    old_rows = Table(tuple(_decode_columns(first)), first.source, line_numbers=first.line_numbers)
    # Each table is validated separately, so that an invalid value is reported at its own line.
    for table in (new_rows,) if second is None else (old_rows, new_rows):
        if typed_columns := tuple(c for c in table.columns if c.name in typed_spec.declared):
            typed_table = replace(table, columns=typed_columns)
            infer_schema(typed_table, typed_spec, np.zeros(len(table), int))
    labels = Column.concatenate([Column("", first.classes, first.class_codes), new_labels])
    columns = []
    for old_column, new_column in zip(old_rows.columns, new_rows.columns, strict=True):
        if new_column.name in continuous:
            new_column = new_column.replace_texts(replace_decimal_commas(new_column.texts))
        columns.append(Column.concatenate([old_column, new_column]))
    source = first.source if second is None else f"{first.source} and {second.source}"
    table = Table(tuple(columns), source)
    schema, codes = infer_schema(table, typed_spec, labels.codes, infers_types=False)
    schema = Schema(tuple(map(_restore_source, schema, first.schema, strict=True)))
    if second_attributes:
        schema = Schema(tuple(map(_restore_source, schema, second_attributes, strict=True)))
    row_offset = max(int(first.row_numbers.max(initial=0)), len(first.row_names or ()))
    new_row_numbers = np.ones(1, np.intp) if second is None else second.row_numbers
    new_row_names = None if second is None else second.row_names
    row_names = None
    if first.row_names is not None or new_row_names is not None:
        row_names = _pad_names(first.row_names, row_offset)
        row_names += _pad_names(new_row_names, int(new_row_numbers.max(initial=0)))
    return Dataset(
        schema,
        codes,
        tuple(labels.texts),
        labels.codes,
        first.positive,
        np.concatenate([first.row_numbers, row_offset + new_row_numbers]),
        target=first.target,
        row_names=row_names,
        source=source,
        input_paths=first.input_paths + (() if second is None else second.input_paths),
        domain_spec=domain_spec,
    )


def _restore_source(attribute: Attribute, previous: Attribute) -> Attribute:
    """Add to `attribute` the raw spellings of `previous`, which decoding its rows has lost."""
    source, previous_source = attribute.source, previous.source
    value_codes = {} if attribute.is_continuous else attribute.value_codes
    spellings = {
        text: attribute.values[value_codes[value]]
        for text, value in (*previous.aliases, *previous_source.spellings, *source.spellings)
        if value in value_codes and text not in value_codes
    }
    markers = dict.fromkeys([*source.missing_markers, *previous_source.missing_markers])
    formats = {key: value for key, value in vars(previous_source).items() if value}
    merged_source = replace(
        replace(source, **formats),
        name=source.name or previous_source.name,
        spellings=tuple(spellings.items()),
        missing_markers=tuple(marker for marker in markers if marker not in value_codes),
    )
    return replace(attribute, source=merged_source)


def _pad_names(names: Sequence[str] | None, length: int) -> list[str]:
    prefix = [] if names is None else list(names[:length])
    return prefix + [""] * (length - len(prefix))


def _decode_columns(dataset: Dataset) -> list[Column]:
    """Convert the codes of `dataset` back to text columns."""
    return [
        Column.from_codes(attribute.name, (*attribute.values, ""), codes)
        for attribute, codes in zip(dataset.schema, dataset.codes.T, strict=True)
    ]


def _get_domain_spec(dataset: Dataset) -> DomainSpec:
    """Return `dataset.domain_spec`. Without one, the closed attributes count as declared."""
    if dataset.domain_spec is not None:
        return dataset.domain_spec
    schema = dataset.schema.with_language("conjunction")
    declared = {a.name: replace(a, has_missing=False) for a in schema if not a.is_open}
    return DomainSpec(declared, frozenset(), None, drops_missing=False)


def _merge_domain_specs(
    first: DomainSpec, second: DomainSpec, matches: Mapping[str, str]
) -> DomainSpec:
    """Merge two specifications. `matches` maps the column names of `first` to those of `second`."""
    if first.domains and second.domains and first.domains != second.domains:
        raise InputError(
            t"one table was read with {Option('closed', True)}, "
            t"and the other with {Option('open', True)}"
        )
    declared = dict(first.declared)
    for name, second_name in matches.items():
        if (attribute := second.declared.get(second_name)) is not None:
            existing = declared.setdefault(name, replace(attribute, name=name))
            if _get_domain_key(existing) != _get_domain_key(attribute):
                raise InputError(f"the two tables declare {name!r} differently")
    nominal = first.nominal | {name for name in matches if matches[name] in second.nominal}
    return DomainSpec(declared, nominal, first.domains or second.domains, first.drops_missing)


def _get_domain_key(attribute: Attribute) -> object:
    """Return a value that is equal for equivalent declarations."""
    if attribute.is_continuous:
        return type(attribute)
    if attribute.is_nominal:
        return set(attribute.values)
    return replace(attribute, name="", aliases=())


def _translate_labels(first: Dataset, second: Dataset) -> Column:
    """Return the labels of `second` in the spelling of `first`, with the same polarity."""
    labels = Column("", second.classes, second.class_codes)
    if first.positive is None and second.positive is None:
        return labels
    negative, positive = get_negative_label(first), first.get_positive_label()
    second_positive = second.get_positive_label()
    shares_classes = positive == second_positive and len(first.classes) != 2
    return labels.replace_texts(
        [
            positive if label == second_positive else label if shares_classes else negative
            for label in labels.texts
        ]
    )
