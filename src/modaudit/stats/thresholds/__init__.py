"""Fit thresholds, bound their errors, and trace figures across them."""
