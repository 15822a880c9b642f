"""Index a folder on the local engine and search it. Sets up all that it needs."""

import argparse
import hashlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

from environment import BIN, ROOT, prepare


def kbsearch(*arguments: str) -> int:
    command = [*arguments, "--local"]
    print(f"\n$ .venv/bin/kbsearch {shlex.join(command)}", flush=True)
    return subprocess.call([BIN / "kbsearch", *command])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "docs", help="default: kbsearch's own docs")
    parser.add_argument("query", nargs="?", default="how to configrue synonyms")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    prepare("--no-dev", "--extra", "local", "--extra", "documents")
    # A knowledge base for each folder, since so many are called docs.
    label = re.sub(r"[^a-z0-9]+", "", folder.name.lower())[:30]
    name = f"demo-{label}-{hashlib.sha256(bytes(folder)).hexdigest()[:4]}"
    ingested = kbsearch("ingest", name, str(folder), "--prune")
    if ingested == 2:  # Wrong usage. After 1, the files that could be read are there to search.
        return ingested
    searched = kbsearch("search", name, arguments.query, "--size", "3")
    print("\nThe engine stays up. Stop it with: .venv/bin/kbsearch local stop")
    return ingested or searched


if __name__ == "__main__":
    sys.exit(main())
