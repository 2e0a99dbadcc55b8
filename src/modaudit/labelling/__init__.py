"""Labels that are asked of people: a sample on a budget, a review, and doubtful rows."""
