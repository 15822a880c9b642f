"""Split YAML, TOML or JSON front matter from a Markdown page."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import yaml

from kbsearch.errors import InputError
from kbsearch.schema.forms import one_line
from kbsearch.schema.metadata import MAX_CHARACTERS, MAX_NESTING, MAX_VALUES

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

# TOML's parser takes time and memory by the square of a dotted key's length.
_MOST_DOTS_A_LINE = 500
_MOST_ENTRIES_SALVAGED = 1000

_YAML = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_TOML = re.compile(r"\A\s*\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$", re.DOTALL | re.MULTILINE)
_OPENS_WITH_A_KEY = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*[\w\"'.$-]+[ \t]*:")
_HAS_A_KEY = re.compile(r"^[\w-]+:\s", re.MULTILINE)
_OPENS_AN_OBJECT = re.compile(r'\s*(\{)\s*"')


class _Loader(yaml.CSafeLoader):
    """Keeps a value as typed wherever YAML 1.1 would change it: `2.10`, `NO`, `010`, `12:30`."""

    def as_typed(self, node: yaml.Node) -> Any:
        text = str(self.construct_scalar(node))  # type: ignore[arg-type]
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        if re.fullmatch(r"-?(0|[1-9]\d{0,17})", text):
            return int(text)
        return float(text) if re.fullmatch(r"-?\d+\.\d+", text) and repr(float(text)) == text else text


for _kind in ("bool", "int", "float", "timestamp", "value", "binary"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _Loader.as_typed)


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    if found := _TOML.match(text):
        return _fields(load_toml, found[1]) or {}, text[found.end() :]
    if not (found := _YAML.match(text)):
        return {}, text
    fields = None
    if _OPENS_WITH_A_KEY.match(found[1]) or not found[1].strip():
        fields = _fields(_load_yaml, found[1])
    elif _HAS_A_KEY.search(found[1]):  # A page may also open with a rule, and have another further down.
        with suppress(InputError):
            fields = _fields(_load_yaml, found[1])
    return ({}, text) if fields is None else (fields, text[found.end() :])


def split_json_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Hugo's: a bare object at the top of a file."""
    if not (found := _OPENS_AN_OBJECT.match(text)):
        return {}, text
    try:
        fields, end = json.JSONDecoder().raw_decode(text, found.start(1))
    except (ValueError, RecursionError) as error:
        raise _not_valid(error) from None
    # A file that is nothing but some JSON has that as its text.
    return fields, text[end:] if text[end:].strip() else text


def salvage_front_matter(text: str) -> dict[str, Any]:
    """The entries that can be read, though others cannot."""
    for split in (split_front_matter, split_json_front_matter):
        with suppress(InputError):
            if fields := split(text)[0]:
                return fields
    fields = {}
    for pattern, load in ((_YAML, _load_yaml), (_TOML, load_toml)):
        if found := pattern.match(text):
            for entry in re.split(r"\n(?=[^\s\]-])", found[1])[:_MOST_ENTRIES_SALVAGED]:
                with suppress(InputError):
                    fields |= _fields(load, entry) or {}
    return fields


def _fields(load: Callable[[str], Any], source: str) -> dict[str, Any] | None:
    """None if the source holds something else than keys and their values."""
    try:
        fields = load(source)
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise _not_valid(error) from None
    return {str(key): value for key, value in fields.items()} if isinstance(fields, dict) else None


def _not_valid(error: Exception) -> InputError:
    cause = one_line(str(error)).replace(' in "<unicode string>",', " at")[:300]
    return InputError(f"The front matter is not valid: {cause}. Fix it, or quote the value.")


def load_toml(source: str) -> Any:
    if any(line.count(".") > _MOST_DOTS_A_LINE for line in source.split("\n")):
        raise InputError(f"A line of the front matter has over {_MOST_DOTS_A_LINE} dots. Split or flatten it.")
    return tomllib.loads(source)


def _load_yaml(source: str) -> Any:
    if len(source) >= 500 or "*" in source:
        _check_size(source)
    return yaml.load(source, _Loader) or {}


def _check_size(source: str) -> None:
    """The C loader recurses with no limit, and an alias repeats all that it names. So the input is measured first."""
    values = characters = 0
    # The anchor of each open collection, and the counts where it began.
    opened: list[tuple[str | None, int, int]] = []
    named: dict[str | None, tuple[int, int]] = {}
    for event in yaml.parse(source, _Loader):
        size = (0, 0)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            size = (1, 0)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            named[anchor] = (values - values_before, characters - characters_before)
        elif isinstance(event, yaml.ScalarEvent):
            size = named[event.anchor] = (1, len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, *_ in opened):
                raise InputError(f"The front matter's *{event.anchor} is inside what it names. Remove it.")
            size = named.get(event.anchor, size)
        values, characters = values + size[0], characters + size[1]
        if len(opened) > MAX_NESTING:
            raise InputError(f"The front matter is nested over {MAX_NESTING} deep. Flatten it.")
        if values > MAX_VALUES or characters > MAX_CHARACTERS:
            raise InputError(
                f"The front matter comes to over {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters. Trim it."
            )
