"""Version spaces of small random tables.

satvs receives the table with its rows and columns shuffled, its names changed and, without noise,
rows repeated. Every answer is mapped back and checked against brute force, and some against
picosat, clingo and the textbook algorithms too.
"""

import copy
import random
import shutil
import subprocess
from collections import Counter
from dataclasses import replace

import joblib
from pysat.formula import CNF

import satvs
from satvs.solvers.sat_names import SOLVERS
from satvs.tuning import TUNING
from tests.benchmarks.peers import run_clingo
from tests.brute import UNSEEN, accepts, make_random_case
from tests.tester.renamed_case import RenamedCase, bin_case, restrict_to_observed_values


class FuzzRun:
    """One seeded case. `run_checks` calls a random sequence of the `check_` methods."""

    def __init__(self, seed, output_directory):
        rng = self.rng = random.Random(seed)
        case = self.case = restrict_to_observed_values(
            make_random_case(rng, max_hypotheses=rng.choice([60, 150, 400]))
        )
        # The tables are so small that only an override selects the extent backend.
        self.tuning = {"extent_min_problem_size": -1, "extent_task_branches": 2} if seed % 2 else {}
        self.output_directory = output_directory
        self.renamed_case = RenamedCase(case, rng)
        self.rows = list(range(len(case.rows)))
        if not case.noise:
            self.rows += rng.choices(self.rows, k=rng.randint(0, 2)) if self.rows else []
        rng.shuffle(self.rows)
        self.table_case = replace(
            case, rows=[case.rows[n] for n in self.rows], labels=[case.labels[n] for n in self.rows]
        )
        self.path = output_directory / "table.csv"
        self.options = self.renamed_case.write_table(self.path, self.rows) | {
            "solver": rng.choice(SOLVERS)
        }
        self.bias = {"terms": case.terms, "noise": case.noise}
        self.space = satvs.learn(self.path, **self.options, **self.bias)

    def run_checks(self):
        checks = sorted(name for name in dir(self) if name.startswith("check_"))
        with TUNING.override(**self.tuning):
            for name in self.rng.choices(checks, k=3):
                getattr(self, name)()

    def assert_same_hypotheses(self, hypotheses, expected, renamed_case=None):
        actual = list(map((renamed_case or self.renamed_case).decode_hypothesis, hypotheses))
        assert len(actual) == len(expected) and set(actual) == expected

    def check_count(self):
        assert self.space.count() == len(self.case.members)

    def check_members(self):
        self.assert_same_hypotheses(self.space, self.case.members)

    def check_summary(self):
        case, summary = self.case, self.space.summary(limit=None)
        self.assert_same_hypotheses(summary.specific.members, case.specific)
        self.assert_same_hypotheses(summary.general.members, case.general)
        extension_count = len(set(map(case.compute_extension, case.members)))
        assert summary.status == ["inconsistent", "converged", "open"][min(extension_count, 2)]
        assert summary.hypothesis_space == len(
            replace(case, max_attributes=None, forbidden=[]).hypotheses
        )

    def check_usage(self):
        case, names = self.case, self.renamed_case.names
        assert self.space.usage() == {
            names[index]: sum(
                any(len(term[index]) < len(column.domain) for term in member)
                for member in case.members
            )
            for index, column in enumerate(case.columns)
        }

    def check_tolerance(self):
        tolerance, slack = self.rng.choice([(0, 0), (1, 1), ("30%", 3 * len(self.rows) // 10)])
        min_errors = min(map(self.count_errors, self.case.hypotheses))
        case = replace(self.table_case, noise=min_errors + slack)
        space = satvs.learn(self.path, **self.options, terms=case.terms, tolerance=tolerance)
        assert (space.fewest_errors, space.noise) == (min_errors, case.noise)
        self.assert_same_hypotheses(space, case.members)
        self.assert_same_models(space, case.members)

    def check_bins(self):
        bin_count = self.rng.choice([2, 2, 3])
        case, bin_maps = bin_case(self.table_case, bin_count)
        space = satvs.learn(self.path, **self.options, **self.bias, bins=bin_count)
        renamed_case = copy.deepcopy(self.renamed_case)
        for attribute in space.problem.schema:
            if attribute.is_continuous:
                index = renamed_case.names.index(attribute.name)
                pairs = zip(case.columns[index].values, attribute.values, strict=True)
                renamed_case.spellings[index] = dict(pairs)
        self.assert_same_hypotheses(space, case.members, renamed_case)
        self.assert_same_models(space, case.members, renamed_case)
        if case.members:
            instance = self.rng.choice(self.case.instances)
            [vote] = space.classify([self.renamed_case.make_row(instance)])
            assert vote.yes == case.count_votes(
                tuple(map(dict.get, bin_maps, instance, strict=True))
            )
            assert self.rng.choice(list(space)).logic in space

    def check_jobs(self):
        with joblib.parallel_config("threading"):
            space = satvs.learn(self.path, **self.options, **self.bias, jobs=2)
            assert space.count() == len(self.case.members)
            assert list(space) == list(self.space)

    def check_member(self):
        case = self.case
        hypothesis = self.rng.choice(case.hypotheses)
        answer = self.space.member(self.renamed_case.format_formula(hypothesis))
        assert answer.member == (hypothesis in case.members)
        misclassified = case.find_misclassified_rows(hypothesis)
        assert answer.wrong_rows == [
            n for n, row in enumerate(self.rows, 1) if row + 1 in misclassified
        ]
        for text in answer.hypothesis.to_json().values():
            assert text is None or self.space.member(text).wrong_rows == answer.wrong_rows

    def check_votes(self):
        if self.case.members:
            instances = self.rng.choices(self.case.instances, k=3)
            votes = self.space.classify(list(map(self.renamed_case.make_row, instances)))
            assert [vote.yes for vote in votes] == list(map(self.case.count_votes, instances))

    def check_sample(self):
        if self.case.members:
            samples = self.space.sample(5, self.rng.randrange(100))
            assert (
                len(samples) == 5
                and set(map(self.renamed_case.decode_hypothesis, samples)) <= self.case.members
            )

    def check_suggestion(self):
        if total := len(self.case.members):
            min_imbalance = min(
                abs(2 * self.case.count_votes(x) - total) for x in self.case.instances
            )
            assert abs(2 * (self.space.suggest().yes or 0) - total) == min_imbalance

    def check_incremental_row(self):
        case, label = self.case, self.rng.random() < 0.5
        instance = self.rng.choice([x for x in case.instances if UNSEEN not in x])
        extended_case = replace(case, rows=[*case.rows, instance], labels=[*case.labels, label])
        self.assert_same_hypotheses(
            self.space.add(self.renamed_case.make_row(instance), label), extended_case.members
        )

    def check_external_solvers(self):
        self.assert_same_models(self.space, self.case.members)

    def assert_same_models(self, space, expected, renamed_case=None):
        """Solve the export of `space` with picosat or clingo."""
        space.to_dimacs(path := self.output_directory / "a.cnf")
        if shutil.which("picosat") and self.rng.random() < 0.5:
            answer = self.output_directory / "models.txt"
            answer.write_bytes(
                subprocess.run(["picosat", "--all", path], capture_output=True).stdout
            )
            self.assert_same_hypotheses(satvs.decode(path, answer), expected, renamed_case)
        else:
            variable_count = int(path.read_text().partition("\np cnf ")[2].split()[0])
            _, count = run_clingo(variable_count, CNF(from_file=str(path)).clauses, timeout=60)
            assert count == len(expected)

    def check_candidate_elimination(self):
        if self.rows:
            last_step = satvs.trace(self.path, "candidate-elimination", **self.options).steps[-1]
            case = replace(self.case, terms=1, noise=0)
            self.assert_same_hypotheses(last_step.specific, case.specific)
            self.assert_same_hypotheses(last_step.general, case.general)

    def check_concepts(self):
        case, summary = self.case, self.space.summary(limit=None)
        for actual, members in (
            (summary.specific_concepts, case.specific),
            (summary.general_concepts, case.general),
        ):
            expected_counts = Counter(map(case.compute_extension, members))
            assert actual.count == len(actual.concepts) == len(expected_counts)
            assert {self.decode_extension(h): n for h, n in actual.concepts} == expected_counts

    def check_reordered_trace(self):
        if not self.rows:
            return
        order = self.rng.sample(range(1, len(self.rows) + 1), len(self.rows))
        algorithm = self.rng.choice(["candidate-elimination", "list-then-eliminate"])
        options = self.options | {"terms": self.case.terms, "order": order}
        if algorithm == "list-then-eliminate":
            del options["solver"]
        steps = satvs.trace(self.path, algorithm, **options).steps
        assert steps and [step.row for step in steps] == order[: len(steps)]
        step_count = self.rng.randint(1, len(steps))
        step, case = steps[step_count - 1], self.select_rows(order[:step_count], noise=0)
        assert step.count == len(case.members)
        if algorithm == "list-then-eliminate":
            self.assert_same_hypotheses(step.members, case.members)
        else:
            self.assert_same_concepts(step.specific, map(case.compute_extension, case.specific))
            self.assert_same_concepts(step.general, map(case.compute_extension, case.general))

    def check_submitted_boundary(self):
        rng, after = self.rng, self.rng.randint(0, len(self.rows))
        case = self.select_rows(range(1, after + 1))
        key = rng.choice(["specific", "general"])
        boundary = [h for h in case.hypotheses if h in getattr(case, key)]
        submitted = [h for h in boundary if rng.random() < 0.9]
        submitted += rng.choices(case.hypotheses, k=rng.choice([0, 0, 1, 2]))
        text = rng.choice([", ", "; ", "\n"]).join(map(self.renamed_case.format_formula, submitted))
        options = self.options | self.bias | {key: f"{{{text}}}", "after": after, "limit": 0}
        result = satvs.check(self.path, **options)
        expected, actual = (set(map(case.compute_extension, h)) for h in (boundary, submitted))
        assert result.correct == (expected == actual)
        self.assert_same_concepts(getattr(result, key).missing, expected - actual)
        assert {
            self.decode_extension(h) for h, _ in getattr(result, key).extra
        } == actual - expected

    def check_unbiased_language(self):
        case = self.case
        if any(column.kind in ("open", "numeric") for column in case.columns):
            return
        options = {"language": "unbiased", "given": None, "max_attributes": None}
        space = satvs.learn(self.path, **self.options | options)
        pairs = list(zip(case.rows, case.labels, strict=True))
        positives, negatives = (
            frozenset(row for row, label in pairs if label == target) for target in (True, False)
        )
        if positives & negatives:
            assert space.count() == 0
            return
        assert space.count() == 2 ** (len(case.instances) - len(positives | negatives))
        self.assert_same_concepts(space.specific, [positives])
        self.assert_same_concepts(space.general, [frozenset(case.instances) - negatives])
        instance = self.rng.choice(case.instances)
        [vote] = space.classify([self.renamed_case.make_row(instance)])
        assert 2 * vote.yes == vote.total * (1 + (instance in positives) - (instance in negatives))
        hypothesis = self.rng.choice(case.hypotheses)
        is_member = self.renamed_case.format_formula(hypothesis) in space
        assert is_member == (not case.find_misclassified_rows(hypothesis))

    def check_exclusive_or(self):
        operands = self.rng.choices(self.case.hypotheses, k=2)
        first, second = map(self.renamed_case.format_formula, operands)
        formula = f"({first}) {self.rng.choice(['xor', '⊕'])} ({second})"
        extension = frozenset.__xor__(*map(self.case.compute_extension, operands))
        answer = self.space.member(formula)
        assert answer.member == (extension in map(self.case.compute_extension, self.case.members))
        assert answer.wrong_rows == [
            number
            for number, row in enumerate(self.rows, 1)
            if (self.case.rows[row] in extension) != self.case.labels[row]
        ]

    def select_rows(self, row_numbers, **changes):
        """Return the case of the table's rows with the 1-based `row_numbers`."""
        case = self.table_case
        rows, labels = ([each[n - 1] for n in row_numbers] for each in (case.rows, case.labels))
        return replace(case, rows=rows, labels=labels, **changes)

    def decode_extension(self, hypothesis):
        return self.case.compute_extension(self.renamed_case.decode_hypothesis(hypothesis))

    def assert_same_concepts(self, hypotheses, expected_extensions):
        assert Counter(map(self.decode_extension, hypotheses)) == Counter(set(expected_extensions))

    def count_errors(self, hypothesis):
        return sum(accepts(hypothesis, self.case.rows[n]) != self.case.labels[n] for n in self.rows)

    def check_diagnosis(self):
        diagnosis = self.space.diagnose()
        assert diagnosis.consistent == bool(self.case.members)
        if not diagnosis.consistent:
            min_errors = min(map(self.count_errors, self.case.hypotheses))
            actual_errors = self.count_errors(self.renamed_case.decode_hypothesis(diagnosis.best))
            assert diagnosis.fewest_errors == actual_errors == min_errors

    def check_rules(self):
        rule_set = satvs.rules(self.path, **self.options, terms=self.case.terms)
        min_errors = min(map(self.count_errors, self.case.hypotheses))
        assert rule_set.proved
        actual_errors = self.count_errors(self.renamed_case.decode_hypothesis(rule_set.hypothesis))
        assert rule_set.errors == actual_errors == min_errors
