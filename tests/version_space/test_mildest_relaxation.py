import random
from dataclasses import replace

from satvs.messages import Option
from satvs.version_space.mildest_relaxation import find_mildest_relaxation
from tests.brute import Case, Column


def test_result_is_the_mildest_combination_by_brute_force():
    rng, combination_count = random.Random(0), 0
    columns = [Column("x", "closed", list("abc")), Column("y", "closed", list("ab"))]
    for _ in range(12):
        case = Case(columns, [], [])
        labels = {instance: rng.random() < 0.5 for instance in case.instances}
        case.rows = rng.choices(case.instances, k=30)
        case.labels = [labels[row] != (rng.random() < 0.1) for row in case.rows]
        severities = {}
        for language in ("conjunction", "sets"):
            for terms in (1, 2, 3):
                relaxed = replace(case, language=language, terms=terms)
                errors = min(len(relaxed.find_misclassified_rows(h)) for h in relaxed.hypotheses)
                severities[language, terms, errors] = (
                    errors + 2 * (terms - 1) + (language == "sets")
                )
        mildest = find_mildest_relaxation(case.to_problem(), [(Option("noise", 31),)])
        options = {"language": "conjunction", "terms": 1, "noise": 0}
        options |= {option.name: option.value for option in mildest.options}
        assert severities[tuple(options.values())] == min(severities.values())
        combination_count += len(mildest.options) > 1
    assert combination_count > 3


def test_monks_3_needs_sets_two_terms_and_five_errors(cli, shared):
    result = cli("learn", shared / "uci" / "monks-3.csv", "--json", "--timeout", 0)
    assert result.json["fits_with"][0] == "--language sets --terms 2 --noise 5"
    assert not {"--terms 13", "--noise 40"} & set(result.json["fits_with"])
