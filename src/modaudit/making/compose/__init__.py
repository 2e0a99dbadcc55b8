"""Make sets whose labels hold by construction."""
