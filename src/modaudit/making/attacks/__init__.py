"""Attacks on moderators, surrogates of them, and what helps against both."""
