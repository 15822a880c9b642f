"""Remove the comments of Liquid, Hugo, MDX and Obsidian. One may span paragraphs, and hold code blocks."""

import re

from kbsearch.reading.formats.markdown_code import CODE_SPAN, split_at_fences

_OPENER = re.compile(
    r"(?P<liquid>\{%-?\s*comment\s*-?%\})|(?P<hugo>\{\{[<%]\s*comment\s*[>%]\}\})|(?P<mdx>\{ ?/\*)"
    rf"|(?P<obsidian>(?<![%\d])%%(?!%))|{CODE_SPAN}"
)
_CLOSERS = {
    "liquid": re.compile(r"\{%-?\s*endcomment\s*-?%\}"),
    "hugo": re.compile(r"\{\{[<%]\s*/\s*comment\s*[>%]\}\}"),
    "mdx": re.compile(r"\*/ ?\}"),
    "obsidian": re.compile(r"%%(?!%)"),
}
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_LINE_END = re.compile(r"[ \t]*$", re.MULTILINE)
_NEARBY = 80


def without_comments(text: str, *, mdx: bool) -> str:
    if not ("%%" in text or (mdx and "/*" in text) or ("comment" in text and ("{%" in text or "{{" in text))):
        return text
    prose = "".join("`" * len(part) if is_code else part for part, is_code in split_at_fences(text))
    never_closed = set() if mdx else {"mdx"}
    kept, done, at = [], 0, 0
    while opener := _OPENER.search(prose, at):
        kind, at = opener.lastgroup or "", opener.end()
        if kind not in _CLOSERS or kind in never_closed:
            continue
        closer = _CLOSERS[kind].search(prose, at)
        if end := _obsidian_end(prose, opener, closer) if kind == "obsidian" else closer and closer.end():
            kept.append(text[done : opener.start()])
            done = at = end
        elif not closer:
            never_closed.add(kind)
    return "".join([*kept, text[done:]])


def _obsidian_end(text: str, opener: re.Match[str], closer: re.Match[str] | None) -> int | None:
    """None if this `%%` is no comment. Other pages use it too: in `%%time`, `%%i` and for a plain percent sign."""
    before = text[max(0, opener.start() - _NEARBY) : opener.start()].rpartition("\n")[2]
    starts_line, ends_line = not before.strip(" \t>"), _LINE_END.match(text, opener.end()) is not None
    if closer is None:
        return len(text) if starts_line and ends_line and len(before) < 4 else None
    both_start_words = text[closer.start() - 1].isspace() and all(_starts_a_word(text, at) for at in (opener, closer))
    is_block = ends_line or (starts_line and len(before) < 4)
    if both_start_words or (not is_block and _BLANK_LINE.search(text, opener.end(), closer.start())):
        return None
    return closer.end()


def _starts_a_word(text: str, mark: re.Match[str]) -> bool:
    return text[mark.end() : mark.end() + 1].isalnum()
