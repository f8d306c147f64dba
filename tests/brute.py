"""Random small problems, and their answers by brute force over sets of value names.

Only the `to_*`, `encode_*` and `decode_*` methods depend on satvs, and only to convert
data. A term is a tuple of frozensets of values, and a hypothesis is a frozenset of terms.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, product

from satvs.model import attributes as kinds
from satvs.model.dataset import make_dataset
from satvs.model.problem import Problem
from satvs.model.schema import Schema

MISSING, UNSEEN = "?", "*"


@dataclass
class Column:
    name: str
    kind: str  # open, closed, order, integers, numeric or tree
    values: list
    missing: bool = False
    nodes: dict = field(default_factory=dict)

    @property
    def domain(self):
        return self.values + [MISSING] * self.missing + [UNSEEN] * (self.kind == "open")

    def list_value_sets(self, language):
        sets = [[value] for value in self.domain if value != UNSEEN] + [self.domain]
        if self.kind in ("open", "closed"):
            if language == "sets":
                sizes = range(1, len(self.domain) + 1)
                sets = [subset for n in sizes for subset in combinations(self.domain, n)]
        elif self.kind == "tree":
            sets += [*self.nodes.values(), self.values]
        else:
            sets += [self.values[i:j] for i, j in combinations(range(len(self.values) + 1), 2)]
        return list(dict.fromkeys(map(frozenset, sets)))

    def to_attribute(self):
        kind = {
            "order": kinds.Ordered,
            "integers": kinds.IntegerRange,
            "numeric": kinds.Numeric,
            "tree": kinds.Taxonomy,
        }.get(self.kind, kinds.Nominal)
        options = {"is_open": self.kind == "open", "has_missing": self.missing}
        if self.kind == "tree":
            options["nodes"] = tuple(
                (name, sum(1 << self.values.index(leaf) for leaf in leaves))
                for name, leaves in self.nodes.items()
            )
        return kind(self.name, tuple(self.values), **options)


def accepts(hypothesis, instance):
    return any(all(v in s for v, s in zip(instance, term, strict=True)) for term in hypothesis)


def is_subterm(inner, outer):
    return all(a <= b for a, b in zip(inner, outer, strict=True))


@dataclass
class Case:
    columns: list
    rows: list
    labels: list
    language: str = "conjunction"
    terms: int = 1
    noise: int = 0
    max_attributes: int | None = None
    forbidden: list = field(default_factory=list)

    @cached_property
    def instances(self):
        return list(product(*(column.domain for column in self.columns)))

    def count_conditions(self, term):
        return sum(len(s) < len(c.domain) for s, c in zip(term, self.columns, strict=True))

    @cached_property
    def all_terms(self):
        """The terms of the language that satisfy `max_attributes` and `forbidden`."""
        return [
            term
            for term in product(*(column.list_value_sets(self.language) for column in self.columns))
            if (self.max_attributes is None or self.count_conditions(term) <= self.max_attributes)
            and not any(accepts([term], x) for cube in self.forbidden for x in product(*cube))
        ]

    @cached_property
    def hypotheses(self):
        return [
            frozenset(terms)
            for size in range(self.terms + 1)
            for terms in combinations(self.all_terms, size)
            if not any(is_subterm(a, b) or is_subterm(b, a) for a, b in combinations(terms, 2))
        ]

    def find_misclassified_rows(self, hypothesis):
        """Return the 1-based numbers of the rows that `hypothesis` misclassifies."""
        pairs = enumerate(zip(self.rows, self.labels, strict=True), 1)
        return [n for n, (row, label) in pairs if accepts(hypothesis, row) != label]

    @cached_property
    def members(self):
        return {h for h in self.hypotheses if len(self.find_misclassified_rows(h)) <= self.noise}

    def compute_extension(self, hypothesis):
        return frozenset(x for term in hypothesis for x in product(*term))

    def _find_extremal_members(self, dominates):
        extension = {h: self.compute_extension(h) for h in self.members}
        distinct = set(extension.values())
        extremal = {e for e in distinct if not any(dominates(other, e) for other in distinct)}
        return {h for h in self.members if extension[h] in extremal}

    @cached_property
    def specific(self):
        return self._find_extremal_members(frozenset.__lt__)

    @cached_property
    def general(self):
        return self._find_extremal_members(frozenset.__gt__)

    def count_votes(self, instance):
        return sum(accepts(h, instance) for h in self.members)

    def encode_instance(self, instance):
        return tuple(c.domain.index(v) for c, v in zip(self.columns, instance, strict=True))

    def to_dataset(self):
        schema = Schema(tuple(column.to_attribute() for column in self.columns))
        rows = [self.encode_instance(row) for row in self.rows]
        return make_dataset(schema.with_language(self.language), rows, self.labels)

    def encode_term(self, term):
        pairs = zip(self.columns, term, strict=True)
        return tuple(sum(1 << c.domain.index(v) for v in allowed) for c, allowed in pairs)

    def to_problem(self, **changes):
        cubes = tuple(map(self.encode_term, self.forbidden))
        options = {"terms": self.terms, "noise": self.noise, "max_attributes": self.max_attributes}
        return Problem(self.to_dataset(), forbidden_cubes=cubes, **options | changes)

    def decode_hypothesis(self, terms):
        """Convert a satvs hypothesis, or its `terms`, to sets of value names."""
        return frozenset(
            tuple(
                frozenset(
                    value
                    for value_code, value in enumerate(column.domain)
                    if mask >> value_code & 1
                )
                for column, mask in zip(self.columns, term, strict=True)
            )
            for term in getattr(terms, "terms", terms)
        )


KINDS = ("open", "open", "closed", "closed", "closed", "order", "integers", "numeric", "tree")


def make_random_column(rng, name, kinds=KINDS):
    kind = rng.choice(kinds)
    size = rng.randint(1, 3 if kind in ("open", "closed") else 5)
    values = {
        "integers": [str(n) for n in range(2, 2 + size)],
        "numeric": [f"{n}.5" for n in sorted(rng.sample(range(9), size))],
    }.get(kind, list("abcde"[:size]))
    nodes = {}
    if kind == "tree":
        split = rng.randint(0, size)
        nodes = {"left": values[:split], "right": values[split:], "low": values[: min(2, split)]}
        nodes = {node: leaves for node, leaves in nodes.items() if leaves}
    return Column(name, kind, values, rng.random() < 0.15, nodes)


def make_random_case(rng, terms=None, noise=None, bias=True, kinds=KINDS, max_hypotheses=1500):
    """Return a case of at most about `max_hypotheses` hypotheses. None means a random value."""
    terms = terms or rng.choice([1, 1, 1, 2, 2, 3])
    noise = rng.choice([0, 0, 0, 1, 2]) if noise is None else noise
    language = rng.choice(["conjunction", "sets"])
    while True:
        columns = [make_random_column(rng, f"x{n}", kinds) for n in range(rng.randint(1, 5))]
        value_sets = [column.list_value_sets(language) for column in columns]
        if math.comb(math.prod(map(len, value_sets)), terms) <= max_hypotheses:
            break
    rows = [
        tuple(rng.choice([v for v in column.domain if v != UNSEEN]) for column in columns)
        for _ in range(rng.randint(0, 7))
    ]
    concept = [tuple(rng.choice([sets[-1], rng.choice(sets)]) for sets in value_sets)]
    concept += [tuple(map(rng.choice, value_sets)) for _ in range(terms - 1)]
    flip_probability = rng.choice([0, 0, 0.15, 0.4])
    labels = [accepts(concept, row) != (rng.random() < flip_probability) for row in rows]
    case = Case(columns, rows, labels, language, terms, noise)
    if bias and rng.random() < 0.2:
        case.max_attributes = rng.randint(0, 2)
    if bias and rng.random() < 0.2:
        sets = [Column("", "closed", column.domain).list_value_sets("sets") for column in columns]
        case.forbidden = [tuple(map(rng.choice, sets)) for _ in range(rng.randint(1, 2))]
    return case


def add_recombined_rows(rng, case):
    """Return `case` with twice the rows. The new ones mix its cells, and have random labels."""
    rows = [tuple(map(rng.choice, zip(*case.rows, strict=True))) for _ in case.rows]
    labels = [rng.random() < 0.5 for _ in rows]
    return replace(case, rows=case.rows + rows, labels=case.labels + labels)


def make_extent_case(rng, max_hypotheses=1500, term_counts=(1, 2, 2, 3, 3, 4, 5)):
    """Return a case of up to 14 rows, including duplicate and contradictory ones."""
    terms, noise = rng.choice(term_counts), rng.choice([0, 0, 1, 2, 4])
    case = make_random_case(rng, terms, noise, max_hypotheses=max_hypotheses)
    return add_recombined_rows(rng, case) if noise else case
