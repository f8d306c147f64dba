"""Random cases and their minimum rule sets, by brute force over the sets of tests/brute.py."""

import random
from functools import cached_property
from itertools import combinations, count, product

from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF

from tests.brute import UNSEEN, Case, Column, accepts, is_subterm, make_random_case


def generate_cases(seed, case_count, max_rows=14, **options):
    """Yield cases with more rows than `make_random_case` draws, and with random labels."""
    rng = random.Random(seed)
    for _ in range(case_count):
        case = make_random_case(rng, terms=1, noise=0, max_hypotheses=400, **options)
        domains = [[value for value in column.domain if value != UNSEEN] for column in case.columns]
        case.rows = [tuple(map(rng.choice, domains)) for _ in range(rng.randint(0, max_rows))]
        true_labels = {row: rng.random() < 0.55 for row in case.rows}
        case.labels = [true_labels[row] != (rng.random() < 0.08) for row in case.rows]
        yield case


def generate_hard_cases(seed, case_count):
    """Yield tables of 30 distinct rows, whose greedy covers and LP bounds are often not tight."""
    rng = random.Random(seed)
    for index in range(case_count):
        kinds = rng.choices(["closed", "open", "order"], k=3)
        columns = [Column(f"x{n}", kind, list("abc")) for n, kind in enumerate(kinds)]
        columns += [Column(f"y{n}", "closed", list("ab")) for n in range(2 - index % 2)]
        rows = rng.sample(list(product(*(column.values for column in columns))), 30)
        labels = [rng.random() < 0.65 for _ in rows]
        yield Case(columns, rows, labels, ["conjunction", "sets"][index % 2])


class ReferenceSolver:
    """The prime implicants and minimum covers of `case`. It shares no code with the product."""

    def __init__(self, case, exclude_remainders=False):
        self.case = case
        margins = dict.fromkeys(case.rows, 0)
        for row, label in zip(case.rows, case.labels, strict=True):
            margins[row] += 1 if label else -1
        positive_rows = {row for row, margin in margins.items() if margin > 0}
        negative_rows = set(margins) - positive_rows
        self.consistent_terms = [
            term
            for term in case.all_terms
            if not any(accepts([term], row) for row in negative_rows)
            and not (exclude_remainders and not positive_rows.issuperset(product(*term)))
        ]
        self.coverable_rows = {row for row in positive_rows if accepts(self.consistent_terms, row)}

    @cached_property
    def primes(self):
        primes = []
        for term in sorted(self.consistent_terms, key=lambda term: -sum(map(len, term))):
            if not any(is_subterm(term, prime) for prime in primes):
                primes.append(term)
        return primes

    @cached_property
    def minimum_covers(self):
        rows = self.coverable_rows
        primes = [term for term in self.primes if any(accepts([term], row) for row in rows)]
        for size in count():
            hypotheses = map(frozenset, combinations(primes, size))
            if covers := {h for h in hypotheses if all(accepts(h, row) for row in rows)}:
                return covers
        raise AssertionError

    def compute_size(self, hypothesis):
        return len(hypothesis), sum(map(self.case.count_conditions, hypothesis))

    def solve_by_maxsat(self):
        """Return the optimal term and condition counts, where `minimum_covers` is too slow."""
        formula = WCNF()
        for row in self.coverable_rows:
            formula.append([n for n, term in enumerate(self.primes, 1) if accepts([term], row)])
        for variable, term in enumerate(self.primes, 1):
            formula.append([-variable], weight=1000 + self.case.count_conditions(term))
        with RC2Stratified(formula, adapt=True, exhaust=True, minz=True) as solver:
            solver.compute()
            return divmod(solver.cost, 1000)
