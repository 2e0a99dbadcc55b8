"""Make test sets with a language model."""
