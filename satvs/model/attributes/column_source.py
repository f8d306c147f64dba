"""How the training table spelled an attribute, for new rows and for exported code."""

from dataclasses import dataclass
from typing import Any, Literal

type DecimalMark = Literal[".", ","]


@dataclass(frozen=True)
class ColumnSource:
    """The differences between a raw column and its attribute. The default has none."""

    name: str | None = None
    """The raw header, if it differs from the attribute's name."""
    spellings: tuple[tuple[str, str], ...] = ()
    """Pairs of a raw text that is neither a value nor an alias, and the value that it denotes."""
    missing_markers: tuple[str, ...] = ()
    """The raw texts that denote a missing value, besides the empty string and `?`."""
    decimal_mark: DecimalMark | None = None
    """The decimal mark of localized numbers, such as `1,000.5`; None for decimal literals."""
    number_symbols: str = ""
    """The characters of localized numbers that a decimal literal lacks, and their decimal mark."""
    date_format: str | None = None
    """The `strptime` pattern of the dates, without their time of day; None for ISO 8601."""
    has_times: bool = False
    """Some date has a time of day."""
    has_utc_offsets: bool = False
    """Some time of day has an offset from UTC, or the suffix `Z`."""

    def to_json(self) -> dict[str, Any]:
        spellings, markers = dict(self.spellings), list(self.missing_markers)
        entry = vars(self) | {"spellings": spellings, "missing_markers": markers}
        return {key: value for key, value in entry.items() if value}
