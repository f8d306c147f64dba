"""The reader of Weka's ARFF format, whose header declares the domains."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TextIO

import arff
import numpy as np

from satvs.errors import InputError
from satvs.model.attributes import Attribute, ColumnSource, Nominal, Numeric, Temporal
from satvs.tables.cell_text import clean_text
from satvs.tables.readers.frames import build_table, convert_values
from satvs.tables.table import MISSING_TEXTS, Table

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_QUOTED_TEXT = re.compile(_QUOTED)
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|\{{[^}}]*+\}}|[^%'"{{]|(?<![\s}}])%)*+(?=%)""")
_DECLARATION = re.compile(
    rf"(?P<prefix>@attribute +(?:{_QUOTED}|\S+) +)"
    r"(?:(?P<number>integer|real|numeric) *(?:[\[(].*)?|date(?: +(?P<pattern>.*))?)",
    re.IGNORECASE,
)
_JAVA_DATE_FIELD = re.compile(r"'([^']*)'|([A-Za-z])\2*")
_STRPTIME_DIRECTIVES = {
    "yy": "%y",
    "y": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "EEEE": "%A",
    "E": "%a",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "a": "%p",
    "z": "%Z",
    "Z": "%z",
    "X": "%z",
}


class _LineNormalizer:
    """Rewrites what Weka accepts and liac-arff does not.

    That is dates, ranges, comments after a line, trailing commas and tabs. liac-arff also
    truncates 1.5 to 1 in an `integer` attribute, which Weka treats as numeric.
    """

    def __init__(self) -> None:
        self.line_numbers: list[int] = []
        """The line of each data row."""
        self.date_patterns: dict[int, str] = {}
        """The Java pattern of each date attribute, by index; empty for the default, ISO 8601."""
        self._attribute_count = 0

    def iter_lines(self, text: TextIO) -> Iterator[str]:
        is_data_section = False
        for line_number, line in enumerate(text, 1):
            line = line.strip()
            if line.startswith("%"):
                line = ""
            elif "%" in line and (match := _BEFORE_COMMENT.match(line)):
                line = match[0].rstrip()
            if not is_data_section:
                line = self._normalize_declaration(line.replace("\t", " "))
                is_data_section = line.lower().startswith("@data")
            elif line:
                self.line_numbers.append(line_number)
                if (
                    line[-1] == ","
                    and _QUOTED_TEXT.sub("", line).count(",") == self._attribute_count
                ):
                    line = line[:-1]
            yield line

    def _normalize_declaration(self, line: str) -> str:
        if match := _DECLARATION.fullmatch(line):
            line = match["prefix"] + ("numeric" if match["number"] else "string")
            if not match["number"]:
                pattern = match["pattern"] or ""
                is_quoted = _QUOTED_TEXT.fullmatch(pattern)
                pattern = pattern[1:-1].replace("\\'", "'") if is_quoted else pattern
                self.date_patterns[self._attribute_count] = pattern
        self._attribute_count += line.lower().startswith("@attribute")
        return line


def _make_date_attribute(name: str, java_pattern: str) -> Temporal:
    """Return the attribute whose dates follow `java_pattern`, a `SimpleDateFormat`."""

    def convert_field(match: re.Match[str]) -> str:
        if match[2] is None:
            return match[1]
        return _STRPTIME_DIRECTIVES.get(match[0]) or _STRPTIME_DIRECTIVES.get(match[2], match[0])

    is_iso = not java_pattern or java_pattern.startswith("yyyy-MM-dd")
    date_format = None if is_iso else _JAVA_DATE_FIELD.sub(convert_field, java_pattern)
    return Temporal(name, (), source=ColumnSource(date_format=date_format))


def read_arff(text: TextIO, source: str) -> Table:
    normalizer = _LineNormalizer()
    try:
        document = arff.load(normalizer.iter_lines(text))
    except UnicodeError:
        raise
    except arff.BadDataFormat as error:
        raise InputError(f"{source}, line {error.line}: expected one value per attribute") from None
    except arff.ArffException as error:
        # `str(error)` applies %-formatting to the message, and fails if the input contains a %.
        message = error.message.replace("%d", str(error.line))
        raise InputError(f"{source} is not valid ARFF: {message}") from None
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(f"{source} is not valid ARFF: {error}") from None
    declared: dict[str, Attribute] = {}
    columns = []
    for index, (raw_name, arff_type) in enumerate(document["attributes"]):
        columns.append(convert_values(raw_name, [row[index] for row in document["data"]]))
        name = clean_text(raw_name)
        if isinstance(arff_type, list):
            texts = dict.fromkeys(clean_text(value or "") for value in arff_type)
            if values := tuple(text for text in texts if text not in MISSING_TEXTS):
                declared[name] = Nominal(name, values)
        elif index in normalizer.date_patterns:
            declared[name] = _make_date_attribute(name, normalizer.date_patterns[index])
        elif arff_type != "STRING":
            declared[name] = Numeric(name, ())
    table = build_table(columns, source)
    return replace(
        table, declared=declared, line_numbers=np.array(normalizer.line_numbers, np.intp)
    )
