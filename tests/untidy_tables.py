"""Seeded tables of every column type, in which one value has several spellings."""

import random
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

NAMES = ["plain", "home  town", 'say "hi"', "it's", "100%", "select", "a`b", "Größe", "tail\\"]
NAMES += ["x--y", "cafe\u0301", "true", "cell_text", "h", "a\\b", "(kg)"]
WORDS = ["Oslo", "New Town", "São Luz", "back\\'slash", "O'Hara", "tail\\", "'); DROP TABLE t; --"]
WORDS += ["50%", "a_b", 'say "x"', "ΟΔΟΣ", "Straße", "Zürich", "Zurich", "東京都", "None"]


@dataclass
class ColumnKind:
    """Typed `values`, and a function of (rng, value) that gives one of a value's spellings."""

    sql_type: str
    values: list[Any]
    spell: Callable[[Any, Any], str]
    blanks: tuple[str, ...] = ("", "?")
    is_canonical: bool = False
    """Whether a database converts every spelling to the typed value by itself."""


def spell_word(rng, word):
    spellings = [word, word, word.lower(), word.upper(), f"{word} ", word.replace(" ", "  ")]
    return rng.choice([*spellings, unicodedata.normalize("NFD", word)])


def spell_boolean(true_word, false_word):
    return lambda rng, value: rng.choice([str, str.upper])(true_word if value else false_word)


def spell_grouped(translation, negative="-{}"):
    def spell_number(rng, value):
        text = format(abs(value), rng.choice([",.2f", ",.2f", ".2f"]))
        return (negative if value < 0 else "{}").format(text.translate(translation))

    return spell_number


def spell_with_offset(rng, moment):
    zone = timezone(timedelta(minutes=rng.choice([0, 60, 330, -210, -480])))
    return moment.astimezone(zone).isoformat().replace("+00:00", "Z")


def spell_dose(rng, value):
    return str(value) + ("" if value % 1 else rng.choice(["", ".0", ".00"]))


def spell_plainly(rng, value):
    return str(value)


def spell_date(date_format):
    return lambda rng, value: value.strftime(date_format)


def make_column_kinds(rng):
    """Return every kind of column by name, with values drawn from `rng`."""

    def draw_values(make_value, stop):
        return [make_value(number) for number in rng.sample(range(stop), 24)]

    cents = draw_values(lambda n: Decimal(n * 997 - 400_000) / 100, 2_000)
    days = draw_values(lambda n: date(2023, 12, 13) + timedelta(n), 90)
    moments = draw_values(lambda n: datetime(2024, 2, 28) + timedelta(minutes=30 * n), 150)
    fine_moments = draw_values(lambda n: datetime(2024, 3, 1) + timedelta(seconds=n / 4), 60)
    german = str.maketrans(",.", ".,")
    french = str.maketrans(",.", "\u00a0,")
    na_blanks = ("", "NA", "n/a")
    return {
        "words": ColumnKind("TEXT", rng.sample(WORDS, 5), spell_word),
        "codes": ColumnKind("TEXT", ["Aa", "AA", "aa", "é", "e"], spell_plainly, is_canonical=True),
        "yes/no": ColumnKind("BOOLEAN", [True, False], spell_boolean("yes", "no")),
        "t/f": ColumnKind("BOOLEAN", [True, False], lambda _, v: "ft"[v], is_canonical=True),
        "1/0": ColumnKind("BOOLEAN", [True, False], lambda _, v: "01"[v], is_canonical=True),
        "decades": ColumnKind("INTEGER", [1970, 1980, 0], spell_plainly, is_canonical=True),
        "doses": ColumnKind("NUMERIC(5, 2)", [Decimal("2.5"), Decimal(10)], spell_dose),
        "rates": ColumnKind("DOUBLE PRECISION", [1e-05, 0.001], spell_plainly, is_canonical=True),
        "integers": ColumnKind("INTEGER", draw_values(int, 40), spell_plainly, na_blanks, True),
        "large integers": ColumnKind(
            "BIGINT", draw_values(lambda n: 1_700_000_000_000_000_000 + n, 30), spell_plainly
        ),
        "small floats": ColumnKind(
            "DOUBLE PRECISION", draw_values(lambda n: n / 7e5, 99), spell_plainly, na_blanks, True
        ),
        "grouped": ColumnKind("NUMERIC(9, 2)", cents, spell_grouped({}, "({})"), na_blanks),
        "german": ColumnKind("NUMERIC(9, 2)", cents, spell_grouped(german, "{}-")),
        "french": ColumnKind("NUMERIC(9, 2)", cents, spell_grouped(french, "−{}")),
        "dollars": ColumnKind(
            "NUMERIC(9, 2)", cents, lambda _, v: f"${v:,.2f}".replace("$-", "-$")
        ),
        "euros": ColumnKind(
            "NUMERIC(9, 2)",
            [Decimal(round(value)) for value in cents],
            lambda r, v: format(v, r.choice([",", ",.2f"])).translate(german) + " €",
        ),
        "dates": ColumnKind("DATE", days, spell_plainly, na_blanks, True),
        "US dates": ColumnKind("DATE", days, lambda _, v: f"{v.month}/{v.day}/{v.year}"),
        "short years": ColumnKind("DATE", days, spell_date("%d-%b-%y")),
        "month names": ColumnKind("DATE", days, spell_date("%B %d, %Y")),
        "timestamps": ColumnKind(
            "TIMESTAMP", moments, lambda r, v: v.isoformat(r.choice("T ")), is_canonical=True
        ),
        "fractions": ColumnKind("TIMESTAMP", fine_moments, spell_plainly, is_canonical=True),
        "12 hours": ColumnKind("TIMESTAMP", moments, spell_date("%d %b %Y %I:%M %p")),
        "offsets": ColumnKind(
            "TIMESTAMPTZ", [moment.replace(tzinfo=UTC) for moment in moments], spell_with_offset
        ),
    }


