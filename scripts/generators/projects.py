"""The files of each project. Each has what its generator treats in a way of its own."""

import json
from typing import NamedTuple

SITE = "https://example.com"
HEADINGS = [
    "Setup & usage",
    "Café",
    "Usage",
    "Usage",
    "परिचय",
    "动态路由",
    "What's new in 2.1?",
    "The `--force` flag",
    "`max_result_window`",
    "A *b* and [c](https://example.com/c)",
    "1. First: (step) / two",
    "Before -- after",
    "Ends with a mark !",
    "Emoji 🎉 here",
]
BODY = "Intro.\n\n" + "".join(f"## {heading}\n\nText.\n\n" for heading in HEADINGS)


class Project(NamedTuple):
    files: dict[str, str]
    # The folder of the pages.
    content: str


def page(body: str = "## Part\n\nText.\n", **fields: object) -> str:
    return (
        "---\n" + "".join(f"{k}: {json.dumps(v)}\n" for k, v in ({"title": "Page"} | fields).items()) + f"---\n\n{body}"
    )


def pages(folder: str, names: str) -> dict[str, str]:
    return {f"{folder}/{name}".lstrip("/"): page() for name in names.split("|")}


def mkdocs(config: str) -> Project:
    shared = f"site_name: A\nsite_url: {SITE}\nexclude_docs: private/\ndraft_docs: wip.md\n"
    names = "index.md|README.md|a/README.md|a/Getting Started.md|a/v1.2.md|_under.md|private/a.md|wip.md|templates/a.md"
    own = {"docs/all.md": page(f"# Top\n\n{BODY}## Chosen {{#own}}\n\nText.\n", slug="unused")}
    return Project({"mkdocs.yml": shared + config, **pages("docs", names), **own}, "docs")


_UNICODE_SLUGS = """use_directory_urls: false
markdown_extensions:
  - attr_list
  - md_in_html
  - toc:
      slugify: !!python/object/apply:pymdownx.slugs.slugify
        kwds: {case: lower}
"""

_DOCUSAURUS = Project(
    {
        "docusaurus.config.js": f"""export default {{
  title: 'A', url: '{SITE}', baseUrl: '/', onBrokenLinks: 'ignore', onBrokenAnchors: 'ignore',
  markdown: {{format: 'detect', hooks: {{onBrokenMarkdownLinks: 'ignore', onBrokenMarkdownImages: 'ignore'}}}},
  presets: [['classic', {{docs: {{routeBasePath: 'manual'}}, blog: {{onUntruncatedBlogPosts: 'ignore'}}}}]],
}};""",
        "versions.json": '["2.0", "1.0"]',
        **pages("docs", "index.md|_partial.mdx|_parts/a.md|a/README.md|b/b.md|c/Getting Started.md|1.5-notes.md"),
        **pages("", "versioned_docs/version-2.0/a.md|versioned_docs/version-1.0/a.md|src/pages/about.md"),
        **pages("blog", "2024-01-02-hello.md|2024-03-04-folder/index.md"),
        "blog/2024-05-06-named.md": page(slug="welcome"),
        "docs/01-guides/02-install.md": page(id="setup"),
        "docs/01-guides/03-root.md": page(slug="/top/level"),
        "docs/01-guides/04-near.md": page(slug="../up"),
        "docs/01-guides/05-kept.md": page(parse_number_prefixes=False),
        "docs/draft.md": page(draft=True),
        "docs/all.mdx": page(
            f"# Top\n\nText.\n\n{BODY}## Chosen {{#own}}\n\nText.\n\n## Too {{/* #too */}}\n\nText.\n"
        ),
    },
    "",
)

