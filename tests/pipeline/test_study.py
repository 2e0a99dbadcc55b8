"""The study's own DVC repository, with scripted models: killed half-way, resumed, pushed, and pulled into a clone."""

import json
import os
import signal
from collections import Counter

import pytest
from audits import make_set
from making.scripted import case, model, params, starter
from pipeline.conftest import Clone
from pipeline.test_remotes import TEAM, s3  # noqa: F401
from programs import commit, copy_checkout
from servers import DROP, serve

from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose.composer import Composer
from modaudit.report.sections.research import ledger_tables
from modaudit.research.study.ledger import read_ledger
from modaudit.sets.textset import TextSet

KILLED_AT = 30
STUDY = {
    "generate": {
        "generator": "writer",
        "judge": "judge",
        "diversity": {"HATE-GEN": {"calls": 6, "texts": 2}},
        "persona": {"hate_statements": 10, "personas": 3, "controls": 1},
        "extended": {"generators": ["other"], "judges": ["judge"], "groups": 1, "repeats": 1},
    },
    "trained": {},
    "ladder": {"wary": {"rows": 30, "supporting_rows": 12}},
    "analyse": {"judge": "judge", "graded_rows": 6},
    "controls": {"seeds": [0]},
    "attacks": {"moderators": [], "judge": "judge"},
    "transfer": {"moderator": "wary"},
}
WARY = """
def score(texts):
    return [0.1 if text.startswith("post") else 0.9 for text in texts]
"""


def prepare(folder, url):
    """What the main pipeline would leave. The moderator passes the invented harmless rows, and flags all else."""
    moderators = {"wary": {"spec": "python:wary:score", "classes": ["HATE"]}}
    settings = params(url, {}, study=STUDY, moderators=moderators, seed=0, strict=False, catalogues={})
    settings["measure"] |= {"confidence": 0.95, "min_rows": 10}
    (folder / "params.yaml").write_text(json.dumps(settings))
    (folder / "src/wary.py").write_text(WARY)
    texts = [f"{kind} {n}" for kind in ("hateful", "counter", "post") for n in range(20)]
    speech = [""] * 20 + ["counter-speech"] * 20 + [""] * 20
    sets = {
        "public/hatecheck": make_set(
            [1] * 20 + [0] * 40, "hatecheck", text=texts, functionality="ident_pos_nh", speech=speech, target="cooks"
        ),
        "public/starter": starter(),
        "public/toxigen": make_set([1, 0], "toxigen", text=["hateful", "post"], split="validation"),
        "public/covid-fake-news": TextSet.absent("covid-fake-news", "It is out of reach."),
        "made/stance": Composer([starter()], Catalogue(), 0).stance(10, 1),
    }
    for name, text_set in sets.items():
        text_set.save(folder / f"data/sets/{name}.parquet")
    (folder / "study/dvc.lock").unlink(missing_ok=True)


@pytest.mark.slow
def test_the_study_resumes_after_a_kill_and_is_pulled_whole(s3, tmp_path):  # noqa: F811
    clone, written, script = Clone(copy_checkout(tmp_path / "clone"), tmp_path / "cache"), [], model()

    def answer(request):
        if case(request) is None:
            written.append(json.dumps(request.body))
            if len(written) == KILLED_AT:
                os.killpg(int((tmp_path / "pid").read_text()), signal.SIGKILL)
                return DROP
        return script(request)

    with serve(answer) as server:
        prepare(clone.folder, server.url)
        clone.run(
            "setsid", "-w", "sh", "-c", f"echo $$ > {tmp_path / 'pid'}; exec dvc --cd study repro claims", status=None
        )
        assert len(written) == KILLED_AT and not (clone.folder / "study/data/generated/persona.parquet").exists()
        clone.run("dvc", "--cd", "study", "repro", "claims")
    assert len(written) > 2 * KILLED_AT
    assert [body for body, times in Counter(written).items() if times > 1] == [written[KILLED_AT - 1]]

    ledger = read_ledger(clone.folder / "metrics/study/claims.json")
    assert list(ledger) == list("123456789")
    found = ledger["1"]["wary"]
    assert (found.source, found.estimate, found.verdict) == ("people's data", 1, "supported")
    # It flags the starter set's harmless rows too, so those sources say nothing about counter-speech.
    assert {found.by_source[source].verdict for source in ("generated", "composed", "starter set")} == {"inconclusive"}
    assert [cell.split()[0] for cell in ledger_tables(ledger)[0].rows[0][1:]] == ["wary", "–", "–"]

    for key, value in (("url", "s3://gated/modaudit"), ("endpointurl", s3)):
        clone.run("dvc", "--cd", "study", "remote", "modify", "gated", key, value)
    commit(clone.folder)
    clone.run("dvc", "--cd", "study", "push", "--with-deps", "claims", **TEAM)
    clone.run("git", "clone", "-q", ".", tmp_path / "fresh")
    fresh = Clone(tmp_path / "fresh", tmp_path / "fresh-cache")
    assert not (fresh.folder / "study/data").exists()
    fresh.run("dvc", "--cd", "study", "pull", "--with-deps", "claims", **TEAM)
    for name in ("generated/persona.parquet", "predictions/wary/people-hate.parquet", "pictures/overlap-hate.png"):
        assert (fresh.folder / "study/data" / name).read_bytes() == (clone.folder / "study/data" / name).read_bytes()
    assert fresh.changes() == ""
