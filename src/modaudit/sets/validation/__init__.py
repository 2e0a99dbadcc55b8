"""Check sets against their Great Expectations suites."""
