"""The identifier tokenizer: its commented source, and the tokens that each format expects of it."""

import re
from pathlib import Path

import pytest

from kbsearch import index_template
from tests.test_formats import FORMATS, frozen

# The tokens in every format, or from format 1 on where they differ.
TOKENS = {
    "plain words, and more": [""],
    "index.knn.algo": ["index. knn. algo"],
    "See index.knn.": ["index. knn"],
    "v2.11.162 app-2.11.tar": ["2.11.162 app- 2.11. tar"],
    "ERR-4012 max_size real-time": ["err-4012 max_size real-time"],
    "c++ C# c": ["c++ c# c"],
    "push --force -s": ["-- force - s"],
    "a/b user@host x::y": ["a/ b user@ host x: y"],
    "https://example.com": ["https: example. com"],
    "index.* a/*": ["index. a/"],
    "$ref @Override #include": ["override", "$ ref @ override # include"],
    "data->>'key' now := then": ["", "->> :="],
    "Use ->>. Or one?.two": ["two", "->> ?. two"],
    "tags @> other": ["", "@>"],
    "mode=--force": ["-- force"],
    "Really? Yes: 50% ---- ok.": [""],
}


def test_the_template_has_the_pattern_of_the_commented_source():
    source = (Path(__file__).parent.parent / "mappings/identifiers.regex").read_text()
    bare = re.sub(r"(\[[^\]]*\])|\s", r"\1", re.sub(r"(?<!\\)#.*", "", source)).replace("\\#", "#")
    tokenizer = index_template()["template"]["settings"]["analysis"]["tokenizer"]["kb_identifier_segments"]
    assert tokenizer["pattern"] == bare


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_gives_its_tokens(kb, engine, format):
    engine("PUT", f"/{kb.name}-sample", frozen(format)["index"])

    def tokens(text):
        found = engine("POST", f"/{kb.name}-sample/_analyze", {"field": "identifiers", "text": text})["tokens"]
        return " ".join(token["token"] for token in found)

    assert {text: tokens(text) for text in TOKENS} == {text: by[:format][-1] for text, by in TOKENS.items()}
