"""The example tables that ship with satvs: a CSV file and a schema file each."""

from pathlib import Path

from satvs.errors import InputError
from satvs.messages import format_list, format_suggestion

EXAMPLES = {
    "enjoysport": "Days on which a sport is enjoyed (Mitchell, Machine Learning, table 2.1)",
    "sky": "Three days that no conjunction fits (Mitchell, section 2.7.1)",
    "shapes": "Small circles; the first rows are negative (a common course exercise)",
    "economy-car": "Japanese economy cars (Rich and Knight, Artificial Intelligence)",
    "playtennis": "Fourteen mornings that need several terms (Quinlan, 1986)",
    "restaurant": "Whether to wait for a table (Russell and Norvig, Artificial Intelligence)",
    "rectangles": "Points in a rectangle of integers (Mitchell, exercise 2.4)",
}


def get_example_files(name: str) -> tuple[Path, Path]:
    """Return the paths of the table and the schema of example `name`."""
    if name not in EXAMPLES:
        hint = format_suggestion(str(name), EXAMPLES)
        raise InputError(f"there is no example {name!r}, only {format_list(EXAMPLES)}{hint}")
    directory = Path(__file__).parent
    return directory / f"{name}.csv", directory / f"{name}.toml"
