"""Sets: tables of labelled texts, and the readers that make them."""
