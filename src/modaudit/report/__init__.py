"""The document that tells what was measured, the builders of its sections, and its writers."""
