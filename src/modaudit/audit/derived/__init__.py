"""Figures that are computed from an audit on demand, and not stored: rankings, paired tests and charts."""
