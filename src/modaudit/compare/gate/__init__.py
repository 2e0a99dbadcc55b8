"""Decide whether a change made a moderator worse."""
