"""Step 3: say which column is the text, the truth or a slice, and make the set."""
