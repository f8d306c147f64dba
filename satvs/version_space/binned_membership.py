"""Membership in a version space over bins, of a formula whose bounds need not be cuts.

The formula is bound to the unbinned schema, so its errors are those on the rows as they were read.
If it is constant on every combination of bins, then restricting an equivalent unbinned hypothesis
to one value of each bin gives an equivalent binned one, with no more terms or conditions.
"""

from dataclasses import replace
from typing import Any

from satvs.formulas.compare import is_satisfiable
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import Option, log_warning
from satvs.model.binning import refine_cube, restrict_to_first_values
from satvs.model.formula import Iff, Not, make_dnf
from satvs.model.problem import Problem
from satvs.model.term import remove_subsumed_terms
from satvs.version_space.membership import Membership, check_membership


def check_binned_membership(problem: Problem, source: Any) -> Membership:
    """Return `check_membership(problem, source)`, for a dataset with or without bins."""
    if (binning := problem.dataset.binning) is None:
        return check_membership(problem, source)
    cubes = tuple(refine_cube(binning, cube) for cube in problem.forbidden_cubes)
    unbinned = replace(problem, dataset=problem.dataset.unbinned, forbidden_cubes=cubes)
    membership = check_membership(unbinned, source)
    if membership.hypothesis is None:
        return membership
    fine_terms, schema = membership.hypothesis.terms, unbinned.schema
    restricted = (restrict_to_first_values(binning, term) for term in fine_terms)
    terms = remove_subsumed_terms(filter(all, restricted))
    refined = make_dnf(schema, (refine_cube(binning, term) for term in terms))
    if is_satisfiable(schema, Not(Iff(refined, make_dnf(schema, fine_terms))), problem.solver):
        log_warning(t"the formula has a bound that is not one of the cuts of {Option('bins')}")
        return replace(membership, member=False, hypothesis=None)
    return replace(membership, hypothesis=Hypothesis(problem.schema, terms))
