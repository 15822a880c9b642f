"""A pytest plugin: one real engine for the whole run, and a fresh knowledge base for each test."""
