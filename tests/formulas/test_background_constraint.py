import random
from itertools import product

from satvs.formulas.background_constraint import compute_forbidden_cubes
from satvs.formulas.binding import bind_formulas
from satvs.formulas.extended_schema import narrow_term, widen_term
from satvs.model.attributes import Nominal
from satvs.model.schema import Schema
from tests.random_formulas import list_all_rows, make_random_formula

SCHEMA = Schema(
    (Nominal("a", ("p", "q"), is_open=True, has_missing=True), Nominal("b", ("p", "q")))
)
# The values of each value code. `r` and `other` are unseen.
VALUES_BY_CODE = {"a": [["p"], ["q"], ["missing"], ["r", "other"]], "b": [["p"], ["q"]]}


def test_term_implies_formula_iff_it_intersects_no_forbidden_cube():
    rng = random.Random(1)
    domains = {
        name: [v for group in groups for v in group] for name, groups in VALUES_BY_CODE.items()
    }
    for _ in range(100):
        text, predicate = make_random_formula(rng, domains, 2)
        cubes = compute_forbidden_cubes(text, SCHEMA)
        for term in product(range(1, 16), range(1, 4)):
            allowed = {
                name: [v for n, group in enumerate(groups) if mask >> n & 1 for v in group]
                for (name, groups), mask in zip(VALUES_BY_CODE.items(), term, strict=True)
            }
            intersects = any(all(a & b for a, b in zip(cube, term, strict=True)) for cube in cubes)
            assert intersects != all(map(predicate, list_all_rows(allowed))), (text, term)


def test_added_values_map_to_the_unseen_code():
    extended_schema, _ = bind_formulas(["a(r)"], SCHEMA)
    assert widen_term((0b1001, 1), SCHEMA, extended_schema) == (0b10101, 1)
    assert widen_term((0b0100, 1), SCHEMA, extended_schema) == (0b01000, 1)
    assert narrow_term((0b00100, 1), extended_schema, SCHEMA) == (0b1000, 1)
