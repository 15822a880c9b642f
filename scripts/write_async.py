"""Write the async classes from the blocking ones, so that both have real signatures and neither is kept by hand."""

import re
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "kbsearch"
MODULES = ("view.py", "knowledge_base.py")

_RULES = {
    r'\A"""(.*)"""': r'"""\1 This file is written by scripts/write_async.py."""',
    r"\b(KnowledgeBase|KnowledgeBaseView|Runner)\b": r"Async\1",
    r"kbsearch\.view\b": "kbsearch.async_view",
    r"def (?!__init__|scoped)": "async def ",
    r"__(enter|exit)__": r"__a\1__",
    r"self\.(_runner\.run|close)\(": r"await self.\1(",
}


def async_twin(module: str) -> str:
    code = (PACKAGE / module).read_text()
    for pattern, replacement in _RULES.items():
        code = re.sub(pattern, replacement, code)
    for step in (["check", "--select=I", "--fix"], ["format"]):
        command = [sys.executable, "-m", "ruff", *step, "--quiet", f"--stdin-filename={PACKAGE / module}"]
        code = subprocess.run(command, input=code, capture_output=True, text=True, check=True).stdout
    return code


if __name__ == "__main__":
    for name in MODULES:
        (PACKAGE / f"async_{name}").write_text(async_twin(name))
