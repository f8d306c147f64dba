"""Detection of the delimiter and the quote character of a CSV file.

Each candidate is tried with `csv.reader`, and the one with the most consistent row width wins.
`csv.Sniffer` fails on a title or a ragged row, and splits `1,5;2,5` at the commas.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from satvs.errors import InputError
from satvs.messages import Option

# In order of priority. A comma may also be the decimal mark in a file with another delimiter.
_DELIMITERS = "\t;,|"
_DELIMITERS_BY_NAME = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
}


class Dialect(NamedTuple):
    delimiter: str
    """A space denotes any run of spaces and tabs."""
    quote: str

    def parse_lines(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.delimiter == " ":
            lines = (line.replace("\t", " ") for line in lines)
        return csv.reader(
            lines, delimiter=self.delimiter, quotechar=self.quote, skipinitialspace=True
        )


def detect_dialect(sample_lines: Sequence[str], delimiter: str | None) -> Dialect:
    """Detect the dialect of `sample_lines`. `delimiter` is a character, its name, or None."""
    lines = [line for line in sample_lines if line.strip()]
    if delimiter is not None:
        character = _DELIMITERS_BY_NAME.get(str(delimiter).lower(), str(delimiter))
        if len(character) != 1 or character in "\"'\r\n":
            raise InputError(
                t"{Option('delimiter')} must be one character, 'tab' or 'space', got {delimiter!r}"
            )
        return _detect_quote(character, lines)
    candidates = [_detect_quote(d, lines) for d in _DELIMITERS if any(d in line for line in lines)]
    scores = {dialect: _score_dialect(dialect, lines) for dialect in candidates}
    best = max(candidates, key=scores.__getitem__, default=Dialect(",", '"'))
    best_row_count = scores.get(best, (0, 0))[0]
    if best_row_count == len(lines):
        return best
    # Spaces also occur inside values and after commas, so they need a much better score.
    space_dialect = _detect_quote(" ", lines)
    row_count = _score_dialect(space_dialect, lines)[0]
    if (row_count == len(lines) and best.delimiter not in lines[0].replace("\t", "")) or (
        row_count > 2 * best_row_count and 2 * row_count > len(lines)
    ):
        return space_dialect
    return best


def _detect_quote(delimiter: str, lines: Sequence[str]) -> Dialect:
    """Select single quotes only if all are paired: `'90s` and `'=1+1` merely start with one."""
    escaped, text = re.escape(delimiter), "\n".join(lines)
    cell_start = "(?<![^ \t\n])" if delimiter == " " else f"(?<![^{escaped}\n]) *+"

    def count_cells(pattern: str) -> int:
        return len(re.findall(cell_start + pattern, text))

    paired_count = "'" in text and count_cells(rf"'(?:[^'\n]|'')*+' *(?![^{escaped}\t\n])")
    is_single = paired_count and count_cells("'") == paired_count > count_cells('"')
    return Dialect(delimiter, "'" if is_single else '"')


def _score_dialect(dialect: Dialect, lines: Sequence[str]) -> tuple[int, bool]:
    """Return how many `lines` have the most frequent width, and whether that width exceeds 2."""
    if dialect.delimiter == " ":
        lines = [line.strip() for line in lines]
    try:
        width_counts = Counter(len(row) for row in dialect.parse_lines(lines) if len(row) > 1)
    except csv.Error:
        return 0, False
    width, row_count = width_counts.most_common(1)[0] if width_counts else (0, 0)
    return row_count, width > 2
