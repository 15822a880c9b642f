"""Flows that score search against judged queries, and fit settings to them."""
