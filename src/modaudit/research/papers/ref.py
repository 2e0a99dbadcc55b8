"""Build the git ref `paper`: HEAD's tree with the published figures in place of ours."""

import os
import tempfile
from pathlib import Path

from modaudit.core.files import to_json
from modaudit.core.git import git
from modaudit.research.papers.published import all_figures, load_papers, nested

REF = "refs/paper"
# Fixed, so that the same tree gives the same commit, and so that no git identity is needed.
_SIGNATURE = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (
        ("NAME", "modaudit"),
        ("EMAIL", "modaudit@localhost"),
        ("DATE", "2000-01-01T00:00:00Z"),
    )
}


def build_paper_ref(papers: Path, metrics_file: Path) -> None:
    """Touches no branch, no staged change and no file."""
    published = to_json(nested(all_figures(load_papers(papers))))
    with tempfile.TemporaryDirectory() as scratch:
        env = os.environ | _SIGNATURE | {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        git("read-tree", "HEAD", env=env)
        blob = git("hash-object", "-w", "--stdin", env=env, stdin=published)
        path = git("rev-parse", "--show-prefix") + metrics_file.as_posix()
        git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", env=env)
        commit = git("commit-tree", "--no-gpg-sign", git("write-tree", env=env), "-m", "Published figures", env=env)
        git("update-ref", REF, commit, env=env)
