"""Propositional formulas over the value codes of a schema."""

from collections.abc import Iterable
from dataclasses import dataclass

from satvs.model.schema import Schema, Term
from satvs.model.term import iter_conditions


@dataclass(frozen=True, slots=True)
class Condition:
    """True if the value code of attribute `attribute_index` is in `mask`."""

    attribute_index: int
    mask: int


@dataclass(frozen=True, slots=True)
class Not:
    operand: Formula


@dataclass(frozen=True, slots=True)
class And:
    """`And(())` is ⊤."""

    operands: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Or:
    """`Or(())` is ⊥."""

    operands: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Iff:
    left: Formula
    right: Formula


type Formula = Condition | Not | And | Or | Iff


def make_dnf(schema: Schema, terms: Iterable[Term]) -> Formula:
    """Return the disjunction of `terms`."""
    return Or(
        tuple(
            And(tuple(Condition(index, mask) for index, mask in iter_conditions(schema, term)))
            for term in terms
        )
    )
