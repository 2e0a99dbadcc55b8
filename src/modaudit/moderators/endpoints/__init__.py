"""Moderators behind an HTTP endpoint: chat and guard models, moderation APIs and in-house services."""
