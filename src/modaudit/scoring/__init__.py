"""The scoring loop, from texts to answers: `runner` de-duplicates, caches, batches, retries, resumes and counts."""
