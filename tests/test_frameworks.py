"""The manual's retrievers, with the real packages. Those are laid over .venv for the run, and never installed in it."""

import os
import re
import subprocess
import sys

import pytest

from environment import ROOT, UV
from kbsearch import Document

PACKAGES = ("langchain-core", "llama-index-core", "haystack-ai")


@pytest.mark.slow
def test_each_retriever_finds_the_passage(knowledge_base, kbsearch_url):
    knowledge_base.save(Document(id="refunds", title="Refunds", text="Five days.", url="https://example.com/refunds"))
    page = (ROOT / "docs/frameworks.md").read_text()
    code = "".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    assert code.count("\nassert ") == len(PACKAGES)
    code = code.replace("handbook", knowledge_base.name).replace("http://localhost:9200", kbsearch_url)
    command = [UV, "run", "--quiet", "--no-project", "--python", sys.executable, *(f"--with={p}" for p in PACKAGES)]
    environment = os.environ | {"HAYSTACK_TELEMETRY_ENABLED": "False"}
    run = subprocess.run([*command, "python", "-c", code], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
