"""What changed between two audits, and whether it may pass."""
