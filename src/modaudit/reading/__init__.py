"""Users' files and public sources, read as sets. `lookup.open_set` is the way in.

`userfile.read_set` takes a file through three steps that do not call back: `tables`, `reshape` and `meaning`.
`cells`, `labels` and `truth_column` hold what the last two both need to know of a column.
"""
