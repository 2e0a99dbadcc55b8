"""Test the claims of Kumar et al. 2024 on a ladder of moderators."""
