"""From files and documents to chunks. Every reader yields the same blocks, so there is one chunker."""
