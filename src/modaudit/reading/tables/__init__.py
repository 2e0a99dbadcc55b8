"""Step 1: from a file's bytes, or a frame, to a table of text cells."""
