"""Regenerate the gRPC stubs from protos/, or with --check, fail if they are stale."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
STUBS = ROOT / "clients/python/hopsolve_api/v1"


def generate() -> dict[str, str]:
    protos = sorted(path.name for path in (ROOT / "protos/hopsolve/v1").glob("*.proto"))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as folder:
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I."]
        for outputs, names in ((("python", "mypy"), protos), (("grpc_python",), ["service.proto"])):
            arguments = [f"--{output}_out={folder}" for output in outputs]
            arguments += [f"hopsolve/v1/{name}" for name in names]
            subprocess.run(protoc + arguments, cwd=ROOT / "protos", env=environment, check=True, capture_output=True)
        files = {path.name: path.read_text() for path in Path(folder, "hopsolve/v1").iterdir()}
    # Stubs import each other by the proto's path, but they ship in the client's package.
    moved = re.compile(r"hopsolve\.v1(?= import|\.\w+_pb2)")
    return {name: moved.sub("hopsolve_api.v1", text) for name, text in files.items()}


def main() -> None:
    for name, text in generate().items():
        path = STUBS / name
        if "--check" not in sys.argv:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            sys.exit(f"{name} is stale; run `make stubs`")


if __name__ == "__main__":
    main()
