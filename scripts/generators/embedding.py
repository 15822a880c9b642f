"""The smallest project for a generator, with the manual's lines for the search box pasted into it."""

import re

from environment import ROOT

_PROJECTS = {
    "mkdocs": {"mkdocs.yml": "site_name: Manual\n", "docs/index.md": "# Welcome\n"},
    "sphinx": {"conf.py": 'project = "Manual"\n', "index.rst": "Welcome\n=======\n"},
    "docusaurus": {"src/pages/index.md": "# Welcome\n"},
}


def files_in(manual: str) -> dict[str, str]:
    """By file name. In the manual, a line that ends with a file's name comes before what is added to that file."""
    return dict(re.findall(r"`([^`\n]+)`:\n\n```\w+\n(.*?)^```", manual, re.DOTALL | re.MULTILINE))


def offline(files: dict[str, str]) -> dict[str, str]:
    """Or MkDocs' theme would load its highlighter from another site."""
    return {name: code.replace("theme:\n", "theme:\n  highlightjs: false\n") for name, code in files.items()}


def pasted(generator: str, server: str, kb: str) -> dict[str, str]:
    """The project's files, by name."""
    sections = (ROOT / "docs/box.md").read_text("utf-8").split("\n### ")
    own = next(section for section in sections if section.lower().startswith(generator)).partition("\n## ")[0]
    files = dict(_PROJECTS[generator])
    for name, code in files_in(own).items():
        code = code.replace("https://search.example.com", server).replace('kb="docs"', f'kb="{kb}"')
        files[name] = files.get(name, "") + code
    return offline(files)
