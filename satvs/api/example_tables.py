"""Listing and copying of the example tables that ship with satvs."""

from pathlib import Path

from satvs.errors import InputError
from satvs.examples import EXAMPLES, get_example_files
from satvs.files import PathLike, open_atomic


def list_examples() -> dict[str, str]:
    """Return the description of each example, by name."""
    return dict(EXAMPLES)


def write_example(name: str, output_directory: PathLike = ".") -> list[Path]:
    """Copy the table and schema of example `name`. Never replace a file with other content."""
    contents = {
        Path(output_directory, file.name): file.read_text("utf-8")
        for file in get_example_files(name)
    }
    try:
        for path, text in contents.items():
            if path.exists() and (not path.is_file() or path.read_text("utf-8", "replace") != text):
                raise InputError(f"{path} exists and differs; move it, or name another directory")
        Path(output_directory).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot write to the directory {output_directory}: {error.strerror}"
        ) from None
    for path, text in contents.items():
        if not path.exists():
            with open_atomic(path) as stream:
                stream.write(text)
    return list(contents)
