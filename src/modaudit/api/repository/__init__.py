"""An audit as a stage of the user's own DVC repository."""
