"""Run each real generator. Hugo, Jekyll and npm must be on the PATH, and the rest is installed for the run."""

import os
import subprocess
import sys
from pathlib import Path

from environment import UV

OUTPUT = "built"
_PYTHON = [str(UV), "run", "--quiet", "--no-project", "--isolated", "--python", sys.executable]
_NPM = ["npm", "install", "--no-audit", "--no-fund", "--silent"]
_MKDOCS = ["--with=mkdocs==1.6.1", "--with=pymdown-extensions", "python", "-m", "mkdocs", "build", "-q", "-d", OUTPUT]
_DOCUSAURUS = [f"@docusaurus/{name}@3.10.2" for name in ("core", "preset-classic")]
COMMANDS = {
    "mkdocs": [[*_PYTHON, *_MKDOCS]],
    "sphinx": [[*_PYTHON, "--with=sphinx", "--with=myst-parser", "python", "-m", "sphinx", "-q", ".", OUTPUT]],
    "hugo": [["hugo", "--quiet", "-d", OUTPUT]],
    "jekyll": [["jekyll", "build", "--quiet", "-d", OUTPUT]],
    "docusaurus": [
        [*_NPM, *_DOCUSAURUS, "react@19", "react-dom@19"],
        ["npx", "docusaurus", "build", "--no-minify", "--out-dir", OUTPUT],
    ],
    # The last release of Astro that runs on Node.js 20.
    "starlight": [[*_NPM, "astro@5", "@astrojs/starlight@0.37"], ["npx", "astro", "build", "--outDir", OUTPUT]],
}


def build(generator: str, folder: Path) -> Path:
    """Returns the folder of the built site."""
    environment = os.environ | {"ASTRO_TELEMETRY_DISABLED": "1", "NO_UPDATE_NOTIFIER": "1", "LC_ALL": "C.UTF-8"}
    if COMMANDS[generator][0][0] == "npm":
        (folder / "package.json").write_text('{"private": true}')
    for command in COMMANDS[generator]:
        run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if run.returncode:
            sys.exit(f"Building with {generator} failed:\n{run.stdout[-2000:]}{run.stderr[-2000:]}")
    return folder / OUTPUT
