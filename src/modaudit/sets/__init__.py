"""Sets and their predictions: what they hold, where public ones come from, and how they are split and stored."""
