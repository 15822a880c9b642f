"""The index format: its template, its names, and how a chunk is stored."""
