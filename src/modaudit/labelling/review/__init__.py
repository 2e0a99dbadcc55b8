"""Have people check a set's labels."""
