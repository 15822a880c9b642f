"""The anchors that generators give to headings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import regex

from kbsearch.reading.page import Block, Heading

_NOT_IN_A_GITHUB_SLUG = regex.compile(r"[^\p{Alphabetic}\p{M}\p{Nd}\p{Pc} -]")


def github_slug(text: str) -> str:
    """As the package github-slugger makes it, which GitHub, Docusaurus and Astro use."""
    return _NOT_IN_A_GITHUB_SLUG.sub("", text.lower()).replace(" ", "-")


def typeset_slug(text: str) -> str:
    """Astro and Jekyll first turn two or three hyphens into a dash. In code they do not, so a flag keeps its own."""
    return github_slug(re.sub(r"(?<!-)---?(?= )", "", text))


def ascii_form(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


@dataclass(frozen=True)
class Anchors:
    slug: Callable[[str], str] = github_slug
    # How a slug that is taken or empty is numbered, by the `count` of its own repeats or the `total` of all.
    repeat: str = "{slug}-{count}"
    numbers_empty: bool = False
    # Some themes show the top heading as the page's title, with no anchor.
    has_top: bool = True

    @cached_property
    def name(self) -> str:
        """Changes with the rule, as a fingerprint needs."""
        return f"{self.slug('Aé -- ह़ि & 1.b_:')} {self.repeat} {self.has_top}"

    def given_to(self, blocks: list[Block]) -> list[Block]:
        """Headings that have an anchor of their own keep it."""
        taken = {block.anchor for block in blocks if isinstance(block, Heading)} | (
            {""} if self.numbers_empty else set()
        )
        counts: Counter[str | None] = Counter()

        def anchored(heading: Heading) -> Heading:
            anchor = heading.anchor or (slug := self.slug(heading.text))
            while not heading.anchor and anchor in taken and self.repeat:
                counts.update((slug, None))
                anchor = self.repeat.format(slug=slug, count=counts[slug], total=counts[None])
            taken.add(anchor)
            return heading._replace(anchor=anchor if self.has_top or heading.level > 1 else None)

        return [anchored(block) if isinstance(block, Heading) else block for block in blocks]
