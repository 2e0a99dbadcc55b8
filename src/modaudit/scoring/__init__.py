"""Run a model over texts: de-duplication, batching, the cache, retries and limits."""
