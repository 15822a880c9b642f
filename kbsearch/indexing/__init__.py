"""Flows that write: sync, removal and rebuild."""
