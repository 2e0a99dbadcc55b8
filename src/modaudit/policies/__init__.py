"""A team's policy, and its clauses."""
