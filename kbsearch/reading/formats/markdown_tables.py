"""Mend Markdown tables whose rows have more cells than the header. GitHub's rules would drop those cells."""

import re

from kbsearch.reading.formats.markdown_code import CODE_SPAN, split_at_fences

_RULE = re.compile(r"\n(?=[^\n|]*\|)[ \t>|:]*-[-:| \t]*\n")
_PIPE = re.compile(r"(?<!\\)\|")
_CODE_SPAN = re.compile(CODE_SPAN)


def with_whole_rows(text: str) -> str:
    if "|" not in text or _mended(text) == text:
        return text
    return "".join(part if is_code else _mended(part) for part, is_code in split_at_fences(text))


def _mended(text: str) -> str:
    parts, done = [], 0
    while rule := _RULE.search(text, done):
        start = text.rfind("\n", done, rule.start()) + 1 or done
        end = len(text) if (blank := text.find("\n\n", rule.end() - 1)) < 0 else blank
        parts += [text[done:start], _mended_table(*text[start:end].split("\n"))]
        done = end
    return "".join([*parts, text[done:]])


def _mended_table(header: str, rule: str, *rows: str) -> str:
    width = _width(rule)
    # Other renderers take a pipe in code for text.
    whole = [row if row.count("|") < width or _width(row) <= width else _CODE_SPAN.sub(_escaped, row) for row in rows]
    if (more := max((_width(row) for row in whole if row.count("|") >= width), default=0) - width) > 0:
        header = header.rstrip().removesuffix("|") + "|" + " |" * more
        rule = rule.rstrip().removesuffix("|") + "|" + "-|" * more
    return "\n".join([header, rule, *whole])


def _width(row: str) -> int:
    inner = row.strip(" \t>").removeprefix("|").removesuffix("|")
    return inner.count("|") - inner.count("\\|") + 1


def _escaped(code: re.Match[str]) -> str:
    return _PIPE.sub(r"\\|", code[0])
