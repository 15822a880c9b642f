"""Sphinx's directives that define something, rendered with the anchors that a built site gives them."""

import html
import re
from typing import Any

from docutils import nodes
from docutils.parsers.rst import Directive, directives

# It takes the place of those directives, so that Sphinx's own names stay free in an app that uses both.
DIRECTIVE = "kbsearch-definition"
DEFINING = re.compile(
    r"(?:(?:py|c|js):)?(?:function|(?:class|static|abstract|coroutine|decorator)?method|class|exception|attribute|"
    r"property|data|decorator|coroutinefunction|(?:current)?module)|c:(?:macro|type|member|var|struct|enum)|"
    r"(?:std:)?(?:(?:cmd)?option|envvar|glossary)"
)

_BEFORE_ARGUMENTS = re.compile(r"[^(\[=:]*")


class _Definition(Directive):
    """Its first line is the original directive's name and signature."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        kind, _, signature = self.content[0].partition(" ")
        domain, _, kind = kind.rpartition(":")
        # The module and class that names are in, which a document carries from one directive to the next.
        context: dict[str, Any] = self.state.document.attributes.setdefault("kbsearch", {"module": "", "class": ""})
        if kind.endswith("module"):
            context["module"] = "" if signature == "None" else signature
            return self._body()
        if kind == "glossary":
            return _with_term_anchors(self._body())
        outer = context["class"]
        name, anchor = _named(domain, kind, signature, context)
        context["class"] = name if kind in ("class", "exception") else outer
        body = self._body()
        context["class"] = outer
        term = html.escape(signature)
        opening = f'<dl><dt id="{html.escape(anchor)}"><code>{term}</code></dt><dd>'
        return [nodes.raw("", opening, format="html"), *body, nodes.raw("", "</dd></dl>", format="html")]

    def _body(self) -> list[nodes.Node]:
        body = nodes.Element()
        self.state.nested_parse(self.content[1:], self.content_offset + 1, body)
        return list(body.children)


def _named(domain: str, kind: str, signature: str, context: dict[str, Any]) -> tuple[str, str]:
    """Its name within its module, and its anchor."""
    first = signature.partition(" ")[0].partition("=")[0].rstrip(",")
    if kind.endswith("option"):
        return first, f"cmdoption-{first.lstrip('-')}"
    if kind == "envvar":
        return first, f"envvar-{first}"
    head = _BEFORE_ARGUMENTS.match(signature)
    name = ["", *re.findall(r"[\w.$]+", head[0] if head else "")][-1]
    if domain == "c":
        return name, f"c.{name}"
    if (outer := context["class"]) and not name.startswith(f"{outer}."):
        name = f"{outer}.{name}"
    return name, ".".join(filter(None, (context["module"], name)))


def _with_term_anchors(body: list[nodes.Node]) -> list[nodes.Node]:
    for entries in (node for node in body if isinstance(node, nodes.definition_list)):
        for term in (entry[0] for entry in entries.children if isinstance(entry, nodes.Element)):
            if isinstance(term, nodes.Element):
                term["ids"].append("term-" + re.sub(r"[^\w.]+", "-", term.astext()).strip("-"))
    return body


directives.register_directive(DIRECTIVE, _Definition)
