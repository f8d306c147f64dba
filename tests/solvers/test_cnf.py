import math
import random
from itertools import product

import pytest
from pysat.solvers import Solver

from satvs.solvers.cnf import Cnf


def list_models(cnf):
    """List the unprojected models, which exposes any under-constrained auxiliary variable."""
    tautologies = [[variable, -variable] for variable in range(1, cnf.variable_count + 1)]
    with Solver(bootstrap_with=cnf.clauses + tautologies) as solver:
        return list(solver.enum_models())


@pytest.mark.parametrize(("size", "bound"), [(6, 2), (6, 0), (5, 1), (11, 1), (9, 4), (3, 3)])
def test_at_most_has_the_binomial_number_of_models(size, bound):
    cnf = Cnf()
    cnf.add_at_most([cnf.add_variable() for _ in range(size)], bound)
    assert len(list_models(cnf)) == sum(math.comb(size, n) for n in range(bound + 1))


def test_weighted_at_most_with_a_relaxation_literal():
    rng = random.Random(0)
    for _ in range(40):
        cnf = Cnf()
        *literals, unless = [cnf.add_variable() for _ in range(rng.randint(2, 7))]
        weights, bound = [rng.randint(1, 4) for _ in literals], rng.randint(0, 6)
        cnf.add_at_most(literals, bound, weights, unless)
        expected = [
            values
            for values in product([False, True], repeat=unless)
            if values[-1] or math.sumprod(weights, values[:-1]) <= bound
        ]
        assert (
            sorted(tuple(v > 0 for v in model[:unless]) for model in list_models(cnf)) == expected
        )
