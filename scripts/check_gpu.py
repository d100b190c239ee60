"""Check and time the GPU path from a bare checkout. It needs CuPy, Numba, NumPy and SciPy, and installs nothing."""

import hashlib
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).resolve().parent.parent

# Small libraries that a solve imports, but that have no bearing on the GPU or on the answer.
_NO_LIMIT = SimpleNamespace(restore_original_limits=lambda: None)
STAND_INS = {
    "platformdirs": SimpleNamespace(user_cache_path=lambda name: Path.home() / ".cache" / name),
    "threadpoolctl": SimpleNamespace(ThreadpoolController=lambda: SimpleNamespace(limit=lambda **_: _NO_LIMIT)),
    "xxhash": SimpleNamespace(xxh3_128=hashlib.blake2s),
}


def main() -> int:
    sys.path[:0] = [str(ROOT / "solver"), str(ROOT / "clients" / "python"), str(ROOT)]
    for name, stand_in in STAND_INS.items():
        try:
            import_module(name)
        except ImportError:
            print(f"{name} is not installed, so a stand-in takes its place.")
            sys.modules[name] = stand_in
    return import_module("tests.gpu.check").main()


if __name__ == "__main__":
    sys.exit(main())
