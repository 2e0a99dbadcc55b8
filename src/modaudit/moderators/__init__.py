"""Moderators: thin adapters that turn texts into verdicts."""
