"""`teach` at full strength, on a planted concept of several terms."""

from dataclasses import replace

import satvs
from tests.brute import accepts, is_subterm, make_random_case
from tests.tester.renamed_case import RenamedCase


def check_causes(rng, output_directory):
    """The causes are prime implicants that cover exactly the failures, and every run is stored."""
    while True:
        case = make_random_case(
            rng, 1, 0, bias=False, kinds=("closed", "order", "integers", "tree")
        )
        columns = [replace(column, missing=False) for column in case.columns]
        case = replace(case, columns=columns)
        planted = rng.choices(case.all_terms, k=rng.randint(1, 3))
        failures = case.compute_extension(planted)
        if len(failures) < len(case.instances):
            break
    rows = [rng.choice(sorted(failures)), *rng.choices(case.instances, k=rng.randint(0, 2))]
    case = replace(case, rows=rows, labels=[accepts(planted, row) for row in rows])
    renamed_case, path = RenamedCase(case, rng), output_directory / "runs.csv"
    options = renamed_case.write_table(path, range(len(rows)))
    failing_rows = list(map(renamed_case.make_row, failures))
    result = satvs.teach(
        path,
        lambda query: query.instance in failing_rows,
        strength=len(columns),
        jobs=rng.choice([1, 1, 3]),
        **options,
    )
    assert result.finished and not result.flaky_rows and not result.unexplained_rows
    causes = [term for cause in result.causes for term in renamed_case.decode_hypothesis(cause)]
    assert case.compute_extension(causes) == failures
    implicants = [term for term in case.all_terms if case.compute_extension([term]) <= failures]
    for cause in causes:
        assert [term for term in implicants if is_subterm(cause, term)] == [cause]
        assert case.compute_extension(set(causes) - {cause}) != failures
    assert len(path.read_text("utf-8").splitlines()) >= 1 + len(rows) + result.questions
    for cause in result.causes:
        wrong_rows = satvs.learn(path, **options).member(cause.logic).wrong_rows
        assert all(result.space.problem.dataset.labels[row - 1] for row in wrong_rows)
