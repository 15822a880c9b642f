"""Fuzz the parsers that kbsearch wrote itself. Sets up all that it needs.

Each target runs under atheris, with caps on time and memory, and then on long repetitions of its own syntax,
to find text whose cost grows faster than its length. Keep what either finds as a test in tests/test_fuzzed.py.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from environment import BIN, ROOT, UV, prepare

TARGETS = ("terms", "snippets", "filters", "front_matter", "markdown", "mdx", "html", "csv", "rst")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--seconds", type=int, default=60, help="for each target and each of the two searches")
    arguments = parser.parse_args()
    prepare("--all-extras")
    os.environ["PYTHONPATH"] = str(ROOT / "scripts")
    python: list[str | Path] = [
        UV,
        "run",
        "--quiet",
        "--no-project",
        "--python",
        BIN / "python",
        "--with=atheris",
        "python",
    ]
    failed = [
        f"{target} ({search})"
        for target in arguments.only
        for search in ("guided", "growth")
        if subprocess.call([*python, "-m", f"fuzzing.{search}", target, str(arguments.seconds)])
    ]
    print(f"Found faults in: {', '.join(failed)}" if failed else "Found nothing.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
