"""Logical remainders (QCA): the instances that are not positive rows, as forbidden cubes."""

import numpy as np

from satvs import limits
from satvs.bitset import IndexArray, make_mask
from satvs.deadline import check_deadline
from satvs.errors import InputError
from satvs.messages import Option
from satvs.model.dataset import Dataset
from satvs.model.schema import Term


def compute_remainder_cubes(dataset: Dataset) -> tuple[Term, ...]:
    """Return disjoint cubes that cover the complement of the positive rows of `dataset`.

    Each node of the trie of positive rows contributes the values for which it has no child.
    """
    schema, option = dataset.schema, Option("remainders", "exclude")
    for attribute in schema:
        if attribute.is_continuous:
            raise InputError(
                t"{option} does not support the numeric column {attribute.name!r}, where every "
                t"interval has unseen numbers; read it with {Option('nominal', attribute.name)}"
            )
    codes = dataset.codes[dataset.labels]
    cubes: list[Term] = []
    prefixes: list[tuple[Term, IndexArray]] = [((), np.arange(len(codes)))]
    for attribute_index, attribute in enumerate(schema):
        next_prefixes = []
        for prefix, rows in prefixes:
            check_deadline()
            column = codes[rows, attribute_index]
            value_codes = sorted(set(column.tolist()))
            if absent_mask := attribute.full_mask & ~make_mask(value_codes):
                cubes.append((*prefix, absent_mask, *schema.top[attribute_index + 1 :]))
            next_prefixes += [((*prefix, 1 << code), rows[column == code]) for code in value_codes]
            limits.NORMAL_FORM.check(len(cubes), t"{option}")
        prefixes = next_prefixes
    return tuple(cubes)
