"""Audit moderators on one file or set. This is `modaudit evaluate`."""
