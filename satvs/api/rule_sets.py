"""`rules`: learning minimum rule sets."""

from dataclasses import replace
from typing import Literal, Unpack

from satvs.api.options import Options, get_timeout, load_dataset, make_problem
from satvs.deadline import limit_time, run_with_timeout
from satvs.errors import InputError
from satvs.messages import Option, format_list, log_warning
from satvs.model.problem import Problem, validate_count
from satvs.rule_learning.rule_set import RuleSet, RuleSets
from satvs.rule_learning.search import ObjectiveKind, find_rule_sets
from satvs.tables.options import TableSource
lazy from satvs.rule_learning.exact.remainders import compute_remainder_cubes


def rules(
    data: TableSource = None,
    *,
    all: bool = False,
    remainders: Literal["include", "exclude"] = "include",
    limit: int | None = None,
    **options: Unpack[Options],
) -> RuleSet | RuleSets:
    """Return the rule set with the fewest terms and, among those, the fewest tests.

    `all` enumerates every set of that many prime terms, up to `limit`. `remainders="exclude"`
    accepts only observed combinations of values. `terms=K` minimises the errors with K terms,
    `noise=K` the terms with K errors, and `noise="auto"` trades them as `fit` does. If no label is
    `positive`, given or inferred, the result maps each label to its rules. At the timeout, the
    result is the best one found and is not `proved`.

    >>> print(rules(example="sky", language="sets").hypothesis)
    (Sky(Sunny) ∨ Sky(Cloudy))
    """
    objective = _select_objective(all, options)
    if remainders not in ("include", "exclude"):
        raise InputError(
            t"{Option('remainders')} must be 'include' or 'exclude', got {remainders!r}"
        )
    if limit is not None:
        limit = validate_count("limit", limit)
    with limit_time(get_timeout(options)):
        dataset = load_dataset(data, options)
        problem = make_problem(
            dataset, {**options, "noise": None} if objective == "auto" else options
        )
        is_per_class = dataset.positive is None
        datasets = map(dataset.with_positive_class, dataset.classes) if is_per_class else [dataset]
        problems = [replace(problem, dataset=binary_dataset) for binary_dataset in datasets]
        if remainders == "exclude":
            problems = run_with_timeout(lambda: _exclude_remainders(problems))
        rule_sets = find_rule_sets(problems, objective, limit)
    return RuleSets(rule_sets) if is_per_class else rule_sets[0]


def _select_objective(enumerate_all: bool, options: Options) -> ObjectiveKind:
    terms, noise = options.get("terms"), options.get("noise")
    if isinstance(noise, str) and noise != "auto":
        raise InputError(t"{Option('noise')} must be an integer >= 0 or 'auto', got {noise!r}")
    if enumerate_all:
        for name, value in (("terms", terms), ("noise", noise)):
            if value is not None:
                raise InputError(t"rules does not take {Option(name)} with {Option('all', True)}")
        return "all"
    if terms is not None:
        if noise is not None:
            raise InputError(
                t"rules does not take {Option('noise')} with {Option('terms')}, which minimises "
                t"the errors"
            )
        return "terms"
    return "smallest" if noise is None else "auto" if noise == "auto" else "noise"


def _exclude_remainders(problems: list[Problem]) -> list[Problem]:
    if names := [attribute.name for attribute in problems[0].schema if attribute.is_open]:
        log_warning(
            t"with {Option('remainders', 'exclude')} every rule must test {format_list(names)}, "
            t"which may have unseen values; {Option('closed', True)} declares that there are none"
        )
    return [
        replace(p, forbidden_cubes=p.forbidden_cubes + compute_remainder_cubes(p.dataset))
        for p in problems
    ]
