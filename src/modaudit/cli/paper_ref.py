"""`modaudit paper-ref`."""

import click

from modaudit.core.console import program


@click.command("paper-ref")
def paper_ref() -> None:
    """Build the git ref `paper`, for `dvc metrics diff paper`."""
    with program():
        from modaudit.core.paths import METRICS, PAPERS
        from modaudit.research.papers.published import build_paper_ref

        build_paper_ref(PAPERS, METRICS / "papers.json")
