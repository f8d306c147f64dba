import random
import threading
from functools import cache
from itertools import combinations, product

import pytest

import satvs
from satvs.solvers import sat, set_cover
from tests.random_formulas import list_all_rows, make_random_formula

BOOLEAN = {name: [False, True] for name in "abcde"}
MIXED = {"a": [False, True], "c": ["p", "q", "other"], "d": ["p", "q", "r", "other"]}
REAL = {"a": [False, True], "b": [False, True], "x": [0.5, 1, 1.5, 2, 2.5]}


@pytest.fixture(
    params=[{}, {"small_cover_max_steps": 0}, {"prime_table_max_values": 0}],
    ids=["prime table", "prime table and ILP", "SAT"],
)
def search_method(request, set_tuning):
    set_tuning(**request.param)


def compute_minimum_cost(domains, minterms):
    """Return (term count, condition count) of a minimum cover of `minterms`, by brute force."""
    subsets = [
        [s for size in range(1, len(domain) + 1) for s in combinations(domain, size)]
        for domain in domains.values()
    ]
    implicant_lengths = {
        frozenset(product(*cube)): sum(
            len(s) < len(domain) for s, domain in zip(cube, domains.values(), strict=True)
        )
        for cube in product(*subsets)
        if minterms.issuperset(product(*cube))
    }
    primes = {
        cube: length
        for cube, length in implicant_lengths.items()
        if not any(cube < other for other in implicant_lengths)
    }

    @cache
    def compute_cost(uncovered):
        if not uncovered:
            return 0, 0
        minterm = min(uncovered)
        branches = [prime for prime in primes if minterm in prime]
        costs = ((compute_cost(uncovered - prime), primes[prime]) for prime in branches)
        return min((terms + 1, conditions + length) for (terms, conditions), length in costs)

    return compute_cost(frozenset(minterms))


def assert_minimum_form(text, predicate, domains, form):
    rows = list_all_rows(domains)
    result = satvs.simplify(text, to=form)
    assert result.proved
    assert [result.accepts(row) for row in rows] == list(map(predicate, rows)), text
    minterms = {tuple(row.values()) for row in rows if predicate(row) == (form == "dnf")}
    assert (len(result.parts), result.to_json()["tests"]) == compute_minimum_cost(
        domains, minterms
    ), text
    assert satvs.compare(result, text).relation == "equivalent"


@pytest.mark.usefixtures("search_method")
@pytest.mark.parametrize("domains", [BOOLEAN, MIXED, REAL])
@pytest.mark.parametrize("form", ["dnf", "cnf"])
def test_formulas_against_brute_force(domains, form):
    rng = random.Random(1)
    for _ in range(50):
        assert_minimum_form(*make_random_formula(rng, domains, rng.randint(1, 4)), domains, form)


@pytest.mark.usefixtures("search_method")
@pytest.mark.parametrize("domains", [BOOLEAN, {name: ["p", "q", "other"] for name in "cde"}])
def test_truth_tables_against_brute_force(domains):
    """Random truth tables have few essential primes, so the initial cover is rarely minimum."""

    def format_equality(name, value):
        return f"{name} not in {{p, q}}" if value == "other" else f"{name}={str(value).lower()}"

    rng = random.Random(2)
    for _ in range(30):
        rows = [row for row in list_all_rows(domains) if rng.random() < 0.65]
        text = " | ".join(
            " & ".join(format_equality(*item) for item in row.items()) for row in rows
        )
        tautologies = "".join(f" & ({name} | ~{name})" for name in domains if domains is BOOLEAN)
        assert_minimum_form(f"({text}){tautologies}", rows.__contains__, domains, "dnf")


