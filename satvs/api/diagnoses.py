"""`diagnose`: which labels to doubt, and why no hypothesis is consistent with a table."""

from collections.abc import Callable
from pathlib import Path
from typing import Unpack, get_args

from satvs.api.options import (
    Options,
    get_timeout,
    load_dataset,
    make_problem,
    select_read_options,
)
from satvs.deadline import limit_time, run_with_timeout
from satvs.diagnosis.run import DEFAULT_LIMIT, AnyDiagnosis, compute_proof_seconds, run_diagnosis
from satvs.diagnosis.table_export import CleanMode, write_table
from satvs.errors import InputError
from satvs.files import PathLike
from satvs.messages import Option
from satvs.model.problem import validate_limit
from satvs.tables.loading import load_table
from satvs.tables.options import TableSource

_BINARY_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet")


def diagnose(
    data: TableSource = None,
    *,
    limit: int | None = DEFAULT_LIMIT,
    output: PathLike | None = None,
    clean: CleanMode | None = None,
    on_ranked: Callable[[AnyDiagnosis], None] | None = None,
    **options: Unpack[Options],
) -> AnyDiagnosis:
    """Rank the rows of `data` by doubt, and explain why no hypothesis is consistent with it.

    `limit` caps the ranking, the conflicts and the repairs; None or 0 requests all. Without a
    positive class, the result also maps each class to its one-vs-rest diagnosis.

    `output` is a CSV file for the table with its scores or, with `clean` set to "drop" or
    "relabel", for the table without its suspects or with their proposed labels. That file is
    written, and `on_ranked` is called with a preliminary result, before the repairs are searched.

    >>> diagnose(example="sky").conflicts
    [[1, 2, 3]]
    """
    limit = validate_limit(limit)
    _validate_output(output, clean)
    written_suspects = None

    def write_output(diagnosis: AnyDiagnosis) -> None:
        nonlocal written_suspects
        if output is not None and loaded is not None and diagnosis.suspects != written_suspects:
            write_table(output, loaded, diagnosis.label_ranking, clean)
            written_suspects = diagnosis.suspects

    def publish_ranking(diagnosis: AnyDiagnosis) -> None:
        write_output(diagnosis)
        if on_ranked is not None:
            on_ranked(diagnosis)

    timeout = get_timeout(options)
    with limit_time(timeout):
        loaded = None
        if output is not None:
            loaded = run_with_timeout(lambda: load_table(data, select_read_options(options)))
        dataset = load_dataset(data if loaded is None else loaded.dataset, options)
        diagnosis = run_diagnosis(
            make_problem(dataset, options),
            limit,
            proof_seconds=compute_proof_seconds(timeout),
            on_ranked=publish_ranking,
        )
    # If the exact search found a consistent hypothesis after all, no row is a suspect any more.
    write_output(diagnosis)
    return diagnosis


def _validate_output(output: PathLike | None, clean: CleanMode | None) -> None:
    if clean not in (None, *get_args(CleanMode.__value__)):
        raise InputError(t"{Option('clean')} must be 'drop' or 'relabel', got {clean!r}")
    if output is None and clean is not None:
        raise InputError(t"{Option('clean', clean)} requires {Option('output')}, the file to write")
    if output is not None and Path(output).suffix.lower() in _BINARY_SUFFIXES:
        raise InputError(t"{Option('output')} writes CSV, so it cannot create {str(output)!r}")
