"""Conversion of the public functions' keyword options to a `Dataset` and a `Problem`."""

from collections.abc import Mapping
from typing import Any, cast

lazy import joblib

from satvs import limits
from satvs.deadline import run_with_timeout
from satvs.errors import InputError
from satvs.messages import (
    MessageText,
    Option,
    format_count,
    format_list,
    log_warning,
)
from satvs.model.dataset import Dataset
from satvs.model.problem import Problem, validate_count
from satvs.model.schema import Language
from satvs.solvers.sat_names import DEFAULT_SOLVER
from satvs.tables.loading import read_dataset
from satvs.tables.options import ReadOptions, TableSource, reject_unknown_options
lazy from satvs.formulas.background_constraint import bind_constraint
lazy from satvs.model.binning import bin_dataset, list_cuts

DEFAULT_TIMEOUT = 60.0

_MAX_LISTED_NAMES = 8


class Options(ReadOptions, total=False):
    language: Language
    bins: int | None
    """The maximum number of intervals of each numeric or date attribute."""
    terms: int | None
    noise: int | str | None
    tolerance: int | str | None
    """Rows, or a percentage of the rows such as "0.5%", above the fewest errors."""
    max_attributes: int | None
    given: str | None
    solver: str
    jobs: int | None
    """The number of joblib workers. -1 is all that the active joblib backend offers."""
    timeout: float | None
    """Seconds for each query. None or 0 disables the timeout."""


def get_timeout(
    options: Mapping[str, Any], default: float | None = DEFAULT_TIMEOUT
) -> float | None:
    """Return the validated `timeout` of `options` in seconds, or None for no timeout."""
    seconds = options.get("timeout", default)
    if seconds is not None and not (isinstance(seconds, int | float) and seconds >= 0):
        raise InputError(t"{Option('timeout')} must be a number of seconds >= 0, got {seconds!r}")
    return seconds or None


def get_job_count(options: Mapping[str, Any]) -> int:
    """Return the validated `jobs` of `options`, with -1 resolved by the active joblib backend."""
    jobs = options.get("jobs")
    if jobs == -1:
        return int(joblib.effective_n_jobs(-1))
    job_count = 1 if jobs is None else validate_count("jobs", jobs, minimum=1)
    limits.JOBS.check(job_count)
    return job_count


def reject_options(options: Mapping[str, Any], command: MessageText, **defaults: object) -> None:
    """Raise InputError if `options` sets a key of `defaults` to a non-default value."""
    for name, default in defaults.items():
        if options.get(name) not in (None, default):
            raise InputError(t"{command} does not take {Option(name)}")


def select_read_options(options: Options) -> ReadOptions:
    """Return the `options` that control reading. Raise InputError for an unknown option."""
    reject_unknown_options(options, Options.__optional_keys__)
    return cast(
        ReadOptions, {k: v for k, v in options.items() if k in ReadOptions.__optional_keys__}
    )


def load_dataset(data: TableSource, options: Options) -> Dataset:
    """Read `data`, and apply the `language` and `bins` of `options` to it."""
    read_options = select_read_options(options)
    if isinstance(data, Dataset):
        dataset = data
    else:
        dataset = run_with_timeout(lambda: read_dataset(data, read_options))
    dataset = dataset.with_language(options.get("language", "conjunction"))
    bins = options.get("bins")
    return (
        dataset if bins is None else _apply_bins(dataset, validate_count("bins", bins, minimum=2))
    )


def _apply_bins(dataset: Dataset, bin_count: int) -> Dataset:
    binned = bin_dataset(dataset.unbinned, bin_count)
    option = Option("bins", bin_count)
    if names := list(list_cuts(binned)):
        log_warning(
            t"{option} leaves at most {format_count(bin_count - 1, 'cut')}, at the quantiles, in "
            t"{format_list(names, _MAX_LISTED_NAMES)}; every answer is exact for those cuts only"
        )
    else:
        log_warning(t"{option} changes nothing: no numeric or date column has more values")
    return binned


def make_problem(dataset: Dataset, options: Options) -> Problem:
    """Return the problem that `options` define on `dataset`: by default one term and no noise."""
    terms, noise, given = options.get("terms"), options.get("noise"), options.get("given")
    if noise == "auto":
        raise InputError(
            t"{Option('noise', 'auto')} is supported only by `rules`; expected a number of rows"
        )
    if options.get("tolerance") is not None:
        raise InputError(
            t"{Option('tolerance')} is supported only by the commands that query a version space, "
            t"such as `learn` and `count`; use {Option('noise')}"
        )
    forbidden_cubes = (
        () if given is None else run_with_timeout(lambda: bind_constraint(given, dataset))
    )
    return Problem(
        dataset,
        terms=1 if terms is None else terms,
        noise=cast(int, noise or 0),
        max_attributes=options.get("max_attributes"),
        forbidden_cubes=forbidden_cubes,
        solver=options.get("solver", DEFAULT_SOLVER),
        jobs=get_job_count(options),
    )
