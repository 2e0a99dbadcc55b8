"""What changed between two audits, and on which rows."""