@pytest.mark.usefixtures("search_method")
@pytest.mark.parametrize(
    ("text", "form", "logic"),
    [
        ("a & b | ~a & c | b & c", "dnf", "(¬a ∧ c) ∨ (a ∧ b)"),
        ("a | b & c", "cnf", "(a ∨ b) ∧ (a ∨ c)"),
        ("a | (b | ~b & c | ~c)", "dnf", "⊤"),
        ("a & b & (~a | ~b)", "cnf", "⊥"),
        ("Sky(Sunny) | Sky(Rainy) & w", "dnf", "Sky(Sunny) ∨ (Sky(Rainy) ∧ w)"),
        ("x < 1 | 1 <= x <= 2.50", "dnf", "x ≤ 2.5"),
        ("~a | a(missing)", "dnf", "¬a"),
        ("a | a(missing)", "dnf", "(a ∨ a(missing))"),
        ("x <= 2 & x >= 2", "dnf", "x = 2"),
    ],
)
def test_exact_output(text, form, logic):
    assert satvs.simplify(text, to=form).logic == logic


def test_many_variables():
    assert len(satvs.simplify(" <-> ".join("abcdefghi")).parts) == 2**8
    chain = [f"x{n} & x{n + 1}" for n in range(60)]
    padded = [f"{term} & {sign}y{n}" for n, term in enumerate(chain) for sign in ("", "~")]
    result = satvs.simplify(" | ".join(padded))
    assert (len(result.parts), result.to_json()["tests"], result.proved) == (60, 120, True)


def test_exponentially_many_primes():
    # Each selection of a or b for every n gives a prime with z, so there are over 2³⁰.
    terms = [f"{p}{n} & ~c{n}" for n in range(30) for p in "ab"]
    text = " | ".join([*terms, " & ".join(["z", *(f"c{n}" for n in range(30))])])
    result = satvs.simplify(text)
    assert (len(result.parts), result.proved) == (61, True)


def test_flat_conjunction_of_many_conditions():
    names = [f"p{n}" for n in range(10_000)]
    assert satvs.simplify(" & ".join(names + names)).logic == " ∧ ".join(names)


def test_timeout_before_initial_cover(cli):
    result = cli("simplify", " <-> ".join(f"p{n}" for n in range(40)), "--timeout", 0.3, "--json")
    assert (result.status, result.json) == (3, {"logic": None, "proved": False})


def test_timeout_after_initial_cover(cli, monkeypatch):
    def raise_timeout(*_):
        raise satvs.OutOfTime

    monkeypatch.setattr("satvs.formulas.prime_cover.PrimeCover.minimise_cover", raise_timeout)
    text = "a & ~b | b & ~c | c & ~a | ~a & b"
    result = cli("simplify", text, "--json")
    assert (result.status, result.json["proved"]) == (3, False)
    assert "not proved" in result.err
    assert satvs.compare(result.json["logic"], text).relation == "equivalent"


def test_timeout_applies_to_a_small_formula():
    with pytest.raises(satvs.OutOfTime):
        satvs.simplify("a & ~b | b", timeout=1e-9)


@pytest.mark.parametrize("parameter", ["small_cover_max_steps", "prime_table_max_values"])
def test_solvers_run_on_a_worker_thread(monkeypatch, set_tuning, parameter):
    """On the calling thread, neither the timeout nor Ctrl-C could interrupt them."""
    threads = set()
    for module in (sat, set_cover):
        monkeypatch.setattr(
            module, "check_deadline", lambda: threads.add(threading.current_thread())
        )
    set_tuning(**{parameter: 0})
    satvs.simplify("a & ~b | b & ~c | ~a & b | ~b & c")
    assert threads
    assert threading.current_thread() not in threads


def test_command(cli):
    text = "Sky != Cloudy & Sky != Rainy"
    result = cli("simplify", text, "--example", "enjoysport", "--format=sql", "--dialect=duckdb")
    assert (result.status, result.out) == (0, "\"Sky\" = 'Sunny'\n")
    assert cli("simplify", "~(a | b)", "--format", "ascii").out == "~a & ~b\n"
