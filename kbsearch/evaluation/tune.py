"""Fit boosts, k1 and b to judged queries, on a scratch copy of the index."""

import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

from kbsearch import catalog
from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.calls import SLOW_WORK_SECONDS, call
from kbsearch.engine.steps import Flow, Request, compute
from kbsearch.errors import InputError, needs_extra
from kbsearch.evaluation.evaluate import answer, measure
from kbsearch.evaluation.judged import Judgements, load_judgements
from kbsearch.indexing.copying import create_like, mirror
from kbsearch.indexing.lock import Lock
from kbsearch.indexing.rebuild import rebuild
from kbsearch.indexing.state import open_state
from kbsearch.models.evaluation import Judged, Tuning
from kbsearch.models.settings import Fusion, Settings, VectorModel
from kbsearch.progress import OnProgress
from kbsearch.retrieval.request import SearchRequest
from kbsearch.schema.names import side_index

with needs_extra("eval", "Tuning"):
    from scipy import stats

FOLDS = 5
MIN_QUERIES = 10
NOISE_ABOVE_P = 0.05
# A step that gains less than this on the fitted queries is not worth the risk of overfitting.
_MIN_STEP_GAIN = 0.002
_ROUNDS = 2
# No source can have this name, so tuning waits for rebuilds and other tuning, but not for ingests.
_LOCK_NAME = "\ttune"


class _Point(NamedTuple):
    search_terms: float
    title: float
    section_heading: float
    k1: float
    b: float
    fusion: Fusion
    fusion_k: float
    vector_share: float

    @classmethod
    def of(cls, settings: Settings) -> "_Point":
        values: dict[str, Any] = settings.model_dump() | {str(field): boost for field, boost in settings.boosts.items()}
        return cls(*(values[name] for name in cls._fields))

    def options(self) -> dict[str, Any]:
        boosts = self._asdict()
        return {**{name: boosts.pop(name) for name in _NOT_BOOSTS}, "boosts": boosts}


class _Remembering(Vectorizer):
    """Every trial asks the same queries, which are embedded once."""

    def __init__(self, vectorizer: Vectorizer) -> None:
        super().__init__(vectorizer.given)
        self._known: dict[tuple[str, ...], list[list[float]]] = {}

    def embed(self, model: VectorModel, texts: Sequence[str], *, are_queries: bool = False) -> list[list[float]]:
        if (key := tuple(texts)) not in self._known:
            self._known[key] = super().embed(model, texts, are_queries=are_queries)
        return self._known[key]


_CHOICES = {
    "search_terms": (0.3, 0.8, 1.2, 1.6, 2.5),
    "title": (0.3, 1.0, 1.6, 2.5),
    "section_heading": (0.3, 1.0, 1.6, 2.5),
    "k1": (0.6, 1.2, 2.0),
    "b": (0.3, 0.5, 0.75, 0.95),
}
_FUSION_CHOICES: dict[str, tuple[Any, ...]] = {
    "fusion": ("scores", "ranks"),
    "vector_share": (0.1, 0.25, 0.4, 0.55, 0.7),
    "fusion_k": (1, 3, 10, 60),
}
_NOT_BOOSTS = ("k1", "b", "fusion", "fusion_k", "vector_share")


def tune(name: str, judged: Judged, apply: bool, vectorizer: Vectorizer, progress: OnProgress) -> Flow[Tuning]:
    judgements = yield from compute(lambda: load_judgements(judged))
    if len(judgements) < MIN_QUERIES:
        raise InputError(f"Tuning needs at least {MIN_QUERIES} judged queries, and got {len(judgements)}. Add more.")
    live = yield from catalog.require(name)
    lock = Lock((yield from open_state(name)), _LOCK_NAME, progress)
    result = yield from lock.around(_on_scratch_copy(live, judgements, vectorizer, progress))
    if apply and not result.is_noise:
        if (result.k1, result.b) == (live.settings.k1, live.settings.b):
            yield from catalog.configure(
                name, result.model_dump(include={"boosts", "fusion", "fusion_k", "vector_share"})
            )
        else:
            yield from rebuild(name, result.model_dump(include={"boosts", *_NOT_BOOSTS}), Vectorizer(), progress)
        result.applied = True
    return result


