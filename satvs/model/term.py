"""Operations on terms, which are cubes in the instance space."""

from collections.abc import Iterable, Iterator
from operator import ne

import numpy as np

from satvs.bitset import BoolArray, bools_to_mask
from satvs.model.dataset import CodeArray
from satvs.model.schema import ConditionTuple, Instance, Schema, Term


def iter_conditions(schema: Schema, term: Term) -> Iterator[ConditionTuple]:
    """Yield the index and mask of each attribute that `term` constrains."""
    top = schema.top
    return ((index, mask) for index, mask in enumerate(term) if mask != top[index])


def count_conditions(schema: Schema, term: Term) -> int:
    return sum(map(ne, term, schema.top, strict=True))


def make_minterm(instance: Iterable[int]) -> Term:
    """Return the cube that contains only `instance`."""
    return tuple(1 << code for code in instance)


def replace_mask(term: Term, attribute_index: int, mask: int) -> Term:
    return (*term[:attribute_index], mask, *term[attribute_index + 1 :])


def subsumes_term(outer: Term, inner: Term) -> bool:
    """Return whether `outer` accepts every instance that `inner` accepts."""
    return all(a & b == b for a, b in zip(outer, inner, strict=True))


def remove_subsumed_terms(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Return the distinct `terms` that no other one subsumes, in their order."""
    distinct = list(dict.fromkeys(terms))
    return tuple(a for a in distinct if not any(a != b and subsumes_term(b, a) for b in distinct))


def covers_instance(term: Term, instance: Instance) -> bool:
    return all(mask >> code & 1 for mask, code in zip(term, instance, strict=True))


def evaluate_terms(schema: Schema, terms: Iterable[Term], codes: CodeArray) -> BoolArray:
    """Return whether the disjunction of `terms` accepts each row of `codes`."""
    predictions = np.zeros(len(codes), np.bool_)
    for term in terms:
        is_covered = np.ones(len(codes), np.bool_)
        for index, mask in iter_conditions(schema, term):
            is_covered &= schema[index].evaluate(mask, codes[:, index])
        predictions |= is_covered
    return predictions


def compute_term_lgg(schema: Schema, first: Term, second: Term) -> Term:
    """Return the least general generalisation of two terms."""
    masks = zip(schema, first, second, strict=True)
    return tuple(attribute.compute_lgg(a | b) for attribute, a, b in masks)


def compute_lgg(schema: Schema, codes: CodeArray) -> Term:
    """Return the least general generalisation of the rows of `codes`, which is not empty."""
    masks: Iterable[int]
    if len(codes) == 1:
        masks = make_minterm(codes[0].tolist())
    else:
        masks = (bools_to_mask(np.bincount(column) > 0) for column in codes.T)
    return tuple(a.compute_lgg(mask) for a, mask in zip(schema, masks, strict=True))
