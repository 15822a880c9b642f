"""What scripts/fuzz.py has found, and a short seeded run of its checks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzing.targets import TARGETS
from kbsearch import InputError
from tests.pages import read

FOUND = [
    ("terms", "㉮"),
    ("snippets", "㉮ ⺀\n㉮"),
    ("rst", "__\n" * 30_000),
    ("rst", " " + "    - " * 2000),
]


@pytest.mark.parametrize(("target", "text"), FOUND, ids=lambda value: value[:12])
def test_what_it_found(target, text):
    TARGETS[target].check(text)


@pytest.mark.timeout(120, func_only=True)
@pytest.mark.parametrize(("start", "tags"), [("", "<div/>"), ("<svg>", "<div/>"), ("", "<li><dd>")])
def test_tags_that_nest_unseen_are_refused_before_they_are_parsed(start, tags):
    with pytest.raises(InputError, match="nested"):
        read(start + tags * 500_000, "html")


@pytest.mark.parametrize(
    "markup", ["<svg>" + "<path/>" * 9000 + "</svg>x", "<ul>" + "<li><dl><dt>x<dd></dl>" * 9000], ids=len
)
def test_tags_that_only_seem_to_nest_are_read(markup):
    assert read(markup, "html").blocks[0].text.removeprefix("- ") == "x"


@pytest.mark.parametrize("target", TARGETS)
@given(data=st.data())
def test_any_mix_of_a_syntax_passes_its_check(target, data):
    check, pieces = TARGETS[target]
    check("".join(data.draw(st.lists(st.sampled_from(pieces), max_size=20))))
