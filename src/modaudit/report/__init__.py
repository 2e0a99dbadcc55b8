"""Results for people: the terminal table and the HTML report."""
