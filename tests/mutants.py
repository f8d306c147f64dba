"""Mutation testing: inject one fault at a time into a copy, and expect a test to fail.

python -m tests.mutants [SOURCE_PATH_PREFIX]
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
ENCODER = [
    "tests/version_space/backends/test_cnf.py",
    "tests/encoding",
    "tests/solvers/test_cnf.py",
]
KERNELS = ["tests/version_space/backends/test_hitting_set.py", "tests/solvers/test_hitting_sets.py"]
NOISE = ["tests/version_space/backends/test_partition.py"]
EXTENTS = ["tests/version_space/backends/test_extent.py"]
DIAGNOSIS = ["tests/diagnosis/test_diagnose.py"]
RELAXATIONS = ["tests/diagnosis/test_relaxations.py"]
COVER = ["tests/rule_learning/test_search.py"]
MIN_ERROR = ["tests/rule_learning/min_error/test_search.py"]
UNIONS = ["tests/solvers/test_union_search.py"]
RANGES = ["tests/rule_learning/min_error/test_condition_ranges.py"]
MOVE_KERNEL = ["tests/rule_learning/fitting/test_move_kernel.py"]
FIT = ["tests/cli/test_fit.py"]

# The source file, the original text, its replacement, and the tests that must fail.
FAULTS = [
    ("encoding/hypothesis_variables.py", "            self._order_terms()\n", "", ENCODER),
    ("encoding/hypothesis_variables.py", "            self._forbid_nesting()\n", "", ENCODER),
    (
        "encoding/hypothesis_variables.py",
        "cnf.add_clause([-literal, self.is_used])",
        "pass",
        ENCODER,
    ),
    ("encoding/problem_cnf.py", "if weight > slack:", "if weight >= slack:", ENCODER),
    ("encoding/problem_cnf.py", "> problem.noise)", ">= problem.noise)", ENCODER),
    ("model/attributes/nominal.py", "cnf.add_clause([-unseen_literal, literal])", "pass", ENCODER),
    (
        "model/attributes/ordered.py",
        "-suffix_ors[code + 1], literal]",
        "-suffix_ors[code], -literal]",
        ENCODER,
    ),
    ("solvers/cnf.py", "self._emit_clause([a[i + 1], b[j + 1], -c[i + j + 1]])", "pass", ENCODER),
    ("solvers/jit.py", "bit_index & 63", "bit_index & 31", KERNELS),
    (
        "solvers/hitting_sets/hypergraph.py",
        "ranks[subset, column] >",
        "ranks[subset, column] <",
        KERNELS,
    ),
    ("solvers/hitting_sets/mmcs.py", "if end - start > 1:", "if end - start > 2:", KERNELS),
    ("solvers/hitting_sets/mmcs.py", "if has_successor[vertex]:", "if False:", KERNELS),
    ("solvers/hitting_sets/mmcs.py", "has_successor[:-1] | ", "", KERNELS),
    ("rule_learning/term_extents.py", "terms == 2 and not self.slack", "terms == 2", EXTENTS),
    (
        "solvers/hitting_sets/enumeration.py",
        "valid_suffixes &= truth_tables[",
        "valid_suffixes |= truth_tables[",
        KERNELS,
    ),
    (
        "solvers/hitting_sets/enumeration.py",
        "np.uint64(63 - shift)",
        "np.uint64(64 - shift)",
        KERNELS,
    ),
    (
        "solvers/counting/component_search.py",
        "(np.int32(FALSE), missed)",
        "(missed, np.int32(FALSE))",
        KERNELS,
    ),
    ("solvers/counting/circuit_segment.py", "min(value, value - prime - prime)", "value", KERNELS),
    ("version_space/backends/partition.py", "if errors < noise:", "if errors + 1 < noise:", NOISE),
    (
        "solvers/extents/union_search.py",
        "(size - 2) * max_later",
        "(size - 3) * max_later",
        EXTENTS,
    ),
    ("solvers/extents/union_search.py", "negatives <= slack", "negatives < slack", EXTENTS),
    (
        "solvers/extents/union_search.py",
        "size * scores >= min_score_sum",
        "size * scores > min_score_sum",
        EXTENTS,
    ),
    ("solvers/extents/pair_search.py", "partner >= min_sum", "partner > min_sum", EXTENTS),
    ("solvers/extents/pair_search.py", "(min_sum + 1) // 2", "(min_sum + 2) // 2", UNIONS),
    ("solvers/extents/pair_search.py", "buckets[-1, 0])", "buckets[0, 0])", UNIONS),
    ("solvers/extents/range_search.py", "max_subset_gain <= _", "max_subset_gain < _", RANGES),
    ("solvers/extents/range_search.py", ">= ends[ranges[term, 0]]", "> ranges[term, 0]", RANGES),
    ("solvers/extents/blocks.py", "counts //= repeats + 1", "pass", EXTENTS),
    ("version_space/backends/term_rows.py", "if size % 2 else totals - measures", "", EXTENTS),
    (
        "diagnosis/mus.py",
        "oracle.is_satisfiable(critical_rows + candidates)",
        "oracle.is_satisfiable(candidates)",
        DIAGNOSIS,
    ),
    (
        "diagnosis/lgg_conflicts.py",
        "                hitting_set ^= vertex_bit\n",
        "                pass\n",
        DIAGNOSIS,
    ),
    ("diagnosis/mus.py", "correction_set[:excess_errors]", "correction_set[:1]", DIAGNOSIS),
    (
        "diagnosis/class_run.py",
        "combinations(rows.tolist(), len(rows) - self._problem.noise)",
        "combinations(rows.tolist(), len(rows))",
        DIAGNOSIS,
    ),
    (
        "diagnosis/class_run.py",
        "raise_lower_bound(self._problem.noise + 1)",
        "raise_lower_bound(self._problem.noise + 2)",
        DIAGNOSIS,
    ),
    (
        "diagnosis/relaxations.py",
        "0 if problem.noise else search.lower_bound",
        "search.lower_bound",
        RELAXATIONS,
    ),
    (
        "diagnosis/relaxations.py",
        "while term_count > lower_bound and",
        "while term_count > lower_bound + 1 and",
        RELAXATIONS,
    ),
    (
        "rule_learning/exact/column_generation.py",
        "return -(-total_weight // self.max_value)",
        "return total_weight // self.max_value + 1",
        COVER,
    ),
    (
        "rule_learning/exact/column_generation.py",
        "(term_count - 1) * self.max_value",
        "(term_count - 2) * self.max_value",
        COVER,
    ),
    (
        "rule_learning/exact/column_generation.py",
        "duals._replace(max_value=columns[0][0]) if columns else duals",
        "duals",
        COVER,
    ),
    (
        "rule_learning/exact/primes.py",
        ".any(axis=2).all(axis=1)",
        ".any(axis=2).any(axis=1)",
        COVER,
    ),
    (
        "rule_learning/exact/sat_cover.py",
        "raise_lower_bound(max_value + 1)",
        "raise_lower_bound(max_value + 2)",
        COVER,
    ),
    (
        "rule_learning/exact/independent_set_bound.py",
        "return not len(other_rows)",
        "return len(other_rows) < 2",
        COVER,
    ),
    (
        "rule_learning/exact/minimum_cover.py",
        "PortfolioEntry(run_row_sampling(objective))",
        "PortfolioEntry(iter(()))",
        COVER,
    ),
    (
        "rule_learning/exact/weighted_local_search.py",
        "incumbent.submit_cover(pending_cover)",
        "pass",
        COVER,
    ),
    (
        "rule_learning/min_error/monomial_agreement.py",
        "slack = self.max_errors - child_errors",
        "slack = self.max_errors - child_errors - 1",
        MIN_ERROR,
    ),
    (
        "rule_learning/fitting/conditions.py",
        "if total + part_penalty < min_prefix:",
        "if total + part_penalty < min_prefix - 2:",
        MOVE_KERNEL,
    ),
    (
        "rule_learning/fitting/box_kernel.py",
        "near[word] & passing[attribute, word] | covered[word]",
        "near[word] & passing[attribute, word]",
        MOVE_KERNEL,
    ),
    (
        "rule_learning/fitting/move_kernel.py",
        "for rule in range(position):",
        "for rule in range(position - 1):",
        MOVE_KERNEL,
    ),
    (
        "rule_learning/fitting/cross_validation.py",
        "dataset.select_rows(~is_held_out)\n        weights = weighting.select_rows(~is_held_out)",
        "dataset\n        weights = weighting",
        FIT,
    ),
]


def run_mutant(file, original, replacement, tests):
    """Run `tests` on a copy of the project with one replacement, and return the verdict."""
    with tempfile.TemporaryDirectory() as directory:
        # The kernel caches are copied with their timestamps, so only a mutated kernel recompiles.
        for part in ("satvs", "tests", "encodings"):
            shutil.copytree(
                ROOT / part, Path(directory, part), ignore=shutil.ignore_patterns("*.pyc")
            )
        shutil.copy(ROOT / "pyproject.toml", directory)
        path = Path(directory, "satvs", file)
        source = path.read_text(encoding="utf-8")
        assert source.count(original) == 1, f"{file} does not contain {original!r} exactly once"
        path.write_text(source.replace(original, replacement), encoding="utf-8")
        command = [sys.executable, "-m", "pytest", "-qx", *tests]
        try:
            process = subprocess.run(command, cwd=directory, capture_output=True, timeout=90)
        except subprocess.TimeoutExpired:
            return "caught by a hang"
        if process.returncode < 0:
            return "caught by a crash"
        return {0: "MISSED", 1: "caught"}.get(process.returncode, "BROKEN")


def main(prefix=""):
    faults = [fault for fault in FAULTS if fault[0].startswith(prefix)]
    # Tests that fail or hang without a fault would appear to catch every fault.
    for file, original, _, tests in {tuple(fault[3]): fault for fault in faults}.values():
        assert run_mutant(file, original, original, tests) == "MISSED", f"{tests} fail unmutated"
    missed_count = 0
    for file, original, replacement, tests in faults:
        verdict = run_mutant(file, original, replacement, tests)
        missed_count += not verdict.startswith("caught")
        print(f"{verdict:18}{file}: {original.strip()}", flush=True)
    return bool(missed_count)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
