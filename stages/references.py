"""The stage `references` of dvc.yaml."""

from modaudit.audit.settings import AuditParams
from modaudit.pipeline.references import run
from modaudit.pipeline.stage import stage

with stage(AuditParams) as settings:
    run(settings)
