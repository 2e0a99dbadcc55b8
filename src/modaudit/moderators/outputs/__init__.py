"""Read what a moderator returns (scores, labels, categories or a written reply) as a verdict."""
