"""The languages that the engines analyse with no plugin."""

import unicodedata
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import Stemmer

from kbsearch.errors import InputError


class Language(NamedTuple):
    code: str
    # The engine's names for the stemmer and the filters before it, as in its built-in analyzer.
    stemmer: str | None
    normalizers: tuple[str, ...] = ()


LANGUAGES = {
    "arabic": Language("ar", "arabic", ("decimal_digit", "arabic_normalization")),
    "armenian": Language("hy", "armenian"),
    "basque": Language("eu", "basque"),
    "bengali": Language("bn", "bengali", ("decimal_digit", "indic_normalization", "bengali_normalization")),
    "brazilian": Language("pt", "brazilian"),
    "bulgarian": Language("bg", "bulgarian"),
    "catalan": Language("ca", "catalan"),
    "czech": Language("cs", "czech"),
    "danish": Language("da", "danish"),
    "dutch": Language("nl", "dutch"),
    "english": Language("en", "english"),
    "estonian": Language("et", "estonian"),
    "finnish": Language("fi", "finnish"),
    "french": Language("fr", "light_french"),
    "galician": Language("gl", "galician"),
    "german": Language("de", "light_german", ("german_normalization",)),
    "greek": Language("el", "greek"),
    "hindi": Language("hi", "hindi", ("decimal_digit", "indic_normalization", "hindi_normalization")),
    "hungarian": Language("hu", "hungarian"),
    "indonesian": Language("id", "indonesian"),
    "irish": Language("ga", "irish"),
    "italian": Language("it", "light_italian"),
    "latvian": Language("lv", "latvian"),
    "lithuanian": Language("lt", "lithuanian"),
    "norwegian": Language("no", "norwegian"),
    "persian": Language("fa", None, ("decimal_digit", "arabic_normalization", "persian_normalization")),
    "portuguese": Language("pt", "light_portuguese"),
    "romanian": Language("ro", "romanian"),
    "russian": Language("ru", "russian"),
    "sorani": Language("ku", "sorani", ("sorani_normalization", "decimal_digit")),
    "spanish": Language("es", "light_spanish"),
    "swedish": Language("sv", "swedish"),
    "thai": Language("th", None, ("decimal_digit",)),
    "turkish": Language("tr", "turkish"),
    # Every knowledge base handles these scripts. What is left to stem is the English among them.
    **dict.fromkeys(("chinese", "cjk", "japanese", "korean"), Language("en", "english")),
}

# Function words and question words. It covers the engines' own list, as an app's `english` field needs.
_ENGLISH_STOP_WORDS = frozenset(
    """a am an and are as at be been being but by can could did do does doing e.g for from had has have
    having he her his how i i.e if in into is it its may me might my no not of on or our please shall she should
    so such than that the their them then there these they this those to was we were what when where which
    who whom whose why will with would you your
    什么 如何 怎么 怎样 为什么 哪些 是否 的 了 吗 呢 和 在 是""".split()
)


def language_named(name: str) -> Language:
    if name not in LANGUAGES:
        raise InputError(f"Unknown language {name!r}. Choose one of: {', '.join(sorted(LANGUAGES))}.")
    return LANGUAGES[name]


def usual_stop_words(name: str) -> frozenset[str]:
    """English has its own list. The others' are broad, and `create` narrows them to the engine's."""
    code = language_named(name).code
    if code == "en":
        return _ENGLISH_STOP_WORDS
    import stopwordsiso  # Slow to import, and English does without.

    return frozenset(stopwordsiso.stopwords(code))


def stemmer_for(name: str) -> Callable[[str], str]:
    """A stemmer for folded words that is close to the engine's. Not to be shared between threads."""
    code = language_named(name).code
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer("porter" if code == "en" else code, 0).stemWord
    except KeyError:
        return str
    return stem


def fold(text: str) -> str:
    """Lower case without accents, one character for each of the text's."""
    return text.lower() if text.isascii() else "".join(map(_fold_character, text))


@cache
def _fold_character(character: str) -> str:
    base = unicodedata.normalize("NFD", character)[0]
    return (base if base.isascii() else character).lower()[0]
