"""The public functions `learn` and `decode`."""

from typing import Unpack

from satvs.api.options import Options, get_timeout, load_dataset, make_problem
from satvs.deadline import limit_time, run_with_timeout
from satvs.errors import InputError
from satvs.files import PathLike
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import Option
from satvs.tables.options import TableSource
from satvs.version_space.backends.batch import ValueBitLayout
from satvs.version_space.tolerance import parse_tolerance
from satvs.version_space.version_space import SpaceDefinition, VersionSpace, make_version_space
lazy from satvs.api.unbiased import load_unbiased_dataset
lazy from satvs.encoding.dimacs_reader import read_export
lazy from satvs.encoding.solver_output import read_solver_output
lazy from satvs.version_space.unbiased.layout import InstanceBitLayout
lazy from satvs.version_space.unbiased.space import UnbiasedSpace


def learn(data: TableSource = None, **options: Unpack[Options]) -> VersionSpace:
    """Return the version space of `data`: a path, a pandas or polars frame, or a list of dicts."""
    timeout, given = get_timeout(options), options.get("given")
    if options.get("language") == "unbiased":
        with limit_time(timeout):
            problem = make_problem(load_unbiased_dataset(data, options), options)
        return UnbiasedSpace(problem, timeout)
    tolerance = None
    if options.get("tolerance") is not None:
        tolerance = parse_tolerance(options["tolerance"])
        if options.get("noise") is not None:
            raise InputError(
                t"{Option('tolerance')} and {Option('noise')} both set the error bound; use one"
            )
    with limit_time(timeout):
        dataset = load_dataset(data, options)
        dataset.get_positive_label()  # Raise its error now, not at the first query.
        problem = make_problem(dataset, {**options, "tolerance": None})
        language = options.get("language", "conjunction")
        definition = SpaceDefinition(language, () if given is None else (given,), tolerance)
        return make_version_space(problem, timeout, definition)


def decode(cnf: PathLike, models: PathLike) -> list[Hypothesis]:
    """Decode `models`, a solver's output for the exported file `cnf`. UNSAT gives an empty list."""

    def read_hypotheses() -> list[Hypothesis]:
        export = read_export(cnf)
        layout = (
            InstanceBitLayout(export.instances)
            if export.instances
            else ValueBitLayout(export.schema, export.term_count)
        )
        return list(map(layout.decode_row, read_solver_output(export, models)))

    return run_with_timeout(read_hypotheses)
