"""Set up `.venv` from the lock file, with nothing but Python."""

import hashlib
import importlib.util
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / ".venv/bin"
UV = ROOT / ".venv/uv/bin/uv"
_UV_RELEASE = "uv==0.14.0"
_OLDEST_PYTHON = (3, 10)
_PIP_WHEEL = (
    "https://files.pythonhosted.org/packages/"
    "44/3c/d717024885424591d5376220b5e836c2d5293ce2011523c9de23ff7bf068/pip-25.3-py3-none-any.whl"
)
_PIP_SHA256 = "9655943313a94722b7774661c21049070f6bbb0a1516bf02f7c8d5d9201514cd"


def prepare(*options: str) -> None:
    """Install kbsearch in place. The options are those of `uv sync`."""
    if sys.version_info[:2] < _OLDEST_PYTHON:
        sys.exit("kbsearch needs Python 3.10 or later. Run this with a newer one.")
    try:
        if not (BIN / "python").exists():
            subprocess.run([sys.executable, "-m", "venv", "--without-pip", BIN.parent], check=True)
        if not UV.exists():
            print("Setting up .venv ...", file=sys.stderr)
            with tempfile.TemporaryDirectory() as scratch:
                install = ["install", "--quiet", "--upgrade", "--root-user-action=ignore", _UV_RELEASE]
                subprocess.run([*_pip(Path(scratch)), *install, "--target", UV.parent.parent], check=True)
        sync = ["sync", "--quiet", "--frozen", "--inexact", "--python", str(BIN / "python"), *options]
        subprocess.run([UV, *sync], cwd=ROOT, check=True)
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"Setting up .venv failed: {error} Check the network, and run this again.")


def _pip(scratch: Path) -> list[str]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    # Debian's Python comes without pip, which can run straight from its wheel.
    with urllib.request.urlopen(_PIP_WHEEL) as response:
        wheel = response.read()
    if hashlib.sha256(wheel).hexdigest() != _PIP_SHA256:
        raise OSError("pip did not arrive intact.")
    (scratch / "pip.whl").write_bytes(wheel)
    return [str(BIN / "python"), str(scratch / "pip.whl/pip")]
