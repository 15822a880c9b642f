"""The tools. Their docstrings, answers and errors are all read by a model."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from kbsearch import Chunk, Hit, InputError, KnowledgeBaseView
from kbsearch.models.results import unless_it_runs_code
from kbsearch.query.conditions import parse_conditions
from kbsearch.query.passages import cut, joined, trail_of

MAX_READ = 12_000
_HITS = 8
_SECTIONS = 2
_LISTED = 50
_MOST_NAMED = 40
_LONGEST_LINE = 500

Kb = Annotated[str | None, Field(description="The knowledge base. Needed only if there are several.")]
Source = Annotated[str | None, Field(description="The page's source, as a search gave it.")]


class Tools:
    def __init__(self, views: Mapping[str, KnowledgeBaseView]) -> None:
        self._views = views

    def search(
        self,
        query: Annotated[str, Field(description="A question, a few words, or an exact name or error code.")],
        kb: Kb = None,
        filters: Annotated[list[str], Field(description="As in `version=2.1` or `$path=guides`.")] = [],  # noqa: B006
        offset: Annotated[int, Field(description="How many pages to pass over.", ge=0, le=1000)] = 0,
    ) -> str:
        """Search the documentation, and get the best pages with their ids, links and matching lines.

        Typos are forgiven, and names and versions match exactly. Then call `read` with a page's id for its text.
        """
        results = self._view(kb).search(
            query, size=_HITS, offset=offset, sections=_SECTIONS, filters=parse_conditions(filters)
        )
        notes = [f"Searched for {meant!r}, not {typed!r}." for typed, meant in results.corrections.items()]
        notes += [f"No page has: {', '.join(results.missing_terms)}."] if results.missing_terms else []
        if not results.hits:
            notes.append(f"Nothing was found. Try other words{', no filters' * bool(filters)}, or `list_pages`.")
        elif results.total > offset + _HITS:
            notes.append(f"For more, give offset={offset + _HITS}.")
        hits = (_described(hit, number) for number, hit in enumerate(results.hits, offset + 1))
        return "\n\n".join([*hits, *map(_line, notes)])

    def read(
        self,
        id: Annotated[str, Field(description="The page's id, from `search` or `list_pages`.")],
        section: Annotated[str | None, Field(description="A heading, to read only what stands under it.")] = None,
        kb: Kb = None,
        source: Source = None,
        start: Annotated[int, Field(description="Where to go on, as the last answer said.", ge=0)] = 0,
    ) -> str:
        """Read a page, or one section of it, as Markdown with its link. A long one comes in parts."""
        if not (page := self._view(kb).get(id, source=source)):
            raise InputError(f"There is no page {id[:200]!r}. Use an id from `search` or `list_pages`.")
        chunks = page if section is None else [chunk for chunk in page if _stands_under(chunk, section)]
        if not chunks:
            raise InputError(f"The page has no such section. {_outline(page)}")
        if start >= len(chunks):
            raise InputError("That is past its end. Leave out `start`.")
        end, size = start + 1, len(chunks[start].text)
        while (
            end < len(chunks) and (size := size + len(chunks[end].text) + len(chunks[end].section_heading)) < MAX_READ
        ):
            end += 1
        # One chunk can be a whole listing, which is better long than cut.
        text = cut(joined(chunks[start:end]), 3 * MAX_READ)
        more = f"It goes on: give start={end}, or a section. {_outline(chunks[end:])}" * (end < len(chunks))
        return "\n\n".join(filter(None, (_line(unless_it_runs_code(chunks[start].url) or ""), text, more)))

    def list_pages(
        self,
        kb: Kb = None,
        folder: Annotated[str | None, Field(description="List only the pages in this folder.")] = None,
        source: Annotated[str | None, Field(description="List only the pages of this source.")] = None,
        cursor: Annotated[str | None, Field(description="Where to go on, as the last answer said.")] = None,
    ) -> str:
        """List what there is: the sources, folders and pages. To find an answer, `search` is quicker."""
        if kb is None and len(self._views) > 1:
            return "\n".join(f"kb={name}: {view.browse(size=0).total:,} pages" for name, view in self._views.items())
        filters = {key: value for key, value in (("$path", folder), ("$source", source)) if value}
        listed = self._view(kb).browse(filters=filters, size=_LISTED, cursor=cursor, facets=["$source"])
        if not listed.hits:
            return "There are no pages." + " Try it with no folder or source." * bool(filters)
        lines = [f"{listed.total:,} pages. Sources: {_counted(listed.facets['$source'])}"]
        if listed.cursor and not cursor:
            with suppress(InputError):  # An index of format 1 cannot count folders.
                folders = self._view(kb).browse(filters=filters, size=0, facets=["$path"]).facets["$path"]
                lines += [f"Folders: {_counted(folders)}"] * bool(folders)
        shows_source = len(listed.facets["$source"]) > 1
        lines += (_line(f"{hit.doc_id}{f' (source {hit.source})' * shows_source}: {hit.title}") for hit in listed.hits)
        return "\n".join(lines + [f"For more, give cursor={listed.cursor}"] * bool(listed.cursor))

    def _view(self, name: str | None) -> KnowledgeBaseView:
        if name is None and len(self._views) == 1:
            (name,) = self._views
        if name is None or name not in self._views:
            raise InputError(f"Give kb as one of: {', '.join(self._views)}.")
        return self._views[name]


def _described(hit: Hit, number: int) -> str:
    lines = [f"{number}. {hit.title}", f"id={hit.doc_id} source={hit.source}"]
    for section in hit.sections:
        lines += [" ".join(filter(None, ("§", section.section_heading, section.url))), section.snippet]
    return "\n".join(map(_line, lines))


def _stands_under(chunk: Chunk, section: str) -> bool:
    """By its heading, or by the anchor of its link."""
    names = [*trail_of(chunk), (chunk.url or "").partition("#")[2]]
    return section.strip("#§ ").casefold() in map(str.casefold, filter(None, names))


def _outline(chunks: list[Chunk]) -> str:
    headings = [*filter(None, dict.fromkeys(chunk.section_heading[:100] for chunk in chunks))]
    return f"Sections: {'; '.join(headings[:_MOST_NAMED])}{'; …' * (len(headings) > _MOST_NAMED)}" * bool(headings)


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{name[:100]} ({count:,})" for name, count in [*counts.items()][:_MOST_NAMED])


def _line(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_LINE]
