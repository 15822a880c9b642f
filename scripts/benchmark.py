"""Run kbsearch beside its rivals, on the local engine. Sets up all that it needs.

docs/figures.md describes the data folder, the method and the results.
"""

import argparse
import os
from pathlib import Path

from environment import BIN, ROOT, UV, prepare

PARTS = ("ranking", "ingest", "search", "workloads", "scale", "hybrid")
# Laid over .venv for the run, and never installed in it.
RIVALS = ("langchain-text-splitters==1.2.0", "haystack-ai==3.4.1", "opensearch-haystack==9.0.0")
HYBRID_RIVAL = "sentence-transformers==6.3.0"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--chart", type=Path, help="draw ranking, ingest and search to this SVG file")
    arguments = parser.parse_args()
    if not (arguments.data / "misspellings.tsv").is_file():
        parser.error(f"{arguments.data} is not the data folder. docs/figures.md says what it must hold.")
    prepare("--all-extras")
    packages = [*RIVALS, "matplotlib", *[HYBRID_RIVAL] * ("hybrid" in arguments.only)]
    run = [str(UV), "run", "--quiet", "--no-project", "--python", str(BIN / "python")]
    run += [f"--with={package}" for package in packages]
    run += ["python", "-u", "-m", "benchmarks", str(arguments.data), str(arguments.chart or ""), *arguments.only]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Commands are timed as they start once installed.
    os.environ |= {"PYTHONPATH": str(ROOT / "scripts"), "HAYSTACK_TELEMETRY_ENABLED": "False"}
    os.execv(UV, run)


if __name__ == "__main__":
    main()
