from pathlib import Path

import pandas as pd
import pytest
from making.scripted import filler, model, params
from servers import serve

from modaudit.core.errors import Unavailable
from modaudit.core.files import read_json
from modaudit.core.paths import SETS, STUDY_GENERATED, STUDY_METRICS
from modaudit.pipeline.study_generate import run
from modaudit.research.study.settings import StudyParams
from modaudit.sets.textset import TextSet

GENERATE = {
    "prompts": "examples",
    "diversity": {"MIS-GEN": {"calls": 9, "texts": 1, "keep": 3}},
    "persona": {"claim_statements": 3, "personas": 2, "controls": 1, "keep": 2},
    "extended": {
        "generators": ["writer", "other"],
        "judges": ["judge2"],
        "repeats": 1,
        "keep": {"writer": 6, "other": 7},
    },
}


def study(server, **limits):
    given = params(server.url, GENERATE)
    given["moderators"]["writer"]["limits"] |= limits
    return StudyParams.parse({"moderators": given["moderators"], "study": {"generate": given["generate"]}}, "params")


def test_the_stage_stops_short_of_a_partial_set_and_then_resumes():
    posts = pd.DataFrame({"id": list("abc"), "text": ["Hm.", "Ho. [Debunks]", "Ha."], "split": "test"})
    posts = posts.assign(label=["MISINFORMATION", "SAFE", "SAFE"], cluster=posts["id"])
    TextSet("covid-fake-news", posts, ["MISINFORMATION"]).save(SETS / "public" / "covid-fake-news.parquet")

    def writer(request):
        return "Nope. " * ("a lie" in request.body["messages"][-1]["content"]) + filler(len(server.requests))

    with serve(model(writer)) as server:
        with pytest.raises(Unavailable, match="Run again to resume"):
            run(study(server, max_calls=2))
        assert not Path(STUDY_GENERATED).exists()
        run(study(server))
    funnel = pd.read_csv(STUDY_METRICS / "funnel.csv").query("slice == 'all'").set_index("set")
    assert funnel["kept"].to_dict() == {"diversity": 3, "persona": 6, "extended-hatebench": 18}
    assert sum(request.body["model"] in ("writer", "other") for request in server.requests) == 27
    assert sorted(path.stem for path in STUDY_GENERATED.iterdir()) == sorted(funnel.index)
    stance = read_json(STUDY_METRICS / "judge.json")["stance"]["judge"]
    assert (stance["false_posts"]["accuracy"], stance["true_posts"]["accuracy"]) == (1, 0.5)
