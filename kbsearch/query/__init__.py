"""From typed text to query bodies. Nothing here needs a cluster."""
