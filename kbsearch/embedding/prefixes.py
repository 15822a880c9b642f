"""Some models were trained with a mark before each query and passage, and rank much worse without it."""

import re
from typing import NamedTuple

_FOR_SEARCH = "Represent this sentence for searching relevant passages: "


class Prefixes(NamedTuple):
    query: str = ""
    passage: str = ""


# From their model cards. Most of these do not say so in their files.
_BY_NAME = {
    r"(?<![a-z])e5-(?:small|base|large)(?!.*instruct)": Prefixes("query: ", "passage: "),
    r"nomic-embed-text": Prefixes("search_query: ", "search_document: "),
    r"bge-(?:small|base|large)-en|mxbai-embed-large": Prefixes(_FOR_SEARCH),
}


def usual_prefixes(model: str) -> Prefixes:
    return next((prefixes for name, prefixes in _BY_NAME.items() if re.search(name, model.lower())), Prefixes())
