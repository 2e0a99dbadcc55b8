"""Figures and their intervals, from a set and a moderator's verdicts on it."""
