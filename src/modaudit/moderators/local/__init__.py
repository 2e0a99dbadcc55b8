"""Moderators that run on this machine: classifiers, entailment models and TF-IDF."""
