"""Equivalence and implication checking, under the domain axioms of a schema.

For formulas F and G, the satisfiability of F ∧ ¬G, ¬F ∧ G and F ∧ G determines their relation.
The models of the first two are the witnesses.

>>> from satvs.formulas.binding import bind_formulas_exactly
>>> schema, (first, second) = bind_formulas_exactly(["x < 3", "x <= 3"], None)
>>> compare_formulas(schema, first, second, "cadical195")
Comparison(relation='more-specific', only_first=None, only_second={'x': 3})
"""

from dataclasses import asdict, dataclass
from typing import Literal

from satvs.formulas.coarsening import Coarsening
from satvs.formulas.instance_search import make_instance_search
from satvs.messages import log_work
from satvs.model.attributes import PythonValue
from satvs.model.formula import Formula
from satvs.model.schema import Instance, Schema

type Relation = Literal["equivalent", "more-general", "more-specific", "disjoint", "overlapping"]
type Witness = dict[str, PythonValue]
"""An instance as a mapping from attribute name to value. None is the missing value."""


@dataclass(frozen=True)
class Comparison:
    relation: Relation
    """The relation of the first formula to the second."""
    only_first: Witness | None
    """An instance that satisfies the first formula and not the second, if one exists."""
    only_second: Witness | None

    def to_json(self) -> dict[str, object]:
        return asdict(self)


def compare_formulas(
    schema: Schema, first: Formula, second: Formula, solver_name: str
) -> Comparison:
    """Return the relation of `first` to `second`, with a witness for each difference."""
    coarsening = Coarsening(schema, [first, second])
    search = make_instance_search(coarsening, solver_name)
    only_first, only_second = (
        None if blocks is None else _decode_witness(schema, coarsening, blocks)
        for blocks in map(search.find_instance, [(True, False), (False, True)])
    )
    relation: Relation
    if only_first is None:
        relation = "equivalent" if only_second is None else "more-specific"
    elif only_second is None:
        relation = "more-general"
    else:
        relation = "overlapping" if search.has_instance((True, True)) else "disjoint"
    log_work(f"{search.method} equivalence check", **search.statistics)
    return Comparison(relation, only_first, only_second)


def is_satisfiable(schema: Schema, formula: Formula, solver_name: str) -> bool:
    """Return whether some instance of `schema` satisfies `formula`."""
    return make_instance_search(Coarsening(schema, [formula]), solver_name).has_instance([True])


def _decode_witness(schema: Schema, coarsening: Coarsening, blocks: Instance) -> Witness:
    """Return the first value of each of `blocks`, and of each attribute that is not tested."""
    value_codes = {
        index: starts[block]
        for index, starts, block in zip(
            coarsening.fine_indices, coarsening.block_starts, blocks, strict=True
        )
    }
    return {
        attribute.name: attribute.get_python_value(value_codes.get(index, 0))
        for index, attribute in enumerate(schema)
    }
