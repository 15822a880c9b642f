"""The parts of scripts/benchmark.py. Each has a `run`, which prints its tables and returns its charts."""
