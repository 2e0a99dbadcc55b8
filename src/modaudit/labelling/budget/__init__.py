"""Spend a budget of labels on a large file: which rows to label, and what their labels stand for."""
