"""The smallest project for a generator, with the manual's lines for the search box pasted into it."""

import re

from environment import ROOT

_PROJECTS = {
    "mkdocs": {"mkdocs.yml": "site_name: Manual\n", "docs/index.md": "# Welcome\n"},
    "sphinx": {"conf.py": 'project = "Manual"\n', "index.rst": "Welcome\n=======\n"},
    "docusaurus": {"src/pages/index.md": "# Welcome\n"},
}


def pasted(generator: str, server: str, kb: str) -> dict[str, str]:
    """By file name. In the manual, a line that ends with a file's name comes before what is added to that file."""
    sections = (ROOT / "docs/box.md").read_text("utf-8").split("\n### ")
    own = next(section for section in sections if section.lower().startswith(generator)).partition("\n## ")[0]
    files = dict(_PROJECTS[generator])
    for name, code in re.findall(r"`([^`\n]+)`:\n\n```\w+\n(.*?)^```", own, re.DOTALL | re.MULTILINE):
        code = code.replace("https://search.example.com", server).replace('kb="docs"', f'kb="{kb}"')
        files[name] = files.get(name, "") + code
    if generator == "mkdocs":  # Or the theme would load its highlighter from another site.
        files["mkdocs.yml"] = files["mkdocs.yml"].replace("theme:\n", "theme:\n  highlightjs: false\n")
    return files
