"""From text to vectors. An embedder is any callable from a list of texts to a list of vectors."""
