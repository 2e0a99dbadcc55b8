"""`--discover`: find the failing slices that nobody asked about."""
