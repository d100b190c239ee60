"""CuPy makes its cache folder as it is imported, and fails if it cannot write there."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from hopsolve import caches

_CUPYS_DEFAULT = "~/.cupy/kernel_cache"


def choose() -> None:
    """Give CuPy a folder that this user alone can write to, or else none. Call it before importing CuPy."""
    folders = []
    with suppress(RuntimeError):  # the user has no home folder
        folders.append(caches.real(os.environ.get("CUPY_CACHE_DIR") or Path(_CUPYS_DEFAULT).expanduser()))
    if "cupy" not in sys.modules:  # otherwise its folder is settled
        folders += caches.folders("cupy")
    for folder in folders:
        with suppress(OSError):
            caches.prepare(folder)
            os.environ["CUPY_CACHE_DIR"] = str(folder)
            return
    os.environ["CUPY_CACHE_IN_MEMORY"] = "1"
    os.environ["CUPY_CACHE_DIR"] = os.sep  # it must exist, though nothing is kept there
