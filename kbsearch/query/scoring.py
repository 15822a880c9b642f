"""What `search` asks for, once it knows what was meant."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

from kbsearch.models.settings import Settings
from kbsearch.query.builder import rule, template_clauses, within_budget
from kbsearch.query.clauses import TIE_BREAKER, TemplateClauses
from kbsearch.query.dsl import Query, any_of, at_least, multi_match, named, none_of, preferring
from kbsearch.query.terms import Kind, Term
from kbsearch.query.variants import singular_and_plural
from kbsearch.schema import labels
from kbsearch.schema.labels import Label

# A filter, and the share of its score that a hit gains by passing it.
Gain: TypeAlias = tuple[Query, float]

# Up to this many terms, a query is more often the name of something than a question about it.
SHORT = 3
# Past this, it is a pasted question, and an identifier in it may be incidental.
_LONG = 8

_SHORT_UNSTEMMED_WEIGHT = 0.5
_PAIR_WEIGHT = 0.22
_RULE_GAIN = 0.05
_EVERY_TERM_GAIN = 0.2
_RARE_IDENTIFIER_GAIN = 0.3
_PHRASE_GAIN = 0.3
_HEADING_PHRASE_GAIN = 0.3
_LABEL_GAINS = {Label.TITLE: 2.0, Label.HEADING: 0.3, Label.NAME: 1.0, Label.NAME_AS_WRITTEN: 0.5, Label.FULL_NAME: 0.5}
_LABEL_START_GAINS = {Label.TITLE: 3.0, Label.HEADING: 0.2, Label.NAME: 1.0, Label.NAME_AS_WRITTEN: 0.5}
_LARGE_GAIN = 0.3

_PAIR_FIELDS = {"text": 1, "search_terms": 1}
_MAX_PAIRS = 24
_MAX_EXTRAS = 4
_MOST_WORDS_IN_A_LABEL = 16
# The rest of the engines' 1,024 is for filters, extras and gains.
_CLAUSE_BUDGET = 720


@dataclass(frozen=True)
class Meaning:
    """What some typed text is taken to ask for."""

    # The text, and its every term in order, both with any corrections.
    text: str
    typed: list[Term]
    # The terms that count for the rule, those that only add to a score, and those that put a page first.
    terms: list[Term]
    extras: list[Term]
    decisive: list[Term]

    @property
    def is_unfinished(self) -> bool:
        return bool(self.typed) and self.typed[-1].is_prefix


class Tier(NamedTuple):
    """The hits that hold this many deciding terms. They rank above every hit that holds fewer."""

    level: int
    filters: list[Query]


@dataclass(frozen=True)
class Plan:
    """The queries for one meaning: what matches, how it is scored, and what is scored again."""

    matches: Query
    # The hits that meet the rule. This is the same object as `matches` if there can be no partial hits.
    rule: Query
    scored: Query
    # A named query for each term, so that a hit tells which it has.
    named_terms: Sequence[Query] = ()
    tiers: Sequence[Tier] = (Tier(0, []),)
    # Too costly for every match, so only the best hits are scored again: on terms that stand close, then by gains.
    pairs: Query | None = None
    gains: Sequence[Gain] = ()
    # The hits whose gain is so large that they are scored again wherever they stood.
    favoured: Query | None = None
    # Where hits can be partial, `scored` again with the named terms in it. Naming costs the engine time for each hit.
    scored_with_names: Query | None = None

    @property
    def finds_partial_hits(self) -> bool:
        return self.matches is not self.rule

    def is_partial(self, hit: dict[str, Any]) -> bool:
        """For a hit of a query that has the named terms."""
        count = len(self.named_terms)
        needed = count * int(rule(count).removesuffix("%")) // 100
        return self.finds_partial_hits and len(hit.get("matched_queries", ())) < needed


def within_clause_limit(terms: list[Term], settings: Settings) -> list[Term]:
    return within_budget(terms, template_clauses(settings), _CLAUSE_BUDGET, uses=4 if len(terms) <= _LONG else 3)[0]


def plan(meaning: Meaning, settings: Settings, *, strict: bool) -> Plan:
    terms, is_short = meaning.terms, len(meaning.terms) <= SHORT
    clauses = template_clauses(settings, _SHORT_UNSTEMMED_WEIGHT) if is_short else template_clauses(settings)
    if not terms:  # A lone symbol is found only where it is the name of something.
        called_so = any_of([{"term": {labels.FIELD: label.term_for(meaning.text)}} for label in _LABEL_GAINS])
        return Plan(called_so, called_so, called_so, [named(called_so, "0")])
    each = [clauses.matching(term) for term in terms]
    by_rule = any_of(each, minimum_should_match=rule(len(terms)))
    # Half of three rounds down to one, so no hit of a short query is partial.
    matches = by_rule if strict or is_short else any_of(each)
    named_terms = [named(clause, str(at)) for at, clause in enumerate(each)]
    extras = [*map(clauses.typed, meaning.extras[:_MAX_EXTRAS])]
    gains, decisive = _label_gains(meaning), meaning.decisive
    # Only short queries need this. A page whose long title was typed is among the best hits anyway.
    favoured = [passed for passed, gain in gains if gain >= _LARGE_GAIN and is_short]
    if len(terms) > _LONG:
        favoured += map(clauses.holding, decisive)
        gains += [(holders, _RARE_IDENTIFIER_GAIN) for holders in favoured]
        decisive = []
    else:
        gains += _phrase_gains(meaning)
    if len(terms) == SHORT:
        gains.append((at_least(len(each), each), _EVERY_TERM_GAIN))
    elif matches is not by_rule:
        gains.append((by_rule, _RULE_GAIN))
    tiers = _tiers(decisive, clauses, each_is_required=len(terms) <= 2)
    return Plan(
        matches,
        by_rule,
        preferring(matches, extras),
        named_terms,
        tiers,
        _pairs(terms),
        gains,
        any_of(favoured) if favoured else None,
        None if matches is by_rule else preferring(any_of(named_terms), extras),
    )


def _tiers(decisive: list[Term], clauses: TemplateClauses, *, each_is_required: bool) -> list[Tier]:
    """The highest first. Between them they have each hit once."""
    varying = [term for term in decisive if not each_is_required or term.synonyms or term.kind is Kind.FLAG]
    holders, held_by_all = [clauses.holding(term) for term in varying], len(decisive) - len(varying)
    tiers = []
    for count in range(len(holders), -1, -1):
        no_fewer = [at_least(count, holders)] if count else []
        no_more = [none_of([at_least(count + 1, holders)])] if count < len(holders) else []
        tiers.append(Tier(held_by_all + count, no_fewer + no_more))
    return tiers


def _label_gains(meaning: Meaning) -> list[Gain]:
    """For a chunk that is called what was typed: by its page's title, its heading, or a name that it defines."""
    if len(meaning.typed) > _MOST_WORDS_IN_A_LABEL:
        return []
    text = meaning.text.strip().strip('"`')
    gains: list[Gain] = []
    for label, gain in _LABEL_GAINS.items():
        forms = singular_and_plural(text) if label in (Label.TITLE, Label.HEADING) else [text]
        gains.append(({"terms": {labels.FIELD: [label.term_for(form) for form in forms]}}, gain))
    if meaning.is_unfinished:
        gains += [
            ({"prefix": {labels.FIELD: label.term_for(text)}}, gain) for label, gain in _LABEL_START_GAINS.items()
        ]
    return gains


def _phrase_gains(meaning: Meaning) -> list[Gain]:
    """For the words in the order typed, stop words too: `for loop`, `NOT NULL`."""
    words = [part for term in meaning.typed for part in term.parts]
    if not 1 < len(meaning.typed) <= len(words) <= _MOST_WORDS_IN_A_LABEL:
        return []
    text, kind = " ".join(words), "phrase_prefix" if meaning.is_unfinished else "phrase"
    return [
        (multi_match(text, {"text": 1}, type=kind), _PHRASE_GAIN),
        (multi_match(text, {"title": 1, "section_heading": 1}, type=kind), _HEADING_PHRASE_GAIN),
    ]


def _pairs(terms: list[Term]) -> Query | None:
    phrases = [
        multi_match(
            f"{first.text} {second.text}",
            _PAIR_FIELDS,
            type="phrase",
            slop=2,
            tie_breaker=TIE_BREAKER,
            boost=_PAIR_WEIGHT,
        )
        for first, second in pairwise(terms)
        if len(first.parts) + len(second.parts) <= 4
    ]
    return any_of(phrases[:_MAX_PAIRS]) if phrases else None
