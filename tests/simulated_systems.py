"""Seeded configurable systems with planted causes of failure, for tests and benchmarks."""

import random
from dataclasses import dataclass, field
from itertools import product

from satvs.model.attributes import Nominal
from satvs.model.formula import Not, make_dnf
from satvs.model.schema import Schema
from satvs.model.term import iter_conditions
from satvs.version_space.active.causes.evidence import Evidence
from satvs.version_space.active.causes.experiment import Experiment
from satvs.version_space.active.causes.search import CauseSearch
from satvs.version_space.active.query_domain import QueryDomain


def matches_any(patterns, instance):
    """A pattern maps attribute indices to sets of value codes."""
    return any(all(instance[i] in codes for i, codes in p.items()) for p in patterns)


@dataclass
class SimulatedSystem:
    schema: Schema
    causes: list
    forbidden: list = field(default_factory=list)
    false_positive_rate: float = 0
    false_negative_rate: float = 0
    seed: int = 0

    def __post_init__(self):
        self.rng = random.Random(f"answers {self.seed}")
        self.runs = []
        self.sizes = [len(attribute.values) for attribute in self.schema]

    def run(self, instance, kind="question"):
        assert not matches_any(self.forbidden, instance)
        fails = matches_any(self.causes, instance)
        answer = fails != (
            self.rng.random() < (self.false_negative_rate if fails else self.false_positive_rate)
        )
        self.runs.append((instance, kind, answer))
        return answer

    def sample_failure(self):
        """Return a random valid failing instance: the bug report."""
        rng = random.Random(f"report {self.seed}")
        while True:
            cause = rng.choice(self.causes)
            instance = tuple(
                rng.choice(sorted(cause.get(i, range(size)))) for i, size in enumerate(self.sizes)
            )
            if not matches_any(self.forbidden, instance):
                return instance

    def is_equivalent(self, patterns):
        """Return whether `patterns` are as few and as short as the causes, and mean the same."""
        if sorted(map(len, patterns)) != sorted(map(len, self.causes)):
            return False
        if all(pattern in patterns for pattern in self.causes):
            return True
        indices = sorted({i for p in [*patterns, *self.causes, *self.forbidden] for i in p})
        points = product(*(range(self.sizes[i]) for i in indices))
        return all(
            matches_any(patterns, point) == matches_any(self.causes, point)
            or matches_any(self.forbidden, point)
            for point in (dict(zip(indices, codes, strict=True)) for codes in points)
        )

    def convert_terms(self, terms):
        return [
            {
                index: {code for code in range(self.sizes[index]) if mask >> code & 1}
                for index, mask in iter_conditions(self.schema, term)
            }
            for term in terms
        ]

    def make_search(self, strength=3, job_count=1, **options):
        """Return a search that knows one failing row, after a control run of that row."""
        top = self.schema.top
        cubes = [
            tuple(sum(1 << c for c in p[i]) if i in p else top[i] for i in range(len(top)))
            for p in self.forbidden
        ]
        domain = QueryDomain(self.schema, top)
        if cubes:
            domain = domain._replace(constraint=Not(make_dnf(self.schema, cubes)))
        evidence, failure = Evidence(len(top)), self.sample_failure()
        evidence.add_runs([failure] * 2, [True, self.run(failure, "control")])

        def run_batch(queries):
            return [self.run(*query) for query in queries]

        experiment = Experiment(domain, evidence, run_batch, "glucose4", job_count)
        return CauseSearch(experiment, strength, **options)


def make_schema(sizes):
    return Schema(
        tuple(Nominal(f"s{i}", tuple(f"v{c}" for c in range(n))) for i, n in enumerate(sizes))
    )


def make_system(seed, sizes, cause_sizes=(2, 3, 3), forbidden=(), flip_rate=0):
    """Plant causes that are prime and irredundant. They may share attributes and settings."""
    rng = random.Random(seed)
    while True:
        causes = [
            {i: {rng.randrange(sizes[i])} for i in rng.sample(range(len(sizes)), size)}
            for size in cause_sizes
        ]
        if all(_is_prime(cause, causes, forbidden, sizes) for cause in causes):
            schema = make_schema(sizes)
            return SimulatedSystem(schema, causes, list(forbidden), flip_rate, flip_rate, seed)


def _is_prime(cause, causes, forbidden, sizes):
    """Return whether `cause` has a failure of its own, and each of its conditions is needed."""

    def has_instance(pattern, excluded):
        indices = sorted({i for p in excluded for i in p})
        points = product(*(pattern.get(i, range(sizes[i])) for i in indices))
        return not all(matches_any(excluded, dict(zip(indices, p, strict=True))) for p in points)

    other_causes = [other for other in causes if other is not cause]
    return has_instance(cause, [*other_causes, *forbidden]) and all(
        has_instance({i: c for i, c in cause.items() if i != dropped}, [*causes, *forbidden])
        for dropped in cause
    )
