"""Run one target under atheris. It stops at the first fault, and saves that input to a file that it names."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["kbsearch"]):
    import kbsearch.reading.formats.markdown
    import kbsearch.reading.formats.rst  # noqa: F401
    from fuzzing.targets import TARGETS

CAPS = ["-timeout=5", "-rss_limit_mb=1024", "-max_len=2048"]


def main(name: str, seconds: str) -> None:
    check, pieces = TARGETS[name]
    folder = Path(tempfile.mkdtemp(prefix=f"kbsearch-fuzz-{name}-"))
    escaped = ("".join(f"\\x{byte:02x}" for byte in piece.encode()) for piece in pieces)
    (folder / "pieces").write_text("".join(f'"{piece}"\n' for piece in escaped))
    options = [f"-max_total_time={seconds}", f"-dict={folder}/pieces", f"-artifact_prefix={folder}/", "-verbosity=0"]
    atheris.Setup([name, *CAPS, *options, "-print_final_stats=1"], lambda data: check(data.decode(errors="ignore")))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
