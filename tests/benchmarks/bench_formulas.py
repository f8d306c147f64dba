"""compare and simplify beside sympy's satisfiable and simplify_logic, on random formulas.

satvs starts from the text. sympy starts from its own expression, which is built beforehand;
the time that `sympify` needs for the same text is shown beside the ratio. BENCH_SEED seeds
the formulas.
"""

import os
import random

import sympy
from sympy.logic.inference import satisfiable

import satvs
from tests.benchmarks.harness import print_heading, print_result, time_call

SEED = int(os.environ.get("BENCH_SEED", "0"))


def make_random_dnf(rng, variable_count, term_count, width):
    """Return `term_count` terms, each a list of `width` (variable, polarity) pairs."""
    return [
        [(n, rng.random() < 0.5) for n in rng.sample(range(variable_count), width)]
        for _ in range(term_count)
    ]


def make_random_truth_table(rng, variable_count):
    rows = (row for row in range(2**variable_count) if rng.random() < 0.5)
    return [[(n, bool(row >> n & 1)) for n in range(variable_count)] for row in rows]


def format_dnf(dnf):
    return " | ".join(" & ".join("~" * (not sign) + f"x{n}" for n, sign in term) for term in dnf)


def convert_to_sympy(dnf):
    def make_literal(n, sign):
        return sympy.Symbol(f"x{n}") if sign else ~sympy.Symbol(f"x{n}")

    return sympy.Or(*(sympy.And(*(make_literal(*item) for item in term)) for term in dnf))


def compare_with_sympy(first, second):
    """Return the relation, with one SAT call per term: sympy's CNF conversion is exponential."""

    def has_counterexample(a, b):
        complement = sympy.And(*(sympy.to_nnf(~term) for term in b.args))
        return any(satisfiable(term & complement) for term in a.args if term not in b.args)

    return {
        (False, False): "equivalent",
        (True, False): "more-general",
        (False, True): "more-specific",
    }[has_counterexample(first, second), has_counterexample(second, first)]


def format_sympify_time(*texts):
    seconds, _ = time_call(lambda: [sympy.sympify(text) for text in texts])
    return f"sympify: {seconds:.4f}s"


def benchmark_compare(variable_count, term_count):
    rng = random.Random(SEED + variable_count)
    first = make_random_dnf(rng, variable_count, term_count, 4)
    # The same formula with every tenth term split on a new variable, and the last term removed.
    second = [
        [*term, *extra]
        for n, term in enumerate(first[:-1])
        for extra in ([[]] if n % 10 else [[(variable_count, True)], [(variable_count, False)]])
    ]
    texts, expressions = (
        [*map(format_dnf, (first, second))],
        [*map(convert_to_sympy, (first, second))],
    )
    satvs_seconds, result = time_call(lambda: satvs.compare(*texts))
    peer_seconds, relation = time_call(lambda: compare_with_sympy(*expressions))
    assert result.relation == relation
    print_result(
        f"{variable_count} variables, {term_count} terms",
        satvs_seconds,
        peer_seconds,
        target=2,
        note=format_sympify_time(*texts),
    )


def benchmark_simplify(name, dnf):
    source, sympy_formula = format_dnf(dnf), convert_to_sympy(dnf)
    satvs_seconds, result = time_call(lambda: satvs.simplify(source))
    peer_seconds, sympy_result = time_call(
        lambda: sympy.simplify_logic(sympy_formula, form="dnf", force=True)
    )
    term_count = len(sympy.Or.make_args(sympy_result))
    sympify_time = format_sympify_time(source)
    assert result.proved
    assert len(result.parts) <= term_count
    assert satvs.compare(result, sympy_result).relation == "equivalent"
    print_result(
        name,
        satvs_seconds,
        peer_seconds,
        target=2,
        note=f"terms: {len(result.parts)} proved, sympy {term_count}; {sympify_time}",
    )


def main():
    satvs.simplify("a & ~b | b & ~c | c & ~a")
    print_heading("compare, warm; peer: sympy's satisfiable")
    for variable_count, term_count in [(8, 10), (30, 40), (100, 100), (300, 300)]:
        benchmark_compare(variable_count, term_count)
    print_heading("simplify, warm; peer: sympy's simplify_logic, which proves nothing")
    rng = random.Random(SEED + 1)
    for variable_count in (4, 6, 8, 9):
        benchmark_simplify(
            f"truth table of {variable_count} variables",
            make_random_truth_table(rng, variable_count),
        )
    for variable_count in (6, 8, 10):
        dnf = make_random_dnf(rng, variable_count, 2 * variable_count, 4)
        benchmark_simplify(f"{len(dnf)} terms over {variable_count} variables", dnf)
