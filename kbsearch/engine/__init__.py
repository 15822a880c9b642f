"""Talking to a cluster: the steps that flows yield, and the clients that carry them out."""
