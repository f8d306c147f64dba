"""Orange's header of three lines: the names, the types and the roles of the columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from satvs.model.attributes import Attribute, Nominal, Numeric
from satvs.tables.cell_text import clean_text
from satvs.tables.layout.header_detection import HeaderLayout, Record, get_trimmed_width
from satvs.tables.table import Table

_TYPES = {"d": "discrete", "c": "continuous", "t": "time", "s": "string", "text": "string"}
_FLAGS = {"c": "class", "m": "meta", "i": "ignore", "w": "weight"}
_KEYWORDS = {*_TYPES.values(), *_FLAGS.values()}
_SEPARATOR = re.compile(r"(?<!\\) +")


class OrangeHeader(NamedTuple):
    layout: HeaderLayout
    types: list[str]
    """For each column, a full type name, its values separated by spaces, or the empty string."""
    flags: list[set[str]]
    """For each column, the full names of its flags."""

    def apply_to(self, table: Table) -> Table:
        """Return `table` with the types, the target and the metadata columns of this header."""
        names = self.layout.names or []
        flags_by_name = dict(zip(names, self.flags, strict=True))
        types_by_name = dict(zip(names, self.types, strict=True))
        target_name = next((n for n in table.names if "class" in flags_by_name[n]), None)
        declared: dict[str, Attribute] = {}
        columns, metadata_names = [], []
        for column in table.columns:
            name, type_name = column.name, types_by_name[column.name]
            if name != target_name and (flags_by_name[name] or type_name == "string"):
                metadata_names.append(name)
            elif type_name == "discrete":
                column = replace(column, dtype="category")
            elif type_name == "continuous":
                declared[name] = Numeric(name, ())
            elif " " in type_name:
                declared[name] = Nominal(name, tuple(dict.fromkeys(_split_words(type_name))))
            columns.append(column)
        return replace(
            table,
            columns=tuple(columns),
            declared=declared,
            target_name=target_name,
            metadata_names=tuple(metadata_names),
        )


def detect_orange_header(records: Sequence[Record], has_tab_suffix: bool) -> OrangeHeader | None:
    """Return the header if `records` start with one.

    Single letters may be data, so they suffice only if the file name ends in `.tab`.
    """
    if len(records) < 3:
        return None
    width = get_trimmed_width(records[0].cells)
    names, type_cells, flag_cells = (
        [*map(clean_text, record.cells), *[""] * width][:width] for record in records[:3]
    )
    flag_words = [[word for word in _split_words(cell) if "=" not in word] for cell in flag_cells]
    types = [_TYPES.get(cell, cell) for cell in type_cells]
    flags = [{_FLAGS.get(word, word) for word in words} for words in flag_words]
    has_keyword = bool(_KEYWORDS & set(type_cells).union(*flag_words))
    is_valid = (
        all(not cell or cell in _TYPES.values() or " " in cell for cell in types)
        and set(_FLAGS.values()).issuperset(set().union(*flags))
        and not all(flags)
        and (has_keyword or (has_tab_suffix and set(types) & set(_TYPES.values())))
    )
    layout = HeaderLayout(names, width, 3, records[0].cells)
    return OrangeHeader(layout, types, flags) if is_valid else None


def _split_words(cell: str) -> list[str]:
    """Split `cell` at the spaces that no backslash escapes."""
    return [word.replace("\\ ", " ") for word in _SEPARATOR.split(cell) if word]
