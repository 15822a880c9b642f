"""A small embedder whose results can be worked out by eye. The real model has tests of its own."""

TOPICS = [("throttled", "rate", "limit"), ("invoice", "bill"), ("release", "v2"), ("poison",)]


class TopicEmbedder:
    """One dimension for each topic. It keeps the texts that it was given, apart from the probe."""

    def __init__(self, topics=TOPICS):
        self.topics = topics
        self.texts = []
        self.fails_on = None

    def __call__(self, texts):
        if self.fails_on and any(self.fails_on in text for text in texts):
            raise RuntimeError("out of memory")
        self.texts += [text for text in texts if "rotate an API key" not in text]
        return [[*(sum(map(text.lower().count, topic)) for topic in self.topics), 0.1] for text in texts]
