"""Inference of whether words such as `NA` denote missing values in a table."""

from collections.abc import Sequence
from dataclasses import replace

from satvs.errors import InputError
from satvs.messages import Option, format_list, log_warning
from satvs.model.boolean_words import FALSE_WORDS, TRUE_WORDS
from satvs.model.dataset import DomainSpec
from satvs.tables.column_types import detect_column_type
from satvs.tables.missing_values import NA_WORDS, blank_markers, find_na_words
from satvs.tables.name_matching import casefold_nfkc, find_boolean_pair
from satvs.tables.table import Column, Table


def resolve_na_words(
    table: Table, names: Sequence[str], target_name: str | None, domain_spec: DomainSpec
) -> Table:
    """Blank the `NA_WORDS` that are missing values in the attributes `names` and in the target.

    A word is missing in all of these columns if it occurs among numbers, dates or yes/no labels.
    It stays a value where `domain_spec` declares it or makes the column nominal.
    """
    used_names = {*names, target_name}
    words_by_column = {
        column: words
        for column in table.columns
        if column.name in used_names and (words := _find_undeclared_words(column, domain_spec))
    }
    missing_words = {
        word.casefold()
        for column, words in words_by_column.items()
        if (
            _has_boolean_labels(column)
            if column.name == target_name
            else _is_typed(column, domain_spec)
        )
        for word in words
    }
    markers_by_column: dict[Column, list[str]] = {}
    retained: list[tuple[str, str]] = []
    for column, words in words_by_column.items():
        if markers := [word for word in words if word.casefold() in missing_words]:
            markers_by_column[column] = markers
        for word in (word for word in words if word not in markers):
            if column.name == target_name:
                raise InputError(
                    t"{table.describe_location(column, word)}: the label {word!r} may be missing "
                    t"or a class; give {Option('na', word)} to leave its rows out, or "
                    t"{Option('nominal', column.name)} to learn it"
                )
            if column.name not in domain_spec.declared:
                retained.append((word, column.name))
    if retained:
        descriptions = format_list((f"{word!r} in {name}" for word, name in retained), 5)
        log_warning(
            t"read as a value: {descriptions} ({Option('na', retained[0][0])} reads it as missing)"
        )
    if not markers_by_column:
        return table
    markers = sorted({word for words in markers_by_column.values() for word in words})
    names = [column.name for column in markers_by_column]
    log_warning(
        t"read as missing: {format_list(map(repr, markers))} in {format_list(names, 5)} "
        t"({Option('nominal', names[0])} keeps it as a value of that column)"
    )
    columns = tuple(blank_markers(c, markers_by_column.get(c, ())) for c in table.columns)
    return replace(table, columns=columns, missing_markers=(*table.missing_markers, *markers))


def _find_undeclared_words(column: Column, domain_spec: DomainSpec) -> list[str]:
    declared = domain_spec.declared.get(column.name)
    if declared is None:
        return [] if column.name in domain_spec.nominal else find_na_words(column)
    return [word for word in find_na_words(column) if word not in declared.value_codes]


def _is_typed(column: Column, domain_spec: DomainSpec) -> bool:
    """Return whether `column` holds numbers or dates."""
    if (declared := domain_spec.declared.get(column.name)) is not None:
        return declared.is_continuous or bool(declared.number_codes)
    return detect_column_type(column).kind != "text"


def _has_boolean_labels(column: Column) -> bool:
    words = {casefold_nfkc(text) for text in column.values if text not in NA_WORDS}
    return bool(words) and (words <= TRUE_WORDS | FALSE_WORDS or bool(find_boolean_pair(words)))
