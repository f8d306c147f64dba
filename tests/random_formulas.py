"""Random formulas as text, each with an equivalent Python predicate."""

from itertools import product

from satvs.model.attributes import IntegerRange, Nominal, Numeric, Ordered, Taxonomy
from satvs.model.schema import Schema

SPECIAL_NAMES = [
    *("v", "or", "and", "not", "NOT", "in", "missing", "true", "false", "inf", "-inf", "∞"),
    *("?", "", " ", "Ø", "Ø-ring", "∅", "…", "...", "{}", "⊤", "a ∧ b", "x≤1", "×", "-", "+"),
    *("a b", "it's", 'say "no"', "back\\slash", "\\", "\\n", "line\nfeed", "tab\t", "\x1b[31m"),
    *("\u202e", "\u00a0", "\U000e0001", "“x”", "a,b", "<b>", "(x)", "[1]", "A-", "a->b", "--"),
    *("cap-shape", "bruises?", "5more", "90-100", "1", "-2", "3.10", "1e+5", ">50K", "50%", "$"),
    *("größe", "हिन्दी", "晴", "🙂", "a1", "a_b", "None", "nan", "'; DROP TABLE t; --", "{0}"),
]


def make_special_name_schema(rng):
    """Return a schema of any attribute kinds, with names and values that need quoting."""
    attributes = []
    names = {name.casefold(): name for name in rng.sample(SPECIAL_NAMES, rng.randint(1, 4))}
    for name in names.values():
        *values, node, root = rng.sample(SPECIAL_NAMES, rng.randint(3, 7))
        values, has_missing = tuple(values), rng.random() < 0.4
        numbers = sorted(rng.sample(range(-30, 30), len(values)))
        scale = rng.choice(["", ".25", "e-7", "e30"])
        kinds = [
            Nominal(name, values, has_missing=has_missing),
            Nominal(name, values, has_missing=has_missing, is_open=True),
            Ordered(name, values, has_missing=has_missing),
            IntegerRange(name, tuple(map(str, range(-2, len(values)))), has_missing=has_missing),
            Numeric(name, tuple(f"{n}{scale}" for n in numbers), has_missing=has_missing),
            Taxonomy(
                name,
                values,
                has_missing=has_missing,
                nodes=((node, 3 % (1 << len(values))), (root, (1 << len(values)) - 1)),
            ),
        ]
        attributes.append(rng.choice(kinds))
    return Schema(tuple(attributes))


def make_random_terms(rng, schema):
    """Return up to three terms, whose masks are arbitrary non-empty sets of value codes."""
    return tuple(
        tuple(
            rng.choice([a.full_mask, *(rng.randint(1, a.full_mask) for _ in range(3))])
            for a in schema
        )
        for _ in range(rng.choice([0, 1, 1, 1, 1, 2, 3]))
    )


def list_coded_instances(schema):
    return list(product(*(range(attribute.size) for attribute in schema)))


def list_all_rows(domains):
    return [dict(zip(domains, values, strict=True)) for values in product(*domains.values())]


def make_random_formula(rng, domains, depth):
    """Return a formula and its predicate. Each of `domains` holds Booleans, numbers or strings."""
    if depth == 0 or rng.random() < 0.1:
        return _make_random_condition(rng, *rng.choice(list(domains.items())))
    (a, f), (b, g) = (make_random_formula(rng, domains, depth - 1) for _ in range(2))
    operators, predicate = rng.choice(
        [(["∧", "&", "*", "·", "and"], lambda row: f(row) and g(row))] * 3
        + [(["∨", "|", "+", "v", "or"], lambda row: f(row) or g(row))] * 3
        + [(["->"], lambda row: not f(row) or g(row)), (["<->"], lambda row: f(row) == g(row))]
        + [(["xor", "⊕"], lambda row: f(row) != g(row))]
    )
    text = f"({a} {rng.choice(operators)} {b})"
    if rng.random() < 0.2:
        return rng.choice(["¬", "~", "not "]) + text, lambda row: not predicate(row)
    return text, predicate


def _make_random_condition(rng, name, domain):
    if isinstance(domain[0], bool):
        return rng.choice([(name, lambda row: row[name]), (f"~{name}", lambda row: not row[name])])
    if isinstance(domain[0], str):
        a, b = (rng.choice([value for value in domain if value != "other"]) for _ in range(2))
        return rng.choice(
            [
                (f"{name}({a})", lambda row: row[name] == a),
                (f"{name}={a}", lambda row: row[name] == a),
                (f"{name}!={a}", lambda row: row[name] != a),
                (f"{name} in {{{a}, {b}}}", lambda row: row[name] in (a, b)),
            ]
        )
    a, b = (rng.choice([value for value in domain if value == int(value)]) for _ in range(2))
    return rng.choice(
        [
            (f"{name} <= {a}", lambda row: row[name] <= a),
            (f"{name} < {a}", lambda row: row[name] < a),
            (f"{a} < {name}", lambda row: row[name] > a),
            (f"{a} <= {name} < {b}", lambda row: a <= row[name] < b),
            (f"{name} in ({a}, {b}]", lambda row: a < row[name] <= b),
        ]
    )
