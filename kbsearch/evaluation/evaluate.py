"""Run judged queries and score what comes back."""

import statistics
import time
from typing import NamedTuple

from kbsearch import catalog
from kbsearch.catalog import Index
from kbsearch.embedding.vectorizer import Vectorizer
from kbsearch.engine.replication import Primary
from kbsearch.engine.steps import Flow, compute
from kbsearch.errors import needs_extra
from kbsearch.evaluation.judged import Judgements, load_judgements
from kbsearch.indexing import inventory
from kbsearch.models.evaluation import Evaluation, Judged, QueryScore
from kbsearch.models.results import Mode
from kbsearch.progress import OnProgress
from kbsearch.retrieval.request import SearchRequest
from kbsearch.retrieval.scope import SearchScope
from kbsearch.retrieval.search import search

with needs_extra("eval", "Evaluation"):
    import pytrec_eval

_WORST_SHOWN = 10


class Answer(NamedTuple):
    doc_ids: list[str]
    milliseconds: float


class Measures(NamedTuple):
    ndcg: float
    reciprocal_rank: float
    recall: float


def evaluate(
    name: str, judged: Judged, mode: Mode | None, vectorizer: Vectorizer, progress: OnProgress
) -> Flow[Evaluation]:
    judgements = yield from compute(lambda: load_judgements(judged))
    index = yield from catalog.require(name)
    answers: dict[str, Answer] = {}
    for query in judgements:
        answers[query] = yield from answer(index, SearchRequest(query, mode=mode), vectorizer)
        progress("Running queries", len(answers), len(judgements))
    scores = measure(judgements, answers)
    expected = {query: [doc for doc, grade in grades.items() if grade > 0] for query, grades in judgements.items()}
    wanted = {doc_id for doc_ids in expected.values() for doc_id in doc_ids}
    known = {row.doc_id for row in (yield from inventory.documents(Primary(name), "doc_id", wanted))}
    times = sorted(found.milliseconds for found in answers.values())
    imperfect = sorted((query for query in scores if scores[query].ndcg < 1), key=scores.__getitem__)
    ndcg, mrr, recall = map(statistics.fmean, zip(*scores.values(), strict=True))
    return Evaluation(
        queries=len(judgements),
        ndcg=ndcg,
        mrr=mrr,
        recall=recall,
        zero_hit_rate=statistics.fmean(not found.doc_ids for found in answers.values()),
        median_ms=statistics.median(times),
        p95_ms=times[int(len(times) * 0.95)],
        worst=[
            QueryScore(query=query, ndcg=scores[query].ndcg, expected=expected[query], found=answers[query].doc_ids)
            for query in imperfect[:_WORST_SHOWN]
        ],
        unknown_ids=sorted(wanted - known),
    )


def answer(index: Index, request: SearchRequest, vectorizer: Vectorizer) -> Flow[Answer]:
    started = time.perf_counter()
    results = yield from search(index, SearchScope(index.name), request, vectorizer)
    doc_ids = list(dict.fromkeys(hit.doc_id for hit in results.hits))
    return Answer(doc_ids, (time.perf_counter() - started) * 1000)


def measure(judgements: Judgements, answers: dict[str, Answer]) -> dict[str, Measures]:
    """trec_eval's measures. A query with no hits scores zero."""
    numbers = {query: str(number) for number, query in enumerate(answers)}
    evaluator = pytrec_eval.RelevanceEvaluator(
        {numbers[query]: judgements[query] for query in answers}, {"ndcg_cut.10", "recip_rank", "recall.10"}
    )
    # Ranks stand in for scores, or trec_eval would reorder ties.
    run = {
        numbers[query]: {doc_id: float(-rank) for rank, doc_id in enumerate(found.doc_ids)}
        for query, found in answers.items()
        if found.doc_ids
    }
    scores = evaluator.evaluate(run)
    names = ("ndcg_cut_10", "recip_rank", "recall_10")
    return {query: Measures(*(scores.get(numbers[query], {}).get(name, 0.0) for name in names)) for query in answers}
