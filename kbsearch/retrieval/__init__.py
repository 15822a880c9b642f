"""Flows that read: search, type-ahead and look-up."""
