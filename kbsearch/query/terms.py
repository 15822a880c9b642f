"""Split typed text into terms, and decide how exactly each must match."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

import regex

from kbsearch.errors import InputError
from kbsearch.schema.forms import plain_form

# Text past this is ignored, as is the rest of a longer quotation or token.
MAX_TEXT = 20_000
MAX_PARTS = 32
MAX_TOKEN = 255


class Kind(Enum):
    WORD = auto()  # receive: stemmed, and the only kind that forgives typos
    NAME = auto()  # ec2, maxRetryCount: one word, exactly as typed
    IDENTIFIER = auto()  # v2.11.162, max_retry_count, c++: these segments and separators exactly
    FLAG = auto()  # --force, _source, $ref: its words, with the typed form first
    COMPOUND = auto()  # real-time: its words in order
    PIECE = auto()  # real: one word of a compound, in a longer query
    QUOTATION = auto()  # "api key"
    OPERATOR = auto()  # ->>, :=
    CJK = auto()  # a few characters of a script that has no spaces


@dataclass(frozen=True)
class Term:
    text: str
    kind: Kind
    # What may stand in its place.
    synonyms: tuple["Term", ...] = ()
    # With its apostrophe, as in l'image or user's, which stock analyzers keep as one token.
    in_full: str | None = None
    # Whether it also matches what starts with it.
    is_prefix: bool = False

    @property
    def parts(self) -> list[str]:
        return PART.findall(self.text)

    @property
    def can_decide(self) -> bool:
        """Whether it names one particular thing, so that its holders may rank first. Short ones like S3 seldom do."""
        shortest = {Kind.NAME: 3, Kind.IDENTIFIER: 2, Kind.FLAG: 2, Kind.QUOTATION: 2}.get(self.kind)
        return shortest is not None and len(self.text) >= shortest and not (self.is_prefix and self.kind is Kind.NAME)

    def with_synonyms(self, *others: "Term") -> "Term":
        return replace(self, synonyms=(*self.synonyms, *(other for other in others if other not in self.synonyms)))


_CJK = r"[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}&&[\p{L}\p{Nl}]]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{Nd}}]--{_CJK}]"
_WORD = rf"(?:[A-Za-z][#](?!\w)|[{_LETTER}_]++(?:\+\+(?![\p{{L}}+]))?)"
PART = regex.compile(rf"(?V1){_LETTER}+|{_CJK}")
_TOKEN = regex.compile(
    rf"""(?V1x)
    (?P<cjk>\p{{Han}}[\p{{Han}}&&\p{{L}}]*+|\p{{Hangul}}++|\p{{Hiragana}}++|\p{{Katakana}}[\p{{Katakana}}ー]*+)
    | (?<![^\s`(]) (?!\?!|!\?) (?P<operator>[-+*/%<>=!&|^~?:.@\#]{{2,3}}) (?![^\s`),])
    | (?:(?P<prefix>(?<![\w.-])(?:--?|[.$@\#%])(?=[A-Za-z])) | \p{{Latin}}{{1,2}}['’](?=\p{{Latin}}{{3}}))?
      (?P<body>{_WORD}(?:(?:[-./:@]{{1,3}}|(?<=\d),(?=\d{{3}}\b)){_WORD})*+)
      (?P<suffix>['’](?i:s|t|re|ve|ll|d|m)\b)?
    """
)
_QUOTATION = regex.compile(r'["“„«]([^"“”„«»]*)["”“»]')
_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_JOINED_WORDS = regex.compile(r"[\p{L}\p{M}]+(?:(?:-[\p{L}\p{M}]+)+|/[\p{L}\p{M}]+)")
_MARKED_WORD = regex.compile(r"_+[^\W_]+_*")
_HIRAGANA = regex.compile(r"\p{Hiragana}+")
_KATAKANA = regex.compile(r"\p{Katakana}")
# The longer first, since some end in another.
_KOREAN_PARTICLES = (
    "에서는 으로는 에서 에게 으로 부터 까지 처럼 보다 에는 은 는 이 가 을 를 의 에 와 과 로 도 만".split()
)
# C is not C++, so these letters are matched as identifiers.
_LANGUAGE_LETTERS = ("c", "C", "f", "F")


def as_query(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"The query is a {type(text).__name__}. Give the words to search for as text.")
    return text


def require_text(text: str) -> str:
    if not as_query(text).strip():
        raise InputError("The query is empty. Give the words to search for.")
    return text


def split_terms(text: str, *, prefix: bool = False) -> list[Term]:
    """Every term in order, stop words included. With `prefix`, one that ends the text is unfinished."""
    text = plain_form(as_query(text)[:MAX_TEXT])
    terms: list[Term] = []
    for at, stretch in enumerate(_QUOTATION.split(text)):
        found = [term for token in _TOKEN.finditer(stretch) for term in _terms_of(token)]
        terms += _quoted(stretch, found) if at % 2 else found
    if prefix and terms and text.rstrip("-./:@").endswith(terms[-1].text):
        terms[-1:] = _unfinished(terms[-1])
    return terms


def humps(word: str) -> list[str]:
    return _HUMP.split(word)


def is_grammar(term: Term) -> bool:
    """Japanese writes its particles and endings in hiragana. A Korean one stands alone after a Latin word."""
    return term.kind is Kind.CJK and (_HIRAGANA.fullmatch(term.text) is not None or term.text in _KOREAN_PARTICLES)


def _unfinished(term: Term) -> list[Term]:
    if term.kind is Kind.COMPOUND and all(map(str.isalpha, term.parts)):
        *whole, last = (Term(part, Kind.WORD) for part in term.parts)
        return [*whole, replace(last, is_prefix=True)]
    if term.text in _LANGUAGE_LETTERS:
        return [Term(term.text, Kind.WORD, is_prefix=True)]
    can_go_on = term.kind in (Kind.WORD, Kind.NAME, Kind.IDENTIFIER, Kind.FLAG) and term.text[-1] not in "+#"
    return [replace(term, is_prefix=can_go_on)]


def _quoted(stretch: str, inside: list[Term]) -> list[Term]:
    inside = [term for term in inside if term.kind is not Kind.OPERATOR] or inside[:1]
    if not inside or (len(inside) == 1 and inside[0].kind is not Kind.WORD):
        return inside
    tokens = [token[0] for token in _TOKEN.finditer(stretch) if not token["operator"]]
    has_cjk = any(term.kind is Kind.CJK for term in inside)
    return [Term(_clipped(stretch.strip() if has_cjk and stretch.isprintable() else " ".join(tokens)), Kind.QUOTATION)]


def _clipped(text: str) -> str:
    ends = [part.end() for part in PART.finditer(text)]
    return text[: ends[MAX_PARTS - 1] if len(ends) > MAX_PARTS else None][:MAX_TOKEN]


def _terms_of(token: "regex.Match[str]") -> Iterator[Term]:
    if run := token["cjk"]:
        # These scripts have symbols too, such as ㉮, which give the engine no token.
        yield from (Term(piece, Kind.CJK) for piece in _cjk_pieces(_without_particle(run)) if PART.search(piece))
        return
    if operator := token["operator"]:
        yield Term(operator, Kind.OPERATOR)
        return
    body = _clipped(token["body"])
    # The stem of "don't" is no word, and a stray mark or underscore gives the engine no token.
    if (token["suffix"] or "").lower().endswith("t") or not any(map(str.isalnum, body)):
        return
    kind = _kind_of(body)
    if token["prefix"] and kind is not Kind.IDENTIFIER:
        yield Term(token["prefix"] + body, Kind.FLAG)
    else:
        has_apostrophe = not token["prefix"] and token[0] != token["body"]
        yield Term(body, kind, in_full=_clipped(token[0]) if has_apostrophe else None)


def _kind_of(body: str) -> Kind:
    if body in _LANGUAGE_LETTERS:
        return Kind.IDENTIFIER
    if PART.fullmatch(body):
        parts = humps(body)
        is_code = len(parts) > 2 or (len(parts) == 2 and parts[0].islower() and len(parts[0]) > 2)
        return Kind.NAME if is_code or any(map(str.isdigit, body)) else Kind.WORD
    if _JOINED_WORDS.fullmatch(body) or not body.isascii() or "," in body:
        return Kind.COMPOUND
    return Kind.FLAG if _MARKED_WORD.fullmatch(body) else Kind.IDENTIFIER


def _without_particle(run: str) -> str:
    """Korean joins a particle to its noun, and the page may have another."""
    endings = (particle for particle in _KOREAN_PARTICLES if len(run) >= len(particle) + 2 and run.endswith(particle))
    return run.removesuffix(next(endings, ""))


def _cjk_pieces(run: str) -> list[str]:
    """Most words have two characters, and where they begin is unknown, so longer runs give every pair."""
    if len(run) <= 3 or _KATAKANA.match(run) or _HIRAGANA.match(run):
        return [run[:MAX_PARTS]]
    if len(run) == 4:
        return [run[:2], run[2:]]
    return [run[at : at + 2] for at in range(len(run) - 1)]