def _on_scratch_copy(live: Index, judgements: Judgements, vectorizer: Vectorizer, progress: OnProgress) -> Flow[Tuning]:
    name = side_index(live.name, "tune")
    if name in (yield from catalog.own_indices(live.name)):  # Left by a run that was killed.
        yield from catalog.delete_index(name)
    scratch = yield from create_like(live, name, live.settings)
    try:
        yield from mirror(live, scratch, vectorizer, progress)
        return (yield from _Tuner(scratch, judgements, vectorizer, progress).cross_validate())
    finally:
        yield from catalog.delete_index(name)


class _Tuner:
    def __init__(self, scratch: Index, judgements: Judgements, vectorizer: Vectorizer, progress: OnProgress) -> None:
        self._scratch = scratch
        self._judgements = judgements
        self._progress = progress
        self._vectorizer = _Remembering(vectorizer)
        self._start = _Point.of(scratch.settings)
        self._choices: dict[str, tuple[Any, ...]] = (_FUSION_CHOICES if scratch.settings.vectors else {}) | _CHOICES
        # Every point is tried once, on all queries; a fit looks only at its own.
        self._tried: dict[_Point, dict[str, float]] = {}

    def cross_validate(self) -> Flow[Tuning]:
        queries = sorted(self._judgements)
        random.Random(0).shuffle(queries)
        before = yield from self._scores(self._start)
        held_out: dict[str, float] = {}
        for fold in range(FOLDS):
            fitted = yield from self._fit([query for at, query in enumerate(queries) if at % FOLDS != fold])
            held_out |= {query: self._tried[fitted][query] for query in queries[fold::FOLDS]}
        best = self._scratch.settings.changed((yield from self._fit(queries)).options())
        p_value = _chance_of([held_out[query] - before[query] for query in queries])
        return Tuning(
            **best.model_dump(include={"boosts", *_NOT_BOOSTS}),
            ndcg_before=fmean(before.values()),
            ndcg_held_out=fmean(held_out.values()),
            p_value=p_value,
            is_noise=p_value > NOISE_ABOVE_P,
            applied=False,
        )

    def _fit(self, queries: Sequence[str]) -> Flow[_Point]:
        """Coordinate ascent."""
        best = self._start
        for name, values in [*self._choices.items()] * _ROUNDS:
            if name == "fusion_k" and best.fusion != "ranks":
                continue
            means = {}
            for point in (best, *(best._replace(**{name: value}) for value in values)):
                scores = yield from self._scores(point)
                means[point] = fmean(scores[query] for query in queries) + _MIN_STEP_GAIN * (point == best)
            best = max(means, key=means.__getitem__)
        return best

    def _scores(self, point: _Point) -> Flow[dict[str, float]]:
        if point not in self._tried:
            yield from self._switch_to(point)
            answers = {}
            for query in self._judgements:
                answers[query] = yield from answer(self._scratch, SearchRequest(query), self._vectorizer)
            self._tried[point] = {query: found.ndcg for query, found in measure(self._judgements, answers).items()}
            self._progress("Trying settings", len(self._tried), None)
        return self._tried[point]

    def _switch_to(self, point: _Point) -> Flow[None]:
        current, name = self._scratch.settings, self._scratch.name
        if (point.k1, point.b) != (current.k1, current.b):
            # They apply at search time, but change only on a closed index.
            similarity = {"similarity": {"kb_bm25": {"type": "BM25", "k1": point.k1, "b": point.b}}}
            yield from call(Request("POST", f"/{name}/_close", timeout=SLOW_WORK_SECONDS))
            yield from call(Request("PUT", f"/{name}/_settings", similarity))
            yield from call(Request("POST", f"/{name}/_open", timeout=SLOW_WORK_SECONDS))
        self._scratch = replace(self._scratch, settings=current.changed(point.options()))


def _chance_of(gains: list[float]) -> float:
    """How likely so large a mean gain is by luck: a one-sided paired t-test."""
    if max(gains) - min(gains) < 1e-9:
        return 0.0 if gains[0] > 1e-9 else 1.0
    return float(stats.ttest_1samp(gains, 0, alternative="greater").pvalue)
