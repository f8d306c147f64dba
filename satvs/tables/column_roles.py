"""Assignment of a role to each column: target, row identifier or attribute."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from satvs.errors import InputError
from satvs.messages import Option, format_list, log_warning
from satvs.model.dataset import DomainSpec
from satvs.tables.cell_text import clean_text, format_value
from satvs.tables.identifiers import find_identifiers
from satvs.tables.na_words import resolve_na_words
from satvs.tables.name_matching import make_missing_column_error, match_names
from satvs.tables.table import Column, Table

type OptionColumns = dict[str, list[str]]
"""Maps each option that takes columns to the column names that it was given."""

_COLUMN_OPTIONS = ("target", "id", "ignore", "numeric", "nominal", "weight")
_EXCLUDING_OPTIONS = ("id", "ignore", "weight")
_COMPATIBLE_OPTIONS = (("target", "nominal"), ("ignore", "weight"))


class ColumnRoles(NamedTuple):
    target: Column
    attributes: list[Column]
    identifiers: list[Column]
    """The columns that number or name the rows."""

    @property
    def row_names(self) -> Column | None:
        return self.identifiers[0] if self.identifiers else None


def get_option_columns(options: Mapping[str, object]) -> OptionColumns:
    """Return the column names in each of `options`, as the user spelled them."""
    option_columns = {}
    for option in _COLUMN_OPTIONS:
        value = options.get(option)
        if isinstance(value, list | tuple | set | frozenset):
            if option in ("target", "id", "weight"):
                raise InputError(t"{Option(option)} takes one column, got {value!r}")
            names = list(value)
        else:
            names = [] if value is None else [value]
        option_columns[option] = [clean_text(format_value(name)) for name in names]
    return option_columns


def resolve_option_columns(table: Table, option_columns: OptionColumns) -> OptionColumns:
    """Return `option_columns` as `table` spells them. A column may have only one role."""
    resolved: OptionColumns = {}
    options_by_column: dict[str, str] = {}
    for option, names in option_columns.items():
        matches = match_names(names, table.names) if names else {}
        for name in names:
            if name not in matches:
                required_by = t"{Option(option)} names"
                raise make_missing_column_error(table.source, name, table.names, required_by)
            first_option = options_by_column.setdefault(matches[name], option)
            if first_option != option and (first_option, option) not in _COMPATIBLE_OPTIONS:
                raise InputError(t"{Option(first_option)} and {Option(option)} both name {name!r}")
        resolved[option] = list(matches.values())
    return resolved


def assign_roles(
    table: Table, option_columns: OptionColumns, domain_spec: DomainSpec
) -> tuple[Table, ColumnRoles]:
    """Return `table` with its missing-value words blanked, and the roles of its columns."""
    typed_names = {*domain_spec.declared, *domain_spec.nominal}
    named_in_options = {name for names in option_columns.values() for name in names}
    metadata_names = [n for n in table.metadata_names if n not in typed_names | named_in_options]
    excluded_names = set(metadata_names).union(*(option_columns[o] for o in _EXCLUDING_OPTIONS))
    names = [name for name in table.names if name not in excluded_names]
    if len(names) < 2:
        hint = t"; is {Option('delimiter')} needed?" if len(table.columns) == 1 else ""
        raise InputError(t"{table.source} needs a label column and at least one attribute{hint}")
    default_target = next((name for name in names if name == table.target_name), names[-1])
    target_name = next(iter(option_columns["target"]), default_target)
    names.remove(target_name)
    if metadata_names:
        log_warning(
            t"{table.source} declares that these columns are no attributes: "
            t"{format_list(metadata_names, 5)} ({Option('nominal', metadata_names[0])} keeps one)"
        )
    table, names, identifiers = select_attributes(table, names, target_name, domain_spec)
    identifiers = [*option_columns["id"], *identifiers, *metadata_names]
    return table, ColumnRoles(
        table.select_columns([target_name]).columns[0],
        list(table.select_columns(names).columns),
        list(table.select_columns(identifiers).columns),
    )


def select_attributes(
    table: Table, names: Sequence[str], target_name: str | None, domain_spec: DomainSpec
) -> tuple[Table, list[str], list[str]]:
    """Return `table` with its NA words blanked, and the attributes and identifiers in `names`."""
    used_names = {*names, target_name}
    for column in table.columns:
        if column.dtype == "nested" and column.name in used_names:
            raise InputError(
                t"{table.source}: {column.name!r} holds lists or mappings, not scalar values; "
                t"{Option('ignore', column.name)} leaves it out"
            )
    table = resolve_na_words(table, names, target_name, domain_spec)
    identifiers = find_identifiers(table, names, {*domain_spec.declared, *domain_spec.nominal})
    return table, [name for name in names if name not in identifiers], identifiers
