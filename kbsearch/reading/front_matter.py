"""Split YAML or TOML front matter from a Markdown page."""

import re
import sys
from typing import Any

import yaml

from kbsearch.errors import InputError
from kbsearch.reading.page import one_line

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_NESTING = 32

_YAML = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_TOML = re.compile(r"\A\s*\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$", re.DOTALL | re.MULTILINE)
_OPENS_WITH_A_KEY = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*[\w\"'.-]+[ \t]*:")


class _Loader(yaml.CSafeLoader):
    """Keeps a value as typed wherever YAML 1.1 would change it: `2.10`, `NO`, `010`, `12:30`."""

    def as_typed(self, node: yaml.ScalarNode) -> Any:
        text = node.value
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        if re.fullmatch(r"-?(0|[1-9]\d{0,17})", text):
            return int(text)
        return float(text) if re.fullmatch(r"-?\d+\.\d+", text) and repr(float(text)) == text else text


for _kind in ("bool", "int", "float", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _Loader.as_typed)


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    try:
        if found := _TOML.match(text):
            return tomllib.loads(found[1]), text[found.end() :]
        # A page may also open with a rule, and have another further down.
        if (found := _YAML.match(text)) and (_OPENS_WITH_A_KEY.match(found[1]) or not found[1].strip()):
            _check_nesting(found[1])
            fields = yaml.load(found[1], _Loader) or {}
            if isinstance(fields, dict):
                return {str(key): value for key, value in fields.items()}, text[found.end() :]
    except (yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError) as error:
        cause = one_line(str(error)).replace(' in "<unicode string>",', " at")
        raise InputError(f"The front matter is not valid: {cause}. Fix it, or quote the value.") from None
    return {}, text


def _check_nesting(source: str) -> None:
    """The C loader recurses with no limit, so its input is measured first."""
    if len(source) < 500:
        return
    depth = 0
    for event in yaml.parse(source, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            raise InputError(f"The front matter is nested over {MAX_NESTING} deep. Flatten it.")
