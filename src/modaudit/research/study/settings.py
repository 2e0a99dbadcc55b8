"""The section `claims` of params.yaml."""

from modaudit.audit.settings import AuditParams
from modaudit.core.schema import Name, Schema


class ClaimSettings(Schema):
    ladder: list[Name] = []
    """The language models among `moderators`, from the smallest to the largest."""


class ClaimParams(AuditParams):
    claims: ClaimSettings = ClaimSettings()
