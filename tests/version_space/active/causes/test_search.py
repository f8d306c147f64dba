import random
from itertools import combinations, product

import pytest

import satvs
from satvs.model.attributes import IntegerRange, Nominal, NominalSubset, Ordered, Taxonomy
from satvs.model.schema import Schema
from tests.simulated_systems import SimulatedSystem, make_schema, make_system, matches_any


def find_causes(system, **options):
    search = system.make_search(**options)
    search.run()
    assert not search.unconfirmed_causes
    return system.convert_terms(search.causes), search


def make_random_attribute(rng, name):
    """Return an attribute, and its value sets written out from the definition of its kind."""
    size = rng.randint(2, 4)
    values, codes = tuple("abcd"[:size]), range(size)
    singletons = [{code} for code in codes]
    match rng.randrange(4):
        case 0:
            return Nominal(name, values), [*singletons, set(codes)]
        case 1:
            intervals = [set(range(*bounds)) for bounds in combinations(range(size + 1), 2)]
            return Ordered(name, values), intervals
        case 2:
            subsets = [set(subset) for n in codes for subset in combinations(codes, n + 1)]
            return NominalSubset(name, values), subsets
    return Taxonomy(name, values, nodes=(("ab", 3),)), [*singletons, {0, 1}, set(codes)]


@pytest.mark.parametrize("seed", range(40))
def test_result_against_brute_force(seed):
    """At full strength the causes are prime implicants that cover exactly the valid failures."""
    rng = random.Random(seed)
    attributes, value_sets = zip(*(make_random_attribute(rng, n) for n in "wxyz"), strict=True)
    instances = list(product(*(range(attribute.size) for attribute in attributes)))

    def make_patterns(count, min_size):
        indices = (rng.sample(range(4), rng.randint(min_size, 3)) for _ in range(count))
        return [{i: rng.choice(value_sets[i][:-1]) for i in each} for each in indices]

    while True:
        planted, forbidden = make_patterns(rng.randint(1, 3), 1), make_patterns(rng.randrange(3), 2)
        valid = [x for x in instances if not matches_any(forbidden, x)]
        passing = [x for x in valid if not matches_any(planted, x)]
        if 0 < len(passing) < len(valid):
            break
    system = SimulatedSystem(Schema(attributes), planted, forbidden, seed=seed)
    causes, search = find_causes(system, strength=4, job_count=rng.choice([1, 3]))
    assert [x for x in valid if not matches_any(causes, x)] == passing
    assert search.compute_covered_strength() == 4
    for cause in causes:
        other_causes = [other for other in causes if other is not cause]
        assert any(matches_any([cause], x) and not matches_any(other_causes, x) for x in valid)
        for index, codes in cause.items():
            for wider_codes in (each for each in value_sets[index] if each > codes):
                assert any(matches_any([cause | {index: wider_codes}], x) for x in passing)


@pytest.mark.parametrize("strength", [1, 2, 3])
def test_every_valid_combination_outside_the_causes_has_passed(strength):
    system = make_system(strength, [2, 3] * 4, (2, 2), [{0: {0}, 1: {1}}, {0: {1}, 2: {0}}])
    causes, _ = find_causes(system, strength=strength)

    def collect_tuples(instances):
        return {each for x in instances for each in combinations(enumerate(x), strength)}

    instances = product(*map(range, system.sizes))
    required = collect_tuples(x for x in instances if not matches_any(causes + system.forbidden, x))
    assert required <= collect_tuples(x for x, _, answer in system.runs if not answer)


@pytest.mark.parametrize(("seed", "flip_rate"), [(0, 0), (1, 0), (2, 0.05), (3, 0.05)])
def test_three_causes_among_sixty_flags(seed, flip_rate):
    system = make_system(seed, [2] * 60, flip_rate=flip_rate)
    assert system.is_equivalent(find_causes(system)[0])
    assert len(system.runs) <= (300 if flip_rate else 130)


@pytest.mark.parametrize("seed", range(10))
def test_sole_cause_among_sixty_flags_needs_at_most_18_questions(seed):
    system = make_system(seed, [2] * 60, (3,))
    assert find_causes(system, max_checks=0, max_conditions=3)[0] == system.causes
    assert sum(kind in ("question", "check") for _, kind, _ in system.runs) <= 18


