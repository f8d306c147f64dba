"""Loading of a `Dataset` from a table and the reading options, for every command."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from satvs.bitset import BoolArray
from satvs.errors import InputError
from satvs.examples import get_example_files
from satvs.messages import Option, format_count, format_list, log_warning
from satvs.model.attributes import Attribute, Numeric, Temporal
from satvs.model.dataset import CodeArray, Dataset, DomainSpec
from satvs.model.schema import Schema
from satvs.tables.column_roles import (
    ColumnRoles,
    OptionColumns,
    assign_roles,
    get_option_columns,
    resolve_option_columns,
    select_attributes,
)
from satvs.tables.data_warnings import log_data_warnings
from satvs.tables.labels import check_discrete_labels, merge_label_spellings, resolve_classes
from satvs.tables.layout.header_detection import ColumnHints
from satvs.tables.name_matching import make_domain_error, make_missing_column_error, match_names
from satvs.tables.options import FORMAT_OPTIONS, ReadOptions, TableSource
from satvs.tables.readers.dispatch import read_table
from satvs.tables.table import Column, Table, remap_codes
from satvs.tables.type_inference import find_declared_codes, infer_schema
lazy from satvs.tables.schema_io.toml import read_schema

_EXAMPLE_ENCODING = "utf-8"


class LoadedTable(NamedTuple):
    dataset: Dataset
    table: Table
    roles: ColumnRoles


def read_dataset(data: TableSource, options: ReadOptions) -> Dataset:
    return load_table(data, options).dataset


def load_table(data: TableSource, options: ReadOptions, weight: str | None = None) -> LoadedTable:
    """Read `data`, or the `example` option, and return the dataset with its text table.

    The column `weight` stays in the table, and is not an attribute.
    """
    _validate_options(data, options)
    option_columns = get_option_columns({**options, "weight": weight})
    user_schema, example_schema_path = options.get("schema"), None
    if (example := options.get("example")) is not None:
        data, example_schema_path = get_example_files(example)
        options = {**options, "encoding": _EXAMPLE_ENCODING}
    schema = Schema(()) if user_schema is None else read_schema(user_schema)
    hints = ColumnHints([n for names in option_columns.values() for n in names], schema.attributes)
    table = read_table(data, options, hints)
    if example_schema_path is not None:
        is_overridden = user_schema is not None or options.get("open")
        attributes = () if is_overridden else read_schema(example_schema_path, _EXAMPLE_ENCODING)
        table = replace(table, source=str(example), declared={a.name: a for a in attributes})
    if not (len(table) or schema.attributes or table.declared):
        raise InputError(
            t"{table.source} has no rows; add examples, or declare the attributes with "
            t"{Option('schema')}"
        )
    table = _rename_declared_columns(table, schema)
    option_columns = resolve_option_columns(table, option_columns)
    domain_spec = _build_domain_spec(table, schema, option_columns, options)
    table, roles = assign_roles(table, option_columns, domain_spec)
    dataset = _build_dataset(table, roles, domain_spec, options)
    schema_paths = (
        [] if isinstance(user_schema, Mapping) else filter(None, [user_schema, example_schema_path])
    )
    dataset = replace(dataset, input_paths=(*table.input_paths, *map(Path, schema_paths)))
    log_data_warnings(dataset, domain_spec)
    return LoadedTable(dataset, table, roles)


def _validate_options(data: TableSource, options: ReadOptions) -> None:
    if options.get("example") is None:
        if data is None:
            raise InputError(
                t"name a table, or give {Option('example')} (`satvs examples` lists them)"
            )
    elif data is not None:
        raise InputError(t"give a table or {Option('example')}, not both")
    else:
        for name in FORMAT_OPTIONS:
            if options.get(name) is not None:
                raise InputError(t"{Option(name)} does not apply to {Option('example')}")
    if options.get("closed") and options.get("open"):
        raise InputError(
            t"{Option('closed', True)} and {Option('open', True)} are mutually exclusive"
        )
    if options.get("missing") not in (None, "value", "drop"):
        raise InputError(
            t"{Option('missing')} must be 'value' or 'drop', got {options['missing']!r}"
        )


def _rename_declared_columns(table: Table, schema: Schema) -> Table:
    """Rename the columns of `table` that `schema` declares to the spelling in `schema`."""
    matches = match_names(schema.attribute_indices, table.names)
    for name in schema.attribute_indices:
        if name not in matches:
            raise make_missing_column_error(table.source, name, table.names, "the schema declares")
    renames = {column_name: name for name, column_name in matches.items()}
    return replace(
        table,
        columns=tuple(c.rename(renames.get(c.name, c.name)) for c in table.columns),
        declared={name: a for name, a in table.declared.items() if name not in renames},
        target_name=renames.get(table.target_name or "", table.target_name),
    )


def _build_domain_spec(
    table: Table, schema: Schema, option_columns: OptionColumns, options: ReadOptions
) -> DomainSpec:
    """Combine the declarations. `schema` overrides `options`, which override `table.declared`."""
    numeric_names, nominal_names = option_columns["numeric"], option_columns["nominal"]
    for attribute in schema:
        if attribute.name in numeric_names and type(attribute) is not Numeric:
            raise InputError(t"{Option('numeric', attribute.name)} contradicts the schema")
        if attribute.name in nominal_names and not attribute.is_nominal:
            raise InputError(t"{Option('nominal', attribute.name)} contradicts the schema")
    is_closed = options.get("closed")
    date_attributes, category_names = _get_dtype_declarations(table, nominal_names)
    file_attributes: dict[str, Attribute] = {
        name: attribute
        for name, attribute in table.declared.items()
        if (not is_closed if attribute.is_nominal else name not in nominal_names)
    }
    return DomainSpec(
        date_attributes
        | file_attributes
        | {name: Numeric(name, ()) for name in numeric_names}
        | {attribute.name: attribute for attribute in schema},
        frozenset(nominal_names)
        | category_names
        | (table.declared.keys() - file_attributes.keys()),
        "closed" if is_closed else "open" if options.get("open") else None,
        options.get("missing") == "drop",
    )


def _get_dtype_declarations(
    table: Table, nominal_names: Collection[str]
) -> tuple[dict[str, Attribute], set[str]]:
    """Return the attributes of the typed date columns, and the names of the categorical ones."""
    columns = [column for column in table.columns if column.name not in nominal_names]
    dates: dict[str, Attribute] = {
        c.name: Temporal(c.name, ()) for c in columns if c.dtype == "date"
    }
    return dates, {column.name for column in columns if column.dtype == "category"}


def infer_features(
    table: Table, class_codes: CodeArray, nominal_names: Collection[str] = ()
) -> tuple[Schema, CodeArray]:
    """Return the schema and the code matrix of an estimator's features `table`.

    Unlike in `load_table`, a numeric dtype is always numeric, and all domains are open.
    """
    declared, category_names = _get_dtype_declarations(table, nominal_names)
    for column in table.columns:
        if column.dtype == "number" and column.name not in nominal_names:
            declared[column.name] = Numeric(column.name, ())
    nominal = frozenset({*nominal_names, *category_names})
    domain_spec = DomainSpec(declared, nominal, "open", drops_missing=False)
    table, names, _ = select_attributes(table, table.names, None, domain_spec)
    return infer_schema(table.select_columns(names), domain_spec, class_codes)


def _build_dataset(
    table: Table, roles: ColumnRoles, domain_spec: DomainSpec, options: ReadOptions
) -> Dataset:
    is_retained = ~roles.target.find_missing_rows()
    _check_unlabelled_rows(table, roles.target, is_retained)
    target, declared = roles.target, domain_spec.declared.get(roles.target.name)
    declared_labels: Sequence[str] = ()
    if declared is not None and not declared.is_continuous:
        target, declared_labels = _resolve_labels(table, target, declared), declared.values
    if not is_retained.all():
        target = target.select_rows(is_retained)
    if not declared_labels and target.name not in domain_spec.nominal:
        if options.get("positive") is None:
            check_discrete_labels(target, table.source)
        target = merge_label_spellings(target)
    requested = options.get("positive")
    classes, positive = resolve_classes(target, declared_labels, requested, table.source)
    class_codes = target.codes
    if domain_spec.drops_missing:
        is_complete = find_complete_rows(roles.attributes, is_retained)
        if len(table) and not is_complete.any():
            raise _make_no_complete_row_error(table, roles.attributes)
        remaining = target.select_rows(is_complete[is_retained])
        if dropped := [label for label in target.texts if label not in remaining.texts]:
            log_warning(
                t"{Option('missing', 'drop')} leaves no row labelled {format_list(dropped)}"
            )
        classes = tuple(label for label in classes if label not in dropped or label == positive)
        class_codes = remap_codes(remaining.codes, list(map(classes.index, remaining.texts)))
        is_retained = is_complete
    attribute_table = replace(table, columns=tuple(roles.attributes))
    if not is_retained.all():
        attribute_table = attribute_table.select_rows(is_retained)
    schema, codes = infer_schema(attribute_table, domain_spec, class_codes)
    return Dataset(
        schema,
        codes,
        classes,
        class_codes,
        positive,
        np.flatnonzero(is_retained) + 1,
        target=target.name,
        line_numbers=attribute_table.line_numbers,
        row_names=roles.row_names,
        source=table.source,
        domain_spec=domain_spec,
    )


def find_complete_rows(columns: Sequence[Column], row_mask: BoolArray) -> BoolArray:
    """Return the rows of `row_mask` without a missing value, and log how many have one."""
    is_complete = row_mask.copy()
    for column in columns:
        is_complete &= ~column.find_missing_rows()
    if dropped_count := int(np.count_nonzero(row_mask != is_complete)):
        log_warning(f"left out {format_count(dropped_count, 'row')} with a missing value")
    return is_complete


def _make_no_complete_row_error(table: Table, columns: Sequence[Column]) -> InputError:
    missing_counts = {column.name: int(column.find_missing_rows().sum()) for column in columns}
    name = max(missing_counts, key=missing_counts.__getitem__)
    return InputError(
        t"{table.source}: {Option('missing', 'drop')} leaves no row; {name!r} has the most missing "
        t"values ({missing_counts[name]:,}), and {Option('ignore', name)} excludes it"
    )


def _check_unlabelled_rows(table: Table, target: Column, is_labelled: BoolArray) -> None:
    """Log the rows without a label. Raise `InputError` if no row has one."""
    if len(table) and not is_labelled.any():
        raise InputError(
            t"{table.source}: no row has a label in {target.name!r}; "
            t"{Option('target')} names the label column"
        )
    if count := len(table) - int(np.count_nonzero(is_labelled)):
        location = "the first is " * (count > 1) + table.describe_row(int(is_labelled.argmin()))
        log_warning(
            f"left out {format_count(count, 'row')} without a label in {target.name!r} ({location})"
        )


def _resolve_labels(table: Table, target: Column, declared: Attribute) -> Column:
    """Replace each label in `target` by the value of `declared` that it denotes."""
    codes = find_declared_codes(declared, target.values)
    labels = {}
    for text, code in zip(target.values, codes, strict=True):
        if code < 0:
            raise make_domain_error(table, target, text, declared)
        labels[text] = declared.values[code]
    return target.replace_texts([labels.get(text, text) for text in target.texts])
