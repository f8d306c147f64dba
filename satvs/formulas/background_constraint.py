"""The background constraint (option `given`) as a set of forbidden cubes."""

from satvs.formulas.binding import FormulaLike, bind_formulas
from satvs.formulas.extended_schema import narrow_term
from satvs.formulas.normal_form import expand_to_dnf
from satvs.model.binning import coarsen_cube
from satvs.model.dataset import Dataset
from satvs.model.formula import Not
from satvs.model.schema import Schema, Term


def compute_forbidden_cubes(given: FormulaLike, schema: Schema) -> tuple[Term, ...]:
    """Return cubes over `schema` such that a term implies `given` iff it intersects none."""
    extended_schema, (formula,) = bind_formulas([given], schema)
    cubes = expand_to_dnf(Not(formula), extended_schema)
    return tuple(dict.fromkeys(narrow_term(cube, extended_schema, schema) for cube in cubes))


def bind_constraint(given: FormulaLike, dataset: Dataset) -> tuple[Term, ...]:
    """Return the forbidden cubes over `dataset`. A bin is forbidden if any value in it is."""
    cubes = compute_forbidden_cubes(given, dataset.unbinned.schema)
    if (binning := dataset.binning) is None:
        return cubes
    return tuple(dict.fromkeys(coarsen_cube(binning, cube) for cube in cubes))
