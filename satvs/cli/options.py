"""The options that commands share, each declared once.

A command's parameter `options` receives the `TABLE_OPTIONS` that the user passed, under their API
keywords, and `file_options` receives only the `FILE_OPTIONS`. Every command has `COMMON_FLAGS`.
"""

from typing import Annotated, Any, Literal

from typer import Argument, Option

from satvs.errors import InputError
from satvs.solvers.sat_names import SOLVERS

type CommandOptions = dict[str, Any]

Data = Annotated[
    str | None,
    Argument(metavar="[DATA]", help="A table, or - for standard input.", show_default=False),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Limit = Annotated[
    int | None, Option("--limit", min=0, metavar="N", help="Cap each list; 0 for all.")
]
Output = Annotated[str | None, Option("--output", "-o", metavar="FILE", help="Write to a file.")]
RulesOutput = Annotated[
    str | None,
    Option("--output", "-o", metavar="FILE", help="Save the rules as JSON, for satvs apply."),
]
Dialect = Annotated[
    Literal["sqlite", "duckdb", "postgres", "mysql"] | None,
    Option("--dialect", help="With --format sql: that database's plain form, for typed columns."),
]
COMMON_FLAGS = {
    "ascii": Annotated[
        bool, Option("--ascii", help="Print & | ~ in place of the symbols of logic.")
    ],
    "verbose": Annotated[
        bool, Option("--verbose", help="Log each search method and its work on standard error.")
    ],
}


def _declare_option(
    panel: str, value_type: Any, flag: str, metavar: str | None, help_text: str
) -> Any:
    """Return the annotation of an optional flag that the help lists under `panel`."""
    return Annotated[
        value_type | None,
        Option(flag, metavar=metavar, help=help_text, rich_help_panel=panel, show_default=False),
    ]


FILE_OPTIONS = {
    "sheet": _declare_option("File", str, "--sheet", "NAME", "The sheet of a workbook."),
    "delimiter": _declare_option("File", str, "--delimiter", "CHAR", "What separates the cells."),
    "header": _declare_option(
        "File", bool, "--header/--no-header", None, "Whether row one names columns."
    ),
    "encoding": _declare_option("File", str, "--encoding", "NAME", "The text encoding."),
    "na": _declare_option(
        "File", list[str], "--na", "TEXT", "A text that marks a missing value; repeatable."
    ),
}
TABLE_OPTIONS = {
    "example": _declare_option(
        "Table", str, "--example", "NAME", "A shipped table, in place of DATA."
    ),
    "target": _declare_option(
        "Table", str, "--target", "COLUMN", "The labels. Default: the last column."
    ),
    "positive": _declare_option(
        "Table", str, "--positive", "LABEL", "The label that counts as positive."
    ),
    "id": _declare_option("Table", str, "--id", "COLUMN", "The column that names the rows."),
    "ignore": _declare_option(
        "Table", list[str], "--ignore", "COLUMN", "Leave a column out; repeatable."
    ),
    "missing": _declare_option(
        "Table", Literal["value", "drop"], "--missing", None, "Blanks are a value, or drop rows."
    ),
    "schema": _declare_option(
        "Domains", str, "--schema", "FILE", "A TOML file that declares the values."
    ),
    "closed": _declare_option(
        "Domains", bool, "--closed", None, "The table's values are all there are."
    ),
    "open": _declare_option("Domains", bool, "--open", None, "Values not in the table may exist."),
    "numeric": _declare_option(
        "Domains", list[str], "--numeric", "COLUMN", "Read a column as numbers."
    ),
    "nominal": _declare_option(
        "Domains", list[str], "--nominal", "COLUMN", "Read a column as names."
    ),
    "bins": _declare_option(
        "Domains", int, "--bins", "N", "Cut each numeric or date column at its N-quantiles only."
    ),
    "language": _declare_option(
        "Hypotheses",
        Literal["conjunction", "sets", "unbiased"],
        "--language",
        None,
        "A test allows one value (the default), or any set of values; unbiased has no tests.",
    ),
    "terms": _declare_option("Hypotheses", int, "--terms", "K", "A disjunction of up to K terms."),
    "noise": _declare_option("Hypotheses", str, "--noise", "K", "Allow up to K mislabelled rows."),
    "tolerance": _declare_option(
        "Hypotheses", str, "--tolerance", "N|P%", "Allow the fewest errors plus N, or P% of rows."
    ),
    "max_attributes": _declare_option(
        "Hypotheses", int, "--max-attributes", "N", "A term constrains at most N attributes."
    ),
    "given": _declare_option(
        "Hypotheses", str, "--given", "FORMULA", "Every hypothesis implies this."
    ),
    "solver": _declare_option("Solving", str, "--solver", "NAME", f"One of {', '.join(SOLVERS)}."),
    "jobs": _declare_option("Solving", int, "--jobs", "N", "Workers; -1 for all CPUs. Default: 1."),
    "timeout": _declare_option(
        "Solving",
        float,
        "--timeout",
        "SECONDS",
        "0 for no limit. Default: 60, but none for enumerate and teach.",
    ),
    **FILE_OPTIONS,
}

DEFAULT_MAX_ITEMS = 20


def resolve_limit(limit: int | None, default: int | None = DEFAULT_MAX_ITEMS) -> int | None:
    """Return the maximum list length that `--limit` selects, or None for no maximum."""
    return default if limit is None else limit or None


def validate_format(command: str, format: str, dialect: str | None, json: bool) -> None:
    """Raise InputError if `--json` or `--dialect` contradicts `--format`."""
    if json and format != "text":
        raise InputError(f"{command} takes --json or --format, not both")
    check_dialect(format, dialect)


def validate_rule_output(
    command: str, format: str, dialect: str | None, output: str | None, json: bool
) -> None:
    """Raise InputError if the output flags of `rules` or `fit` contradict each other."""
    validate_format(command, format, dialect, json)
    if format != "text" and output is not None and not output.lower().endswith(".json"):
        raise InputError(f"-o saves the rules as JSON; to keep the {format}, end with > {output}")


def split_operands(
    options: CommandOptions, operands: list[str] | None, name: str
) -> tuple[str | None, str]:
    """Split `operands` into DATA and the operand `name`. With `--example`, DATA may be absent."""
    match operands or []:
        case [data, operand]:
            return data, operand
        case [operand] if "example" in options:
            return None, operand
    hint = "; quote an operand that contains spaces" if len(operands or []) > 2 else ""
    raise InputError(f"expected DATA and {name}, or --example NAME and {name}{hint}")


def check_dialect(format: str, dialect: str | None) -> None:
    if dialect is not None and format != "sql":
        raise InputError("--dialect requires --format sql")
