"""Counting and listing with `--terms 2`, against clingo and Ganak on the exported CNF."""

import logging

import satvs
from satvs.encoding.problem_cnf import ProblemEncoding
from satvs.tuning import TUNING
from tests.benchmarks.harness import UCI, print_heading, print_result, time_call
from tests.benchmarks.peers import has_ganak, run_clingo, run_ganak

PEER_TIMEOUT_SECONDS = 10
MAX_MEMBERS = 1_000_000
TABLES = {
    "enjoysport": (None, {"example": "enjoysport"}),
    "enjoysport, sets": (None, {"example": "enjoysport", "language": "sets", "open": True}),
    "economy-car, sets": (None, {"example": "economy-car", "language": "sets"}),
    "zoo amphibian": (UCI / "zoo.csv", {"positive": "amphibian"}),
    "zoo reptile": (UCI / "zoo.csv", {"positive": "reptile"}),
    "zoo mammal": (UCI / "zoo.csv", {"positive": "mammal"}),
    "zoo insect, sets": (UCI / "zoo.csv", {"positive": "insect", "language": "sets"}),
    "soybean-small D4": (UCI / "soybean-small.csv", {"positive": "D4"}),
    "monks-3-test, sets": (UCI / "monks-3-test.csv", {"language": "sets"}),
}


def iter_problems():
    for name, (data, options) in TABLES.items():
        dataset = satvs.learn(data, **options).problem.dataset
        language = options.get("language", "conjunction")

        def make_space(dataset=dataset, language=language):
            return satvs.learn(dataset, language=language, terms=2)

        cnf = ProblemEncoding(make_space().problem, reduced=False).cnf
        yield name, make_space, (cnf.variable_count, cnf.clauses)


def enumerate_members(space):
    count = 0
    for batch in space.blocks():
        if (count := count + len(batch)) >= MAX_MEMBERS:
            return MAX_MEMBERS
    return count


@TUNING.override(jit_threshold_seconds=0)
def main():
    logging.getLogger("satvs").setLevel(logging.ERROR)
    print_heading("--terms 2: count, against the faster of Ganak and clingo")
    for name, make_space, cnf in iter_problems():
        satvs_seconds, count = time_call(lambda make_space=make_space: make_space().count())
        peers = [run_ganak(*cnf, PEER_TIMEOUT_SECONDS)] if has_ganak() else []
        peers += (
            [run_clingo(*cnf, PEER_TIMEOUT_SECONDS)]
            if count < 10 * MAX_MEMBERS or not peers
            else []
        )
        assert all(peer_count in (None, count) for _, peer_count in peers), name
        seconds, peer_count = min(peers, key=lambda peer_seconds: peer_seconds[0])
        print_result(name, satvs_seconds, seconds, 2, "(peer out of time)" * (peer_count is None))
    print_heading(f"--terms 2: the first {MAX_MEMBERS:,} members, against clingo")
    for name, make_space, cnf in iter_problems():
        satvs_seconds, count = time_call(
            lambda make_space=make_space: enumerate_members(make_space())
        )
        seconds, peer_count = run_clingo(*cnf, PEER_TIMEOUT_SECONDS, max_models=MAX_MEMBERS)
        assert peer_count in (None, count), name
        print_result(name, satvs_seconds, seconds, 2, "(peer out of time)" * (peer_count is None))
