"""The bytes and the text of a file or of standard input."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

from hopsolve_api.errors import InputError

FilePath = str | PathLike[str]

MAX_FILE_BYTES = 1 << 30
_CHUNK_BYTES = 1 << 16
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that decodes the whole file wins


class Source:
    def __init__(self, name: str, content: bytes) -> None:
        self.name, self.content = name, content
        self.suffix = Path(name.lower().removesuffix(".gz")).suffix

    @property
    def is_workbook(self) -> bool:
        """Whether this is a zip archive, or the container of old and of encrypted Excel files."""
        return self.content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))

    @cached_property
    def text(self) -> str:
        from charset_normalizer import from_bytes  # slow to import, and most programs read no file

        # Judging how natural the text looks misreads short names, so it gets one character to judge by.
        decoded = from_bytes(self.content, steps=1, chunk_size=1, threshold=10, cp_isolation=_ENCODINGS).best()
        if decoded is None:
            raise InputError("this is not a text file in UTF-8, UTF-16 or Windows-1252")
        text = str(decoded)
        return "" if text.isspace() else text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def head(self) -> str:
        """The start of the text without comments: enough to recognise a layout by."""
        return "\n".join(line.partition("#")[0][:200] for line in self.text.split("\n", 1000)[:1000]).strip()

    def lines(self) -> list[str]:
        """The lines without comments."""
        return [line.partition("#")[0] for line in self.text.split("\n")]


@contextmanager
def opened(path: FilePath) -> Iterator[Source]:
    """Yield a file's content, and put its name before any error raised meanwhile."""
    file = _file(path)
    try:
        if str(path) == "-":
            content = _within_limit(sys.stdin.buffer)
        else:
            require_size(file.stat().st_size)
            with file.open("rb") as stream:
                content = _within_limit(stream)
        if content.startswith(b"\x1f\x8b"):
            import gzip

            with library("gzip"), gzip.open(BytesIO(content)) as unpacked:
                content = _within_limit(unpacked)
        yield Source(file.name, content)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except MemoryError:
        raise InputError(f"{file}: the content is too large for the memory available") from None
    except InputError as error:
        raise in_file(path, error) from None


def in_file(path: FilePath, error: InputError) -> InputError:
    """The same kind of error, with the file's name before its message."""
    return type(error)(f"{_file(path)}: {error}")


def _file(path: FilePath) -> Path:
    return Path("stdin" if str(path) == "-" else path)


def require_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError("the content is larger than the limit of 1 GiB")


def _within_limit(stream: Any) -> bytes:
    content = BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        require_size(content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()


@contextmanager
def library(format: str) -> Iterator[None]:
    """Surround a library's parser. On damaged input these raise errors of any type."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except ImportError as error:
        raise InputError(f"reading {format} needs {error.name}, which the client's formats extra installs") from None
    except Exception as error:
        raise InputError(f"this is not a valid {format} file: {str(error)[:200] or type(error).__name__}") from None
