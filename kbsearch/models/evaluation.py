"""What evaluating and tuning take and return."""

import os
from collections.abc import Collection, Mapping
from typing import TypeAlias

from kbsearch.models.base import Model
from kbsearch.models.settings import Fusion, SearchedField

# A path, or each query with its expected ids, graded or not.
Judged: TypeAlias = str | os.PathLike[str] | Mapping[str, Mapping[str, int] | Collection[str]]


class QueryScore(Model):
    """How one judged query did."""

    query: str
    """Its text."""
    ndcg: float
    """Its nDCG@10, from 0 to 1."""
    expected: list[str]
    """The ids that were judged relevant."""
    found: list[str]
    """The ids of its first ten hits."""


class Evaluation(Model):
    """Each measure is a mean over the queries, on their first ten hits."""

    queries: int
    """How many queries were run."""
    ndcg: float
    """nDCG@10: how close the order is to the ideal one, from 0 to 1."""
    mrr: float
    """One over the rank of the first relevant hit."""
    recall: float
    """The share of the relevant documents that were found."""
    zero_hit_rate: float
    """The share of queries that found nothing."""
    median_ms: float
    """The median time of a search."""
    p95_ms: float
    """The time that 95% of searches stayed within."""
    worst: list[QueryScore]
    """The queries that did worst."""
    unknown_ids: list[str]
    """Expected ids that the knowledge base lacks, which no search could find."""


class Tuning(Model):
    """The best settings that were found, and how much they gain."""

    boosts: dict[SearchedField, float]
    """The weight of each field."""
    k1: float
    """BM25's term saturation."""
    b: float
    """BM25's length normalisation."""
    fusion: Fusion
    """Whether scores or ranks are fused."""
    fusion_k: float
    """How evenly fusion by ranks treats high and low ranks."""
    vector_share: float
    """The vector leg's share in hybrid search."""
    ndcg_before: float
    """nDCG@10 with the settings as they were."""
    ndcg_held_out: float
    """nDCG@10 when each query is scored with the settings that were fitted on the other folds."""
    p_value: float
    """How likely such a gain is by chance."""
    is_noise: bool
    """Whether the gain is too uncertain to adopt."""
    applied: bool
    """Whether the settings were adopted."""
