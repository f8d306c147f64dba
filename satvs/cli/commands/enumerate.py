"""The `enumerate` command."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from typer import Option

from satvs.cli.options import CommandOptions, Data, Json, Limit
from satvs.cli.output import print_json, print_raw, sanitise_text
from satvs.cli.status import ExitStatus
from satvs.errors import EmptySpaceError, InputError
from satvs.messages import format_count, log_warning
lazy from satvs.api.spaces import learn
lazy from satvs.version_space.backends.batch import HypothesisBatch
lazy from satvs.version_space.listing import BatchFormatter


def run_command(
    options: CommandOptions,
    data: Data = None,
    only: Annotated[
        Literal["specific", "general"] | None, Option(help="List just one boundary, S or G.")
    ] = None,
    format: Annotated[
        Literal["vector", "logic", "csv", "jsonl"] | None,
        Option(help="Default: vector, or logic with several terms."),
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", help="Draw N members uniformly, with replacement.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="S", help="The seed of --sample. Default: 0.")
    ] = None,
    limit: Limit = None,
    json: Json = False,
) -> ExitStatus:
    """List every hypothesis that fits, one a line, in the same order on every run.

    Example: satvs enumerate --example enjoysport --format logic
    """
    if sample is not None and only:
        raise InputError("--sample draws from all members, and does not take --only")
    if sample is None and seed is not None:
        raise InputError("--seed is for --sample")
    if json and format:
        raise InputError("--json does not take --format; for a stream, use --format jsonl")
    if options.get("language") == "unbiased":
        raise InputError("enumerate does not take --language unbiased; `learn` shows S and G")
    space = learn(data, **options)
    term_count = space.problem.terms
    format = format or ("logic" if term_count > 1 else "vector")
    formatter = BatchFormatter(space.problem.schema, term_count, format, sanitise_text)

    def iter_batches() -> Iterator[HypothesisBatch]:
        if sample is not None:
            yield space.sample(sample, seed or 0)
        else:
            yield from (space if only is None else getattr(space, only)).blocks()

    batches = _LimitedBatches(iter_batches(), limit or None)
    if json:
        hypotheses = []
        try:
            for batch in batches:
                hypotheses += [hypothesis.to_json() for hypothesis in batch]
        except (TimeoutError, EmptySpaceError) as error:
            print_json({"hypotheses": hypotheses, "truncated": isinstance(error, TimeoutError)})
            raise
        print_json({"hypotheses": hypotheses, "truncated": batches.is_truncated})
    else:
        for chunk in formatter.iter_text_chunks(batches):
            print_raw(chunk)
        if batches.is_truncated:
            members = format_count(batches.member_count, "member")
            log_warning(f"stopped after {members}, by --limit; there are more")
    if not batches.member_count:
        raise EmptySpaceError
    return ExitStatus.SUCCESS


class _LimitedBatches:
    """Yields `batches` up to a total of `limit` members, and records whether any were omitted."""

    def __init__(self, batches: Iterable[HypothesisBatch], limit: int | None) -> None:
        self._batches = batches
        self._limit = limit
        self.member_count = 0
        self.is_truncated = False

    def __iter__(self) -> Iterator[HypothesisBatch]:
        for batch in self._batches:
            prefix = batch if self._limit is None else batch[: self._limit - self.member_count]
            self.member_count += len(prefix)
            if prefix:
                yield prefix
            if len(prefix) < len(batch):
                self.is_truncated = True
                return
