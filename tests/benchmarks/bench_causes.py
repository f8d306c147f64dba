"""Program runs that `teach` needs to find every cause, against a covering array and ddmin.

`python -m tests.benchmarks.bench_causes [SYSTEMS [KIND ...]]` runs a subset.
"""

import resource
import statistics
import sys
import time
from functools import cache
from itertools import pairwise, product
from operator import eq

from testflows.combinatorics import CoveringArray

from tests.simulated_systems import make_system, matches_any

# Tuning saw none of these seeds. The systems with flipped answers have seeds of their own.
FIRST_SEED = 1000
FLIPPED_SEED_OFFSET = 1000
FLIP_RATE = 0.05
MODELS = {
    "flags": ([2] * 60, []),
    "settings": ([2, 3, 4] * 10, [{0: {0}, 1: {1}}, {5: {2}, 7: {0}}, {14: {3}, 21: {1}}]),
}


@cache
def build_covering_array(model_name):
    """Return an IPOG array. The library has no constraints, so an invalid row is repaired."""
    sizes, forbidden = MODELS[model_name]
    parameters = {index: list(range(size)) for index, size in enumerate(sizes)}
    rows = list(CoveringArray(parameters, strength=3))
    for row, pattern in product(rows, forbidden):
        if matches_any([pattern], row):
            index = max(pattern)
            row[index] = (row[index] + 1) % sizes[index]
    return [tuple(row[index] for index in parameters) for row in rows]


def run_peer(system, array):
    """Run `array`, and reduce each unexplained failure by ddmin. No instance runs twice."""
    run_once = cache(system.run)
    failures = [system.sample_failure(), *filter(run_once, array)]
    passing = [row for row in array if not run_once(row)]
    causes = []
    for failure in failures:
        if not matches_any(causes, failure):
            causes.append(reduce_failure(system, run_once, failure, passing))
    return causes


def reduce_failure(system, run_once, failure, passing):
    """Return the settings of `failure` that delta debugging keeps.

    Its differences from a passing row are reduced by ddmin. The settings that both rows share are
    then changed one at a time: changing many at once would often trigger another cause.
    """
    baseline = min(passing, key=lambda row: sum(map(eq, row, failure, strict=True)))
    indices = range(len(failure))

    def merge_rows(kept_indices):
        return tuple((failure if index in kept_indices else baseline)[index] for index in indices)

    def is_failing(instance):
        return not matches_any(system.forbidden, instance) and run_once(instance)

    differences = [index for index in indices if failure[index] != baseline[index]]
    kept_indices = run_ddmin(differences, lambda kept: is_failing(merge_rows(kept)))
    reduced = merge_rows(kept_indices)
    for index in sorted(set(indices) - set(differences)):
        changed = list(reduced)
        changed[index] = (changed[index] + 1) % system.sizes[index]
        if not matches_any(system.forbidden, changed) and not run_once(tuple(changed)):
            kept_indices.append(index)
    return {index: {failure[index]} for index in kept_indices}


