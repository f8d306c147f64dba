"""The result of `classify`: one vote for each new row, as JSON, CSV or a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, Literal, NamedTuple, overload

from satvs.files import PathLike, open_atomic
from satvs.formulas.notation.plain_text import format_member_counts
from satvs.render.document import BlankLine, Block, Document, Omitted, Paragraph, Table
from satvs.render.notebook import NotebookMixin
from satvs.tables.csv_writer import iter_csv_chunks
from satvs.tables.row_encoder import EncodedRows

_MAX_NOTEBOOK_ROWS = 50


class Vote(NamedTuple):
    """The vote on one row: `yes` of the `total` members accept it."""

    verdict: Literal["positive", "negative", "undecided"]
    majority: Literal["positive", "negative"] | None
    """None on a tie, or if it depends on an unknown value."""
    yes: int | None
    """None if it depends on an unknown value."""
    total: int

    @property
    def share(self) -> float | None:
        return None if self.yes is None else self.yes / self.total


@dataclass(frozen=True, eq=False)
class Classification(Sequence[Vote], NotebookMixin):
    """One vote per row of `encoded_rows`."""

    encoded_rows: EncodedRows
    votes: list[Vote]

    def __len__(self) -> int:
        return len(self.votes)

    @overload
    def __getitem__(self, index: int) -> Vote: ...
    @overload
    def __getitem__(self, index: slice) -> list[Vote]: ...
    def __getitem__(self, index: int | slice) -> Vote | list[Vote]:
        return self.votes[index]

    def __repr__(self) -> str:
        return repr(self.votes)

    def to_json(self) -> dict[str, Any]:
        return {"rows": list(map(cache(Vote._asdict), self.votes))}

    def to_document(self, max_rows: int = _MAX_NOTEBOOK_ROWS) -> Document:
        """Tabulate the first `max_rows` rows with their votes, and count all verdicts."""
        table, votes = self.encoded_rows.table, self.votes
        row_count = min(len(votes), max_rows)
        blocks: list[Block] = []
        if row_count:
            vote_cells = {vote: (vote.verdict, _format_tally(vote)) for vote in set(votes)}
            rows = enumerate(islice(zip(table.iter_rows(), votes, strict=True), row_count), 1)
            blocks += [
                Table(
                    ([number, *cells, *vote_cells[vote]] for number, (cells, vote) in rows),
                    ["row", *table.names, "verdict", "yes votes"],
                ),
                Omitted(len(votes) - row_count),
                BlankLine(),
            ]
        verdict_counts = Counter[str](vote.verdict for vote in votes)
        totals = (
            f"{verdict_counts[name]:,} {name}" for name in ("positive", "negative", "undecided")
        )
        return Document([*blocks, Paragraph(", ".join(totals))])

    def iter_csv_chunks(self) -> Iterator[str]:
        """Yield the CSV text: the columns of the input table, followed by the fields of `Vote`."""
        table = self.encoded_rows.table
        names = list(table.names)
        for name in Vote._fields:
            while name in names:
                name = f"satvs_{name}"
            names.append(name)
        rows = zip(table.iter_rows(), self.votes, strict=True)
        return iter_csv_chunks(names, ([*row, *vote] for row, vote in rows))

    def to_csv(self, path: PathLike) -> None:
        """Write the rows and their votes to `path`, which must not be an input file."""
        with open_atomic(path, self.encoded_rows.input_paths) as file:
            file.writelines(self.iter_csv_chunks())


def _format_tally(vote: Vote) -> str:
    majority = f"{vote.majority} majority" if vote.majority else None
    if vote.yes is None:
        return "depends on an unknown value" + (f", {majority}" if majority else "")
    tally = " of ".join(format_member_counts(vote.yes, vote.total))
    if vote.verdict != "undecided":
        return tally
    return f"{tally} ({100 * vote.yes / vote.total:.3g}%, {majority or 'a tie'})"
