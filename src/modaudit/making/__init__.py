"""Make sets and models: generate, compose, attack and train."""
