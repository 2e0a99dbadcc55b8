"""Users' files, in three steps that do not call back: `tables`, `reshape` and `meaning`."""
