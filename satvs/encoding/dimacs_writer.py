"""Writing DIMACS CNF and WCNF files. encodings/README.md specifies the format."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched

from satvs.encoding.packed_clauses import PackedCnf
from satvs.encoding.problem_cnf import ProblemEncoding, iter_label_counts
from satvs.errors import InputError
from satvs.messages import Option
from satvs.model.attributes import Attribute, Numeric
from satvs.model.problem import Problem
from satvs.solvers.cnf import Clause
from satvs.tables.schema_io.json import serialize_schema

FORMAT_VERSION = 1

_LINES_PER_CHUNK = 20_000


def iter_cnf_chunks(problem: Problem) -> Iterator[str]:
    """Yield the text of a CNF with exactly one model per member of the version space."""
    cnf = PackedCnf()
    input_variables = ProblemEncoding(problem, reduced=False, cnf=cnf).hypothesis.input_variables
    cnf.flush_clauses()
    yield "c t mc\n"
    yield from _join_lines(_iter_comments(problem))
    yield f"p cnf {cnf.variable_count} {cnf.flushed_clause_count}\n"
    yield format_clause("c p show ", input_variables)
    yield from _iter_clause_chunks("", cnf)


def iter_wcnf_chunks(problem: Problem) -> Iterator[str]:
    """Yield the text of a WCNF (MaxSAT Evaluation 2022) whose cost is the number of errors."""
    if problem.noise:
        raise InputError(
            t"{Option('format', 'wcnf')} does not take {Option('noise')}: "
            t"its optimum is the minimum number of errors"
        )
    dataset = problem.dataset
    empty_problem = replace(problem, dataset=dataset.select_rows(slice(0)))
    cnf = PackedCnf()
    encoding = ProblemEncoding(empty_problem, reduced=False, cnf=cnf)
    soft_clauses = []
    for row in iter_label_counts(dataset.codes, dataset.labels, problem.terms):
        is_accepted = encoding.hypothesis.define_acceptance(row.instance)
        weighted_literals = ((row.positive_count, is_accepted), (row.negative_count, -is_accepted))
        soft_clauses += [[weight, literal] for weight, literal in weighted_literals if weight]
    cnf.flush_clauses()
    yield from _join_lines(_iter_comments(problem))
    yield from _iter_clause_chunks("h ", cnf)
    yield from _join_lines(format_clause("", clause) for clause in soft_clauses)


def _iter_comments(problem: Problem) -> Iterator[str]:
    # ASCII JSON escapes every line break, so a name or value cannot end its comment line.
    yield f"c satvs format {FORMAT_VERSION}\n"
    yield f"c satvs terms {problem.terms}\n"
    yield f"c satvs schema {json.dumps(serialize_schema(problem.schema))}\n"
    if (binning := problem.dataset.binning) is not None:
        yield f"c satvs bins {binning.bin_count}\n"
    variable = 0
    for term_number in range(1, problem.terms + 1):
        for attribute in problem.schema:
            prefix = f"term {term_number} {json.dumps(attribute.name)}"
            for code in range(attribute.size):
                variable += 1
                yield f"c satvs var {variable} {prefix} {format_value_label(attribute, code)}\n"


def format_value_label(attribute: Attribute, code: int) -> str:
    """Return the meaning of the value `code`, for a `c satvs var` comment."""
    if code < len(attribute.values):
        if isinstance(attribute, Numeric) and attribute.has_fixed_thresholds:
            low, high = attribute.get_range(code, code)
            return json.dumps(f"({low.value if low else '-inf'}, {high.value if high else 'inf'}]")
        return json.dumps(attribute.values[code])
    return "missing" if attribute.missing_mask >> code & 1 else "unseen"


def format_clause(prefix: str, clause: Clause) -> str:
    return prefix + " ".join(map(str, [*clause, 0])) + "\n"


def _join_lines(lines: Iterable[str]) -> Iterator[str]:
    return map("".join, batched(lines, _LINES_PER_CHUNK, strict=False))


def _iter_clause_chunks(prefix: str, cnf: PackedCnf) -> Iterator[str]:
    for literals in filter(None, cnf.chunks):
        # The second replacement ends an empty clause, whose leading space the first has consumed.
        text = (" %d" * len(literals) % tuple(literals) + " ").replace(" 0 ", " 0\n")
        lines = text.replace("\n0 ", "\n0\n")[1:-1]
        yield prefix + lines.replace("\n", "\n" + prefix) + "\n"