@dataclass
class UntidyTable:
    """Training rows, which may have blanks, followed by complete new rows."""

    kinds: dict[str, ColumnKind]
    typed_rows: list[dict[str, Any]]
    text_rows: list[dict[str, str]]
    labels: list[str]
    """The label of each training row."""

    @property
    def training_rows(self):
        rows = zip(self.text_rows, self.labels, strict=False)
        return [row | {"hit": label} for row, label in rows]


def make_untidy_table(rng, kind_name, training_count=36, new_count=24):
    """Return a table whose labels depend on a column of `kind_name` and on a random other one."""
    all_kinds = make_column_kinds(rng)
    kind_names = [kind_name, rng.choice(list(all_kinds))]
    kinds = dict(zip(rng.sample(NAMES, 2), map(all_kinds.get, kind_names), strict=True))
    typed_rows = [{} for _ in range(training_count + new_count)]
    text_rows = [{} for _ in typed_rows]
    for name, kind in kinds.items():
        # Some values of a large domain occur only in the new rows.
        seen_values = kind.values[: max(3, len(kind.values) // 2 + 2)]
        values = seen_values + rng.choices(seen_values, k=training_count - len(seen_values))
        if rng.random() < 0.5:
            values[-4:] = [None] * 4
        rng.shuffle(values)
        values += rng.choices(kind.values, k=new_count)
        for value, typed_row, text_row in zip(values, typed_rows, text_rows, strict=True):
            typed_row[name] = value
            text_row[name] = rng.choice(kind.blanks) if value is None else kind.spell(rng, value)
    first_name, second_name = kinds
    first_bits = {value: rng.random() < 0.5 for value in [None, *kinds[first_name].values]}
    first_bits |= dict(zip(kinds[first_name].values, [True, False], strict=False))
    exception = rng.choice(typed_rows[:training_count])[second_name]
    labels = [
        "yes" if first_bits[row[first_name]] != (row[second_name] == exception) else "no"
        for row in typed_rows[:training_count]
    ]
    return UntidyTable(kinds, typed_rows, text_rows, labels)


def check_sql(database, table, format_sql, evaluate_sql, expected):
    """Check `format_sql(dialect)` on the typed and the text columns of `table`."""
    column_types = {name: kind.sql_type for name, kind in table.kinds.items()}
    database.load_rows(column_types, [row.values() for row in table.typed_rows])
    is_portable = database.dialect != "mysql"
    for dialect in [database.dialect] + [None] * is_portable:
        assert evaluate_sql(format_sql(dialect)) == expected, format_sql(dialect)
    text_rows = [row.values() for row in table.text_rows]
    if not is_portable:
        # MySQL converts text itself, if it is in the canonical form and a blank is NULL.
        if not all(kind.is_canonical for kind in table.kinds.values()):
            return
        pairs = zip(table.text_rows, table.typed_rows, strict=True)
        text_rows = [[None if typed[n] is None else row[n] for n in row] for row, typed in pairs]
    database.load_rows(dict.fromkeys(table.kinds, "TEXT"), text_rows)
    sql = format_sql(None if is_portable else database.dialect)
    assert evaluate_sql(sql) == expected, sql


KIND_NAMES = list(make_column_kinds(random.Random(0)))
