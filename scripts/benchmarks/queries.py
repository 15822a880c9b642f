"""Queries made from the judged ones: shorter, or mistyped."""

import random
import re
import string
from collections.abc import Iterable
from pathlib import Path

from kbsearch.schema.languages import usual_stop_words


def shortened(queries: Iterable[str]) -> list[str]:
    """One to three neighbouring terms of each."""
    rng, short = random.Random(0), []
    for query in queries:
        terms = [word for word in re.findall(r"[\w.-]*\w", query) if word.lower() not in usual_stop_words("english")]
        count = rng.randint(1, 3)
        start = rng.randrange(max(1, len(terms) - count + 1))
        short.append(" ".join(terms[start : start + count]))
    return short


def mistyped(queries: Iterable[str], data: Path) -> dict[str, str]:
    """Each with two typos, or as many as it has words of five letters."""
    rng, misspellings = random.Random(0), _read_misspellings(data / "misspellings.tsv")
    return {query: _with_two_typos(query, misspellings, rng) for query in queries}


def _with_two_typos(query: str, misspellings: dict[str, list[str]], rng: random.Random) -> str:
    """One word gets a real misspelling where one is known. The rest are random slips, anywhere in a word."""
    words = list(re.finditer(r"(?<![\w./-])[A-Za-z]{5,}(?![\w/-]|\.\w)", query))
    rng.shuffle(words)
    known = [word for word in words if word[0].lower() in misspellings][:1]
    chosen = [*known, *(word for word in words if word not in known)][:2]
    for word in sorted(chosen, key=lambda word: -word.start()):
        typo = rng.choice(misspellings[word[0].lower()]) if word in known else _slip(word[0], rng)
        query = query[: word.start()] + typo + query[word.end() :]
    return query


def _slip(word: str, rng: random.Random) -> str:
    at, letter = rng.randrange(len(word) - 1), rng.choice(string.ascii_lowercase)
    head, here, following, tail = word[:at], word[at], word[at + 1], word[at + 2 :]
    edits = (following + here, following, letter + following, here + letter + following)
    return rng.choice([typo for edit in edits if (typo := head + edit + tail).lower() != word.lower()])


def _read_misspellings(path: Path) -> dict[str, list[str]]:
    misspellings: dict[str, list[str]] = {}
    for line in path.read_text("utf-8").splitlines()[1:]:
        typed, meant = line.split("\t")
        misspellings.setdefault(meant.lower(), []).append(typed)
    return misspellings