def run_ddmin(items, is_failing):
    """Return a 1-minimal failing subset of `items`, by Zeller and Hildebrandt's algorithm."""
    part_count = 2
    while len(items) > 1:
        bounds = [len(items) * index // part_count for index in range(part_count + 1)]
        parts = [items[start:stop] for start, stop in pairwise(bounds)]
        complements = ([item for item in items if item not in part] for part in parts)
        if part := next(filter(is_failing, parts), None):
            items, part_count = part, 2
        elif complement := next(filter(is_failing, complements), None):
            items, part_count = complement, max(part_count - 1, 2)
        elif part_count < len(items):
            part_count = min(2 * part_count, len(items))
        else:
            break
    return items


def run_search(system, latencies, **options):
    """Return whether the search is right, and whether it would exit with status 0."""
    run, last_time = system.run, time.process_time()

    def run_and_time(*arguments):
        nonlocal last_time
        latencies.append(time.process_time() - last_time)
        last_time = time.process_time()
        return run(*arguments)

    system.run = run_and_time
    search = system.make_search(**options)
    search.run()
    is_finished = not search.unconfirmed_causes
    is_covered = "max_checks" in options or search.compute_covered_strength() == 3
    is_right = system.is_equivalent(system.convert_terms(search.causes))
    return is_right and is_finished and is_covered, is_finished


def format_target(is_met):
    return "met" if is_met else "MISSED"


def format_latencies(latencies):
    cuts = [1000 * seconds for seconds in statistics.quantiles(latencies, n=100)]
    return f"median {cuts[49]:.0f} ms, 99% {cuts[98]:.0f} ms, most {1000 * max(latencies):.0f} ms"


def compare_with_peer(model_name, seeds):
    sizes, forbidden = MODELS[model_name]
    array = build_covering_array(model_name)
    print(f"  {model_name}: the peer's array has {len(array)} rows", flush=True)
    medians = []
    for flip_rate in (0, FLIP_RATE):
        offset = FLIPPED_SEED_OFFSET if flip_rate else 0
        systems, peer_systems = (
            [make_system(seed + offset, sizes, (2, 3, 3), forbidden, flip_rate) for seed in seeds]
            for _ in range(2)
        )
        latencies = []
        outcomes = [run_search(system, latencies) for system in systems]
        right_count = sum(is_right for is_right, _ in outcomes)
        wrong_count = outcomes.count((False, True))
        peer_right_count = sum(each.is_equivalent(run_peer(each, array)) for each in peer_systems)
        median, peer_median = (
            statistics.median(len(system.runs) for system in group)
            for group in (systems, peer_systems)
        )
        medians.append(median)
        if flip_rate:
            is_met = right_count >= 0.95 * len(seeds) and wrong_count <= 0.02 * len(seeds)
            is_met &= median <= 2 * medians[0]
        else:
            is_met = right_count >= 0.99 * len(seeds) and median < peer_median
            is_met &= model_name != "flags" or median <= 100
        print(
            f"    {flip_rate:.0%} flipped: {right_count} right, {wrong_count} wrong with status 0, "
            f"median {median} runs, most {max(len(system.runs) for system in systems)}; peer "
            f"{peer_right_count} right, median {peer_median}; target {format_target(is_met)}\n"
            f"      CPU to choose a run: {format_latencies(latencies)}",
            flush=True,
        )


def measure_sole_cause(seeds):
    systems = [make_system(seed, [2] * 60, (3,)) for seed in seeds]
    right_count = sum(run_search(each, [], max_checks=0, max_conditions=3)[0] for each in systems)
    max_questions = max(sum(kind == "question" for _, kind, _ in each.runs) for each in systems)
    print(
        f"  sole: {right_count} right, at most {max_questions} questions and "
        f"{max(len(system.runs) for system in systems)} runs; "
        f"target {format_target(right_count == len(seeds) and max_questions <= 18)}"
    )


def measure_wide_system():
    system, latencies = make_system(FIRST_SEED, [2] * 200), []
    is_right, _ = run_search(system, latencies)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"  wide: 200 flags, {'right' if is_right else 'WRONG'}, {len(system.runs)} runs, "
        f"peak {megabytes:.0f} MB; CPU to choose a run: {format_latencies(latencies)}"
    )


def main(system_count=100, *kinds):
    seeds = range(FIRST_SEED, FIRST_SEED + int(system_count))
    print(f"\nteach, every cause, {len(seeds)} simulated systems of each kind")
    make_system(0, [2] * 60).make_search().run()  # Loads the compiled kernels.
    # The peak memory of the wide system is measured first, before the peer's arrays exist.
    for kind in kinds or ("wide", "sole", *MODELS):
        if kind == "wide":
            measure_wide_system()
        elif kind == "sole":
            measure_sole_cause(seeds)
        else:
            compare_with_peer(kind, seeds)


if __name__ == "__main__":
    main(*sys.argv[1:])
