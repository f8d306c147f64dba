"""Reading the CNF and WCNF files that `dimacs_writer` and `instance_cnf` export."""

import json
import re
from array import array
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from satvs import limits
from satvs.deadline import check_deadline
from satvs.encoding.dimacs_writer import FORMAT_VERSION
from satvs.encoding.packed_clauses import PackedClauses
from satvs.errors import InputError
from satvs.files import PathLike, iter_line_blocks
from satvs.model.instance_space import InstanceSpace
from satvs.model.schema import Schema
from satvs.solvers.cnf import Clause
from satvs.tables.schema_io.json import deserialize_schema

# Runs of hard clauses as `export` writes them, one per line. Nine digits fit in 32 bits.
_CNF_BLOCK = re.compile(r"(?:(?:-?+[1-9][0-9]{0,8}+ )*+0\n)*+")
_WCNF_BLOCK = re.compile(r"(?:h (?:-?+[1-9][0-9]{0,8}+ )*+0\n)*+")


@dataclass(frozen=True)
class ExportedCnf:
    """The parts of an exported file that are needed to check and decode a model."""

    schema: Schema
    term_count: int
    variable_count: int
    clauses: PackedClauses
    """The hard clauses."""
    line_numbers: array[int]
    """The line on which each of `clauses` ends."""
    is_weighted: bool
    soft_clauses: list[tuple[int, Clause]]
    """The weight and the literals of each soft clause."""
    instances: InstanceSpace | None = None
    """The meaning of the variables in an export of the unbiased language."""

    @property
    def input_count(self) -> int:
        return self.instances.size if self.instances else self.term_count * self.schema.offsets[-1]


def read_export(path: PathLike) -> ExportedCnf:
    """Parse a CNF or WCNF file written by `satvs export`."""
    parser = _DimacsParser(path)
    for lines in iter_line_blocks(path):
        check_deadline()
        if not parser.parse_block(lines):
            break
    metadata, header = parser.metadata, parser.header
    schema, term_count = _parse_metadata(Path(path), metadata)
    clauses = PackedClauses(np.asarray(parser.literals))
    if any(parser.literals[-1:]) or (header is not None and header[1] > len(clauses)):
        raise InputError(f"{path} is truncated: it ends before its last clause")
    instances = (
        InstanceSpace(schema) if metadata.get("language", "").strip() == "unbiased" else None
    )
    input_count = instances.size if instances else term_count * schema.offsets[-1]
    variable_count = max(parser.variable_count, input_count, header[0] if header else 0)
    limits.LITERALS.check(variable_count, str(path))
    return ExportedCnf(
        schema,
        term_count,
        variable_count,
        clauses,
        parser.line_numbers,
        header is None,
        parser.soft_clauses,
        instances,
    )


class _DimacsParser:
    """Accumulates the content of a CNF or WCNF file from consecutive blocks of its lines."""

    def __init__(self, path: PathLike) -> None:
        self._path = path
        self._line_count = 0
        self.metadata: dict[str, str] = {}
        self.header: list[int] | None = None
        self.literals = array("i")
        self.line_numbers = array("q")
        self.soft_clauses: list[tuple[int, Clause]] = []
        self.variable_count = 0

    def parse_block(self, lines: list[str]) -> bool:
        """Parse `lines`. Return False if they show that the file is not an export."""
        text = "".join(lines)
        pattern = _WCNF_BLOCK if self.header is None else _CNF_BLOCK
        if "format" not in self.metadata or not pattern.fullmatch(text):
            return all(map(self._parse_line, lines))
        literals = np.fromstring(text.replace("h", ""), np.intc, sep=" ")
        self._record_variable(int(np.abs(literals).max()))
        self.literals.frombytes(literals.tobytes())
        self.line_numbers.extend(range(self._line_count + 1, self._line_count + len(lines) + 1))
        self._line_count += len(lines)
        return True

    def _parse_line(self, line: str) -> bool:
        self._line_count += 1
        match line.split(maxsplit=3):
            case ["c", "satvs", key, value]:
                self.metadata.setdefault(key, value)
            case [] | ["c", *_]:
                pass
            case _ if "format" not in self.metadata:
                return False
            case ["p", "cnf", _, _]:
                self.header = parse_integers(line.split()[2:], self._path, self._line_count)
            case _:
                self._parse_clause(line.split())
        return True

    def _parse_clause(self, tokens: list[str]) -> None:
        # A WCNF file has no header, and its clauses start with `h` or a weight.
        is_weighted = self.header is None
        literals = parse_integers(tokens[is_weighted:], self._path, self._line_count)
        self._record_variable(max(map(abs, literals), default=0))
        if is_weighted and tokens[0] != "h":
            (weight,) = parse_integers(tokens[:1], self._path, self._line_count)
            self.soft_clauses.append((weight, list(filter(None, literals))))
        else:
            self.literals.extend(literals)
            self.line_numbers.extend([self._line_count] * literals.count(0))

    def _record_variable(self, variable: int) -> None:
        if variable > self.variable_count:
            limits.LITERALS.check(variable, str(self._path))
            self.variable_count = variable


def parse_integers(tokens: list[str], path: PathLike, line_number: int) -> list[int]:
    try:
        return list(map(int, tokens))
    except ValueError:
        text = " ".join(tokens)[:60]
        raise InputError(f"{path}, line {line_number}: expected integers, got {text!r}") from None


def _parse_metadata(path: Path, metadata: dict[str, str]) -> tuple[Schema, int]:
    """Return the schema and the term count from the `c satvs` comments."""
    if "format" not in metadata:
        raise InputError(f"{path} is not from `satvs export`: it has no `c satvs format` line")
    if (version := metadata["format"].strip()) != str(FORMAT_VERSION):
        raise InputError(
            f"{path} has format {version[:20]!r}; this satvs reads format {FORMAT_VERSION}"
        )
    try:
        schema = deserialize_schema(json.loads(metadata["schema"]))
        term_count = 1 if "language" in metadata else int(metadata["terms"])
    except (KeyError, ValueError, RecursionError) as error:
        raise InputError(t"{path}: invalid `c satvs` metadata: {error}") from error
    if not len(schema) or not 1 <= term_count <= limits.TERMS.maximum:
        raise InputError(
            f"{path}: invalid `c satvs` metadata: expected at least 1 attribute and "
            f"1 to {limits.TERMS.maximum} terms, got {len(schema)} and {term_count}"
        )
    return schema, term_count