_HUGO = Project(
    {
        "hugo.toml": f"""baseURL = "{SITE}/"
disableKinds = ["taxonomy", "term"]
[permalinks]
posts = "/:year/:month/:slug/"
[languages.en]
weight = 1
[languages.fr]
weight = 2
""",
        **{f"layouts/_default/{kind}.html": "{{ .Content }}" for kind in ("single", "list")},
        **pages("content", "_index.md|Guides/_index.md|Guides/Getting Started.md|Guides/Q&A, café.md|install.md"),
        **pages("content", "install.fr.md|bundle/index.md|bundle/part.md|v1.2.md|internal/a.md"),
        "content/internal/_index.md": page(cascade={"draft": True}),
        "content/Guides/moved.md": page(url="legacy/old"),
        "content/Guides/named.md": page(slug="Other Name"),
        "content/posts/a.md": page(date="2024-01-02", title="Hello World"),
        "content/later.md": page(date="2999-01-01"),
        # Older releases, such as Debian's, put the address of a link in a heading into its anchor.
        "content/all.md": page(f"{BODY.replace('[c](https://example.com/c)', 'c')}## Chosen {{#own}}\n\nText.\n"),
    },
    "content",
)

_JEKYLL = Project(
    {
        "_config.yml": f"""url: {SITE}
exclude: [private]
collections:
  guides: {{output: true, permalink: "/:collection/:name/"}}
  api: {{output: true}}
  notes: {{output: false}}
defaults:
  - {{scope: {{path: _api/wip}}, values: {{published: false}}}}
  - {{scope: {{path: pretty}}, values: {{permalink: "/:path/:basename/"}}}}
""",
        **pages("", "index.md|a/index.md|a/Getting Started.md|_under.md|private/a.md|_api/wip/a.md|pretty/a.md"),
        **pages("", "_guides/deep/Set Up.md|_api/v1/users.md|_notes/a.md|_posts/2024-01-02-hello.md"),
        **pages("", "news/_posts/2024-03-04-Big Day.md|_posts/2999-01-01-later.md|_posts/undated.md"),
        "_posts/2024-05-06-filed.md": page(categories="Tips tricks", slug="own", date="2024-05-07 10:00:00"),
        "moved.md": page(permalink="/legacy/old/"),
        "all.md": page(f"{BODY}## Chosen\n{{: #own}}\n\nText.\n"),
    },
    "",
)

_STARLIGHT = Project(
    {
        "astro.config.mjs": """import starlight from '@astrojs/starlight';
export default {integrations: [starlight({title: 'A', pagefind: false})]};""",
        "src/content.config.ts": """import {defineCollection} from 'astro:content';
import {docsLoader} from '@astrojs/starlight/loaders';
import {docsSchema} from '@astrojs/starlight/schema';
export const collections = {docs: defineCollection({loader: docsLoader(), schema: docsSchema()})};""",
        **pages("src/content/docs", "index.md|a/index.mdx|A b/Getting Started.md|v1.2.md|_partial.md|_parts/a.md"),
        "src/content/docs/guides/intro.md": page(slug="guides/start"),
        "src/content/docs/draft.md": page(draft=True),
        "src/content/docs/all.md": page(BODY),
        "src/content/docs/all-too.mdx": page(BODY),
    },
    "src/content/docs",
)

_RST = "Top\n===\n\n" + "".join(f"{h}\n{'-' * 60}\n\nText.\n\n" for h in HEADINGS if not {*h} & {*"`["})
_SPHINX = Project(
    {
        "conf.py": """project = "A"
extensions = ["myst_parser"]
exclude_patterns = ["built", "private/**", "**.inc.rst"]
""",
        **dict.fromkeys(("index.rst", "a/Getting Started.rst", "private/a.rst", "a/b.inc.rst"), _RST),
        "api.rst": """API
===

.. _label:

The :func:`run` call
--------------------

.. module:: shop

.. class:: Cart

   .. method:: total(tax=0)

      Sums.

.. envvar:: SHOP_HOME

.. option:: --force

.. glossary::

   line item
      A row.
""",
        "all.md": f"# Top\n\n{BODY}",
    },
    "",
)

PROJECTS = {
    "mkdocs": mkdocs("markdown_extensions: [attr_list, md_in_html]\n"),
    "mkdocs-unicode": mkdocs(_UNICODE_SLUGS),
    "docusaurus": _DOCUSAURUS,
    "hugo": _HUGO,
    "jekyll": _JEKYLL,
    "starlight": _STARLIGHT,
    "sphinx": _SPHINX,
}
