"""Confidence intervals: by bootstrap, for stratified samples, by DeLong's method and by saddlepoint."""
