"""The export of the unbiased language: one variable per instance, one unit clause per example."""

import json
from collections.abc import Iterator
from itertools import batched

import numpy as np

from satvs.encoding.dimacs_writer import FORMAT_VERSION, format_clause, format_value_label
from satvs.model.dataset import Dataset
from satvs.model.instance_space import InstanceSpace
from satvs.tables.schema_io.json import serialize_schema

_VARIABLES_PER_CHUNK = 4096


def iter_instance_cnf_chunks(dataset: Dataset, is_weighted: bool) -> Iterator[str]:
    """Yield a CNF with one model per member or, if `is_weighted`, a WCNF that counts errors."""
    instances = InstanceSpace(dataset.schema)
    variables = instances.encode_rows(dataset.codes) + 1
    literals, weights = np.unique(np.where(dataset.labels, 1, -1) * variables, return_counts=True)
    if not is_weighted:
        yield "c t mc\n"
    yield from _iter_comment_chunks(instances)
    if is_weighted:
        yield "".join(format_clause("", row) for row in np.c_[weights, literals].tolist())
    else:
        yield f"p cnf {instances.size} {len(literals)}\n"
        yield format_clause("c p show ", list(range(1, instances.size + 1)))
        yield "".join(format_clause("", [literal]) for literal in literals.tolist())


def _iter_comment_chunks(instances: InstanceSpace) -> Iterator[str]:
    schema = instances.schema
    yield f"c satvs format {FORMAT_VERSION}\nc satvs language unbiased\n"
    yield f"c satvs schema {json.dumps(serialize_schema(schema))}\n"
    for indices in batched(range(instances.size), _VARIABLES_PER_CHUNK, strict=False):
        rows = instances.decode_indices(np.array(indices)).tolist()
        labels = (" ".join(map(format_value_label, schema, codes, strict=True)) for codes in rows)
        yield "".join(
            f"c satvs var {index + 1} {label}\n"
            for index, label in zip(indices, labels, strict=True)
        )
