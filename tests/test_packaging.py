"""Installed outside the checkout, with no extras, it ingests and searches."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
UV = shutil.which("uv") or shutil.which("uv", path=ROOT / ".venv/uv/bin")


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.skipif(not (UV and (ROOT / ".git").exists()), reason="needs uv and a git checkout")
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed(origin, tmp_path, write, kbsearch_url, kbsearch_name):
    def must(*command):
        done = run(*command, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    if origin == "wheel":
        must(UV, "build", "--out-dir", "dist", ROOT)
    package = next(tmp_path.glob("dist/*.whl"), f"kbsearch @ git+{ROOT.as_uri()}")
    must(UV, "venv", "--python", sys.executable, "env")
    must(UV, "pip", "install", "--python", "env", package)
    kbsearch = tmp_path / "env/bin/kbsearch"
    must(kbsearch, "ingest", kbsearch_name, write({"a.md": "# Receive"}), "--url", kbsearch_url)
    assert "a.md#receive" in must(kbsearch, "search", kbsearch_name, "recieve", "--url", kbsearch_url)
    assert list(tmp_path.glob("env/lib/*/site-packages/kbsearch/py.typed"))
    for command, extra in ((["local", "status"], "local"), (["serve"], "serve")):
        done = run(kbsearch, *command, cwd=tmp_path)
        assert (done.returncode, done.stderr.count("\n"), f"kbsearch[{extra}]" in done.stderr) == (1, 1, True)
