"""The persona analyses of Kumar et al. 2024."""
