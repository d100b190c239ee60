"""Writes and removes files, with errors that name them."""

import os
from contextlib import suppress
from pathlib import Path

from hopsolve_api.errors import InputError


def write_whole(file: Path, content: bytes) -> None:
    """Readers see the old content or the new, never a part."""
    unfinished = file.with_name(f".{os.urandom(8).hex()}.unfinished")
    try:
        unfinished.write_bytes(content)
        unfinished.replace(file)
    except OSError as error:
        with suppress(OSError):
            unfinished.unlink()
        raise InputError(f"{file} cannot be written: {error.strerror}") from None


def remove(file: Path) -> None:
    try:
        file.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{file} cannot be removed: {error.strerror}") from None
