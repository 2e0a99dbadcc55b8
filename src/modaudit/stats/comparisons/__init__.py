"""Compare groups, moderators and runs."""
