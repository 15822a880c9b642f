"""Set up `.venv` from the lock file, with nothing but Python."""

import importlib.util
import json
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / ".venv/bin"
_UV = "uv==0.14.0"
_OLDEST_PYTHON = (3, 10)


def prepare(*options: str) -> None:
    """Install kbsearch in place. The options are those of `uv sync`."""
    if sys.version_info[:2] < _OLDEST_PYTHON:
        sys.exit("kbsearch needs Python 3.10 or later. Run this with a newer one.")
    tools = ROOT / ".venv/uv"
    try:
        if not (BIN / "python").exists():
            subprocess.run([sys.executable, "-m", "venv", "--without-pip", BIN.parent], check=True)
        if not (tools / "bin/uv").exists():
            print("Setting up .venv ...", file=sys.stderr)
            with tempfile.TemporaryDirectory() as scratch:
                install = ["install", "--quiet", "--upgrade", "--root-user-action=ignore", "--target", str(tools), _UV]
                subprocess.run([*_pip(Path(scratch)), *install], check=True)
        sync = ["sync", "--quiet", "--frozen", "--inexact", "--python", str(BIN / "python"), *options]
        subprocess.run([tools / "bin/uv", *sync], cwd=ROOT, check=True)
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"Setting up .venv failed: {error} Check the network, and run this again.")


def _pip(scratch: Path) -> list[str]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    # Debian's Python comes without pip, which can run straight from its wheel.
    with urllib.request.urlopen("https://pypi.org/pypi/pip/25.0.1/json") as response:
        url = next(file["url"] for file in json.load(response)["urls"] if file["url"].endswith(".whl"))
    wheel, _ = urllib.request.urlretrieve(url, scratch / "pip.whl")
    return [str(BIN / "python"), f"{wheel}/pip"]
