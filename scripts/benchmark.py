"""Run kbsearch beside its rivals, on the local engine. Sets up all that it needs.

docs/figures.md describes the data folder, the method and the results.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from environment import BIN, ROOT, UV, prepare

# What the parts need. It is laid over .venv for the run, and never installed in it.
PACKAGES = {
    ("ranking", "ingest", "saves", "search", "interfaces", "workloads", "scale"): (
        "langchain-text-splitters==1.2.0",
        "haystack-ai==3.4.1",
        "opensearch-haystack==9.0.0",
        "matplotlib",
    ),
    ("short",): ("pagefind[extended]==1.5.2",),
    # Apart, or Haystack would load its torch and be charged for the memory.
    ("hybrid",): ("sentence-transformers==6.3.0", "langchain-community==0.4.2"),
}
PARTS = [part for parts in PACKAGES for part in parts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--chart", type=Path, help="draw ranking, ingest and search to this SVG file")
    arguments = parser.parse_args()
    if not (arguments.data / "misspellings.tsv").is_file():
        parser.error(f"{arguments.data} is not the data folder. docs/figures.md says what it must hold.")
    prepare("--all-extras")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Commands are timed as they start once installed.
    os.environ |= {"PYTHONPATH": str(ROOT / "scripts"), "HAYSTACK_TELEMETRY_ENABLED": "False"}
    for parts, packages in PACKAGES.items():
        if chosen := [part for part in parts if part in arguments.only]:
            run: list[str | Path] = [UV, "run", "--quiet", "--no-project", "--python", BIN / "python"]
            run += [f"--with={package}" for package in packages]
            run += ["python", "-u", "-m", "benchmarks", arguments.data, arguments.chart or "", *chosen]
            if status := subprocess.call(run):
                sys.exit(status)


if __name__ == "__main__":
    main()