@pytest.mark.parametrize("size", [4, 8, 20])
def test_cause_may_be_longer_than_the_strength(size):
    system = make_system(size, [2] * 20, (size,))
    assert find_causes(system, strength=2)[0] == system.causes


def test_causes_that_share_a_setting_are_not_merged():
    causes = [{0: {1}, index: {1}} for index in (3, 7)]
    for seed in range(5):
        system = SimulatedSystem(make_schema([2] * 15), causes, seed=seed)
        assert system.is_equivalent(find_causes(system)[0])


def test_bounds_in_integer_ranges_are_exact():
    ranges = [IntegerRange(name, tuple(map(str, range(1000)))) for name in "xy"]
    schema = Schema((*ranges, *make_schema([2] * 6)))
    causes = [{0: set(range(137, 1000)), 2: {1}}, {1: set(range(412, 601)), 3: {0}, 4: {0}}]
    system = SimulatedSystem(schema, causes)
    assert sorted(find_causes(system)[0], key=len) == causes
    assert len(system.runs) < 500  # Far fewer than the values of the ranges.


@pytest.mark.parametrize(("false_positive_rate", "false_negative_rate"), [(0.15, 0), (0, 0.3)])
def test_flakiness_in_one_direction(false_positive_rate, false_negative_rate):
    causes = [{0: {1}, 3: {0}}, {5: {1}, 6: {1}}]
    for seed in range(4):
        system = SimulatedSystem(
            make_schema([2] * 10), causes, [], false_positive_rate, false_negative_rate, seed
        )
        assert system.is_equivalent(find_causes(system)[0])


def test_two_false_positives_of_one_instance_are_not_a_cause():
    system = make_system(0, [2] * 12, (2,))
    run, false_runs = system.run, []

    def run_with_false_positives(instance, kind):
        is_target = false_runs == [instance] or (kind == "check" and not false_runs)
        if is_target:
            false_runs.append(instance)
        return run(instance, kind) or is_target

    system.run = run_with_false_positives
    assert find_causes(system)[0] == system.causes and len(false_runs) == 2


def test_random_answers_confirm_no_cause():
    for seed in range(3):
        system = SimulatedSystem(make_schema([2] * 10), [{0: {1}}], [], 0.5, 0.5, seed)
        search = system.make_search()
        search.run()
        assert search.unconfirmed_causes and not search.causes


def test_max_checks_caps_the_covering_runs():
    system = make_system(0, [2] * 30, (2,))
    causes, search = find_causes(system, max_checks=5, job_count=3)
    assert causes == system.causes and search.compute_covered_strength() < 3
    assert sum(kind == "check" for _, kind, _ in system.runs) == 5


@pytest.mark.parametrize("gap", range(1, 7))
def test_passing_value_between_two_failing_intervals_splits_the_cause(tmp_path, gap):
    (path := tmp_path / "runs.csv").write_text("n,a,b,failed\n0,x,x,yes\n", encoding="utf-8")
    values = ["x", "y", "z"]

    def is_failing(row):
        return int(row["n"]) != gap and row["a"] == row["b"] == "x"

    schema = {"n": {"integers": [0, 7]}, "a": values, "b": values}
    result = satvs.teach(path, lambda query: is_failing(query.instance), schema=schema, strength=3)
    for n, a, b in product(range(8), values, values):
        row = {"n": n, "a": a, "b": b}
        assert any(cause.accepts(row) for cause in result.causes) == is_failing(row)


def test_passing_combination_inside_two_intervals_refutes_the_cause(tmp_path):
    (path := tmp_path / "runs.csv").write_text("m,n,failed\n0,0,yes\n", encoding="utf-8")

    def is_failing(row):
        m, n = int(row["m"]), int(row["n"])
        return m <= 3 and n <= 3 and (m, n) != (1, 2)

    schema = {"m": {"integers": [0, 5]}, "n": {"integers": [0, 5]}}
    result = satvs.teach(path, lambda query: is_failing(query.instance), schema=schema, strength=2)
    for m, n in product(range(6), repeat=2):
        row = {"m": m, "n": n}
        assert any(cause.accepts(row) for cause in result.causes) == is_failing(row)
