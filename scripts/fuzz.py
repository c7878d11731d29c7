"""Fuzzes one reader of users' files. It needs `pip install atheris`.

    python -m scripts.fuzz records -max_total_time=180

The readers are those of tests/readers.py, and the flags are libFuzzer's. A failing input is kept in out/fuzz.
"""

import logging
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["arbiter", "tomllib", "google.protobuf.json_format"]):
    from tests.readers import AWKWARD, READERS, read_or_refuse


def main(name: str, flags: list[str]) -> None:
    logging.disable()
    folder = Path("out/fuzz", name)
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(READERS[name][1]):
        (folder / "corpus" / f"sample-{number}").write_bytes(sample.encode())
    words = ("".join(f"\\x{byte:02x}" for byte in word[:64]) for word in AWKWARD)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in words))
    limits = ["-max_total_time=180", "-rss_limit_mb=1024", "-timeout=5"]
    places = [f"-dict={folder}/words", f"-artifact_prefix={folder}/", f"{folder}/corpus"]
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "file")
        atheris.Setup([sys.argv[0], *limits, *flags, *places], lambda data: read_or_refuse(name, data, file))
        atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in READERS:
        sys.exit(f"Name a reader: {', '.join(READERS)}")
    main(sys.argv[1], sys.argv[2:])
