"""`Hypothesis`: a DNF over a schema, the value type of all results."""

from dataclasses import dataclass

from satvs.bitset import BoolArray
from satvs.formulas.notation.export import FormulaExportMixin
from satvs.formulas.notation.vector import format_vector
from satvs.model.dataset import CodeArray
from satvs.model.formula import Formula, make_dnf
from satvs.model.schema import Schema, Term
from satvs.model.term import evaluate_terms


@dataclass(frozen=True, eq=False, repr=False)
class Hypothesis(FormulaExportMixin):
    """A disjunction of `terms`, printed in their order. The empty disjunction is Ø."""

    schema: Schema
    terms: tuple[Term, ...]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Hypothesis):
            return NotImplemented
        return set(self.terms) == set(other.terms) and self.schema == other.schema

    def __hash__(self) -> int:
        return hash(frozenset(self.terms))

    @property
    def formula(self) -> Formula:
        return make_dnf(self.schema, self.terms)

    @property
    def vector(self) -> str | None:
        """The vector notation, such as `<Sunny, ?, High>`, or None if there are several terms."""
        if len(self.terms) > 1:
            return None
        return format_vector(self.schema, self.terms[0] if self.terms else None)

    def to_json(self) -> dict[str, str | None]:
        return {"logic": self.logic, "vector": self.vector}

    def evaluate_rows(self, codes: CodeArray) -> BoolArray:
        """Return, for each row of `codes`, whether the hypothesis accepts it."""
        return evaluate_terms(self.schema, self.terms, codes)
