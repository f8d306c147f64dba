import csv
import json
import random

from satvs.version_space.listing import BatchFormatter
from satvs.version_space.version_space import VersionSpace
from tests.brute import Case, Column, make_random_case


def iter_cases():
    rng = random.Random(0)
    yield from (make_random_case(rng, max_hypotheses=300) for _ in range(120))
    # Wider than 64 bits, with names that need quoting in every format.
    columns = [Column(f'a"{index}', "closed", ["=x,", "y\\", "z"]) for index in range(30)]
    rows = [("=x,",) * 30, tuple("=x," if index % 4 == 0 else "z" for index in range(30))]
    yield Case(columns, rows, [True, True])
    yield Case(columns, rows, [True, True], max_attributes=2)
    yield Case(columns, rows, [True, False], terms=2, max_attributes=1)


def format_lines(space, format):
    formatter = BatchFormatter(space.problem.schema, space.problem.terms, format)
    return "".join(formatter.iter_text_chunks(space.blocks())).splitlines()


def test_bulk_formatting_equals_per_hypothesis_formatting():
    for case in iter_cases():
        space = VersionSpace(case.to_problem())
        members = list(space)
        assert format_lines(space, "logic") == [member.logic for member in members]
        _, *csv_rows = csv.reader(format_lines(space, "csv"))
        if case.terms == 1:
            vectors = [member.vector for member in members]
            assert format_lines(space, "vector") == vectors
            entries = ([cell.removeprefix("'") for cell in row] for row in csv_rows)
            assert [f"<{', '.join(row)}>" for row in entries] == vectors
        else:
            assert csv_rows == [[member.logic] for member in members]
        json_objects = list(map(json.loads, format_lines(space, "jsonl")))
        assert json_objects == [member.to_json() for member in members]
