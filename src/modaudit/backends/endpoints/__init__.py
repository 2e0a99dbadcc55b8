"""Clients of HTTP services, and the rules for keys, retries and replies that they share."""
