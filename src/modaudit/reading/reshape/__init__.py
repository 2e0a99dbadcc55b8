"""Step 2: join, filter and count votes, until there is one row per post."""
