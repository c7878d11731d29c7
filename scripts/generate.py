"""Writes arbiter/v1 from protos/. With --check, fails if the committed code has drifted instead."""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = Path("arbiter/v1")


def compile_protos(out: Path) -> None:
    plugins = Path(sys.executable).parent
    protos = sorted((ROOT / "protos").rglob("*.proto"))
    services = [proto for proto in protos if proto.stem.endswith("_service")]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={ROOT / 'protos'}"]
    for sources, code, stubs in (protos, "python", "mypy"), (services, "grpc_python", "mypy_grpc"):
        options = [
            f"--plugin=protoc-gen-{stubs}={plugins / f'protoc-gen-{stubs}'}",
            f"--{code}_out={out}",
            f"--{stubs}_out=quiet:{out}",
        ]
        subprocess.run([*protoc, *options, *sources], check=True)


def generated_in(root: Path) -> dict[Path, bytes]:
    return {file.relative_to(root): file.read_bytes() for file in (root / PACKAGE).glob("*_pb2*")}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        compile_protos(Path(scratch))
        fresh = generated_in(Path(scratch))
    committed = generated_in(ROOT)
    drifted = sorted(
        path for path in fresh.keys() | committed.keys() if fresh.get(path) != committed.get(path)
    )
    if drifted and "--check" in sys.argv:
        sys.exit(f"Out of date, so run `make generate`: {', '.join(map(str, drifted))}")
    for path in drifted:
        if path in fresh:
            (ROOT / path).write_bytes(fresh[path])
        else:
            (ROOT / path).unlink()


if __name__ == "__main__":
    main()
