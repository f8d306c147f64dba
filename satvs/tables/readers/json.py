"""The reader of JSON Lines, and of a JSON array of objects."""

import json
from collections import Counter
from dataclasses import replace
from itertools import batched
from typing import Any, TextIO

import numpy as np

from satvs import limits
from satvs.errors import InputError
from satvs.tables.readers.frames import build_table, convert_dict_rows
from satvs.tables.table import Column, Table

_BATCH_SIZE = 5_000


def read_json(text: TextIO, source: str) -> Table:
    is_array = text.read(1_000).lstrip().startswith("[")
    text.seek(0)
    if is_array:
        return build_table(convert_dict_rows(_parse_json(text.read(), source, 1), source), source)
    return _read_json_lines(text, source)


def _read_json_lines(text: TextIO, source: str) -> Table:
    line_numbers: list[int] = []
    chunks_by_name: dict[str, list[Column]] = {}
    numbered_lines = ((number, line) for number, line in enumerate(text, 1) if line.strip())
    for batch in batched(numbered_lines, _BATCH_SIZE, strict=False):
        rows = [_parse_json(line.rstrip(), source, number) for number, line in batch]
        for (number, _), row in zip(batch, rows, strict=True):
            if not isinstance(row, dict):
                raise InputError(f"{source}, line {number}: each line must be one JSON object")
        columns = {column.name: column for column in convert_dict_rows(rows, source)}
        last_names = list(chunks_by_name)[-1:]
        for name in columns:
            if name not in chunks_by_name:
                chunks_by_name[name] = [Column.from_cells(name, [""] * len(line_numbers))]
        # The last column is the default target, so new keys go before it.
        chunks_by_name |= {name: chunks_by_name.pop(name) for name in last_names}
        limits.COLUMNS.check(len(chunks_by_name), source)
        for name, chunks in chunks_by_name.items():
            chunks.append(columns.get(name) or Column.from_cells(name, [""] * len(rows)))
        line_numbers += [number for number, _ in batch]
    if not line_numbers:
        raise InputError(f"{source} is empty")
    table = build_table(map(Column.concatenate, chunks_by_name.values()), source)
    return replace(table, line_numbers=np.array(line_numbers, np.intp))


def _parse_json(text: str, source: str, line_number: int) -> Any:
    """Parse `text`, which starts at `line_number` of `source`."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        location = f"{source}, line {line_number + error.lineno - 1}, position {error.colno}"
        raise InputError(f"{location}: not valid JSON: {error.msg}") from None
    except (InputError, RecursionError) as error:
        raise InputError(f"{source}, line {line_number}: {error}") from None


def build_json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return `pairs` as a dict. `json` would silently drop all but the last of a repeated key."""
    result = dict(pairs)
    if len(result) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"duplicate key {key!r}")
    return result


# Numbers keep their source text, so that 3.10 differs from 3.1.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, object_pairs_hook=build_json_object)
