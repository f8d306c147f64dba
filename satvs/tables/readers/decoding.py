"""Opening of input files as binary and text streams."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

lazy import chardet

from satvs.errors import InputError
from satvs.files import PathLike
from satvs.messages import Option, format_suggestion, log_warning

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


@contextmanager
def open_binary(path: PathLike) -> Iterator[BinaryIO]:
    """Open `path`, or standard input for `-`, as a seekable binary stream."""
    try:
        if path == "-":
            yield io.BytesIO(sys.stdin.buffer.read())
        else:
            with Path(path).open("rb") as stream:
                yield stream if stream.seekable() else io.BytesIO(stream.read())
    except FileNotFoundError:
        siblings = (str(file) for file in Path(path).parent.glob("*"))
        raise InputError(f"{path}: no such file{format_suggestion(str(path), siblings)}") from None
    except TimeoutError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@contextmanager
def open_text(stream: BinaryIO, source: str, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """Decode `stream` with universal newlines. If `encoding` is None, chardet detects it."""
    try:
        name = codecs.lookup(encoding or _detect_encoding(stream, source)).name
        stream.seek(0)
        text = io.TextIOWrapper(stream, "utf-8-sig" if name in ("ascii", "utf-8") else name)
    except LookupError:
        raise InputError(t"{Option('encoding')}: there is no text encoding {encoding!r}") from None
    try:
        yield text
    except UnicodeError:
        raise InputError(t"{source} is not {name} text; specify {Option('encoding')}") from None
    finally:
        text.detach()


def _detect_encoding(stream: BinaryIO, source: str) -> str:
    # Without a size, `read` joins the buffered bytes with the rest, which copies the file.
    byte_count = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    encoding = chardet.detect(
        stream.read(byte_count),
        # With a smaller bound, chardet's compiled `data[:max_bytes]` copies the file twice.
        max_bytes=sys.maxsize,
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InputError(
            t"{source} is not UTF-8, UTF-16 or Windows-1252 text; specify {Option('encoding')}"
        )
    if encoding == "cp1252":
        log_warning(
            t"{source} is read as Windows-1252; {Option('encoding')} names another encoding"
        )
    return encoding
