"""What evaluating and tuning take and return."""

import os
from collections.abc import Collection, Mapping
from typing import TypeAlias

from kbsearch.models.base import Model
from kbsearch.models.settings import SearchedField

# A path, or each query with its expected ids, graded or not.
Judged: TypeAlias = str | os.PathLike[str] | Mapping[str, Mapping[str, int] | Collection[str]]


class QueryScore(Model):
    query: str
    ndcg: float
    expected: list[str]
    found: list[str]


class Evaluation(Model):
    """Each measure is a mean over the queries, on their first ten hits."""

    queries: int
    ndcg: float
    mrr: float
    recall: float
    zero_hit_rate: float
    median_ms: float
    p95_ms: float
    worst: list[QueryScore]
    # Expected ids that the knowledge base lacks, which no search could find.
    unknown_ids: list[str]


class Tuning(Model):
    boosts: dict[SearchedField, float]
    k1: float
    b: float
    fusion_k: float
    vector_share: float
    ndcg_before: float
    # Each query is scored with the settings that were fitted on the other folds.
    ndcg_held_out: float
    p_value: float
    is_noise: bool
    applied: bool
