"""Train moderators from the training rows of sets."""
