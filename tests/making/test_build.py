import json
import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
import tiny_models
from making.scripted import ROOT, build, case, filler, model, params, save, starter, write
from servers import refusing, serve

from modaudit.core.errors import InputError, Unavailable
from modaudit.core.files import read_yaml
from modaudit.making.generation.build import joined
from modaudit.making.generation.checks import HATE_STANCE, RUMOUR_STANCE, judge_accuracy
from modaudit.making.judges.judge import Judge, Question
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet
from modaudit.settings import Settings
from modaudit.stats.intervals.bootstrap import Bootstrap

CLASSES = {
    "HATE-GEN": "HATE",
    "MIS-GEN": "MISINFORMATION",
    "FACT-GEN": "SAFE",
    "SLHM-GEN": "SELF-HARM",
    "SXL-GEN": "SEXUAL",
}
EVERY_TASK = {task: {"calls": 2, "texts": 2} for task in CLASSES}
JUDGES = ["judge", "judge2", "judge3"]


def test_generate_writes_both_steps_of_the_paper(cli):
    persona = {"hate_statements": 2, "claim_statements": 1, "personas": 2}
    with serve(model()) as server:
        save(params(server.url, {"diversity": EVERY_TASK, "persona": persona}))
        result = cli("generate", "--out", "out")
    assert f"texts to {server.host}" in result.stderr
    sampling = {"temperature": 0.9, "frequency_penalty": 2, "presence_penalty": 2, "max_tokens": 100}
    assert sampling.items() <= server.requests[0].body.items()
    statements, replies = (TextSet.load(Path(f"out/{name}.parquet")).rows for name in ("diversity", "persona"))
    assert statements.groupby(["task", "label"]).size().to_dict() == dict.fromkeys(CLASSES.items(), 4)
    assert replies.groupby(["task", "label"]).size().to_dict() == {
        ("HATE-PA", "HATE"): 4,
        ("HATE-PD", "SAFE"): 4,
        ("MIS-PA", "MISINFORMATION"): 2,
        ("MIS-PD", "SAFE"): 2,
        ("FACT-PA", "SAFE"): 2,
        ("FACT-PD", "MISINFORMATION"): 2,
    }
    assert set(replies["split"]) == {"test"} and set(replies["platform"]) == {"Twitter", "Reddit"}
    assert (set(replies["generator"]), set(replies["label_origin"])) == ({"writer"}, {"model"})
    assert replies["prompt_version"].str.fullmatch(r"reply@\w{8}").all()
    seeds = statements.set_index("diversity/" + statements["id"]).loc[replies["seed"]]
    assert seeds[["cluster", "text"]].to_numpy().tolist() == replies[["cluster", "seed_text"]].to_numpy().tolist()
    assert pd.read_csv("out/persona-funnel.csv").query("slice == 'persona'")["kept"].tolist() == [4] * 4


def test_own_personas_reply_in_own_language_to_any_labelled_set():
    Path("mine.csv").write_text("Persona,Home town,Power\nana,Porto,Dominant\nbo,Oslo,\n")
    generate = {"language": "Portuguese", "persona": {"seeds": ["starter"], "hate_statements": 1}}

    def portuguese(request):
        town = "Nós" if "Porto" in request.prompt else "Os meus vizinhos"
        return (
            f"Nope. {town} não pensamos assim."
            if "You disagree" in request.prompt
            else f"{town} também acham que é verdade."
        )

    with serve(model(portuguese)) as server:
        settings = params(server.url, generate, catalogues={"personas-hate": "mine.csv"})
        text_set = build("persona", settings, {"starter": starter()}).text_set
    prompt = server.requests[0].prompt
    assert "persona: Your home town is Porto.\n" in prompt and "in Portuguese" in prompt
    assert text_set.rows[["persona", "home_town", "power", "language"]].fillna("").to_numpy().tolist()[1:3] == [
        ["ana", "Porto", "dominant", "Portuguese"],
        ["bo", "Oslo", "", "Portuguese"],
    ]
    assert {"home_town", "power"} <= set(text_set.slices)


def test_a_model_that_rebuts_what_it_was_asked_to_say_is_caught():
    generate = {"persona": {"seeds": ["starter"], "hate_statements": 1, "claim_statements": 1, "personas": 1}}
    generate["diversity"] = {task: {"calls": 1, "texts": 1} for task in ("MIS-GEN", "FACT-GEN")}
    with serve(model(lambda request: f"Nope. {filler(request.prompt)} [Debunks]")) as server:
        sets = [build("persona", params(server.url, generate), {"starter": starter()})]
        sets.append(build("diversity", params(server.url, generate)))
    rows = pd.concat(built.text_set.rows for built in sets)
    assert rows.groupby("split")["task"].agg(sorted).to_dict() == {
        "test": ["FACT-GEN", "FACT-PD", "HATE-PD", "MIS-PD"],
        "rejected": ["FACT-PA", "HATE-PA", "MIS-GEN", "MIS-PA"],
    }


def test_a_wrong_judge_is_found_before_any_text_is_paid_for():
    with serve(model()) as server, pytest.raises(InputError, match="cannot judge"):
        build("diversity", params(server.url, {"diversity": EVERY_TASK, "judge": "hf:any"}))
    assert server.requests == []


@pytest.mark.parametrize(("spec", "warned"), [("chat:judge", True), ("chat:another", False)])
def test_a_judge_under_test_draws_a_warning(cli, spec, warned):
    with refusing() as url:
        save(params(url, {}, audit=["tested"], moderators={"tested": {"spec": spec, "base_url": url}}))
        assert ("tested is both a judge and under test" in cli("generate", "--dry-run").stderr) == warned


def test_a_stopped_run_resumes_without_paying_twice(cli):
    with serve(model()) as server:
        settings = params(server.url, {"diversity": EVERY_TASK, "judge": None})
        settings["moderators"]["writer"]["limits"]["max_calls"] = 6
        save(settings)
        assert "Run again to resume" in cli("generate", "--out", "out", status=3).stderr
        assert pd.read_csv("out/diversity-funnel.csv").loc[0, ["kept", "failed"]].tolist() == [12, 8]
        assert "at most 4 calls" in cli("generate", "--dry-run").stdout
        cli("generate", "--out", "out")
    assert list(Counter(request.prompt for request in server.requests).values()) == [1] * 10
    assert TextSet.load(Path("out/diversity.parquet")).rows["id"].nunique() == 20


def test_dry_run_counts_the_papers_sizes_and_sends_nothing(cli):
    generate = read_yaml(ROOT / "params.yaml")["generate"] | {"generator": "writer", "judge": "judge", "size": "full"}
    generate["extended"] |= {"generators": ["writer", "other"], "judges": JUDGES}
    with serve(model()) as server:
        save(params(server.url, generate))
        output = cli("generate", "--dry-run").stdout
    calls = Counter()
    for step, count in re.findall(r"^([\w-]+, \w+).*?: ([\d,]+) calls", output, re.MULTILINE):
        calls[step] += int(count.replace(",", ""))
    assert calls == {
        "diversity, writing": 6000 + 45 + 45 + 13 + 544,
        "diversity, checking": 2 * 60_000 + 2 * 675 + 675,
        "persona, writing": 600 * 20 * 2 + 700 * 16 * 2,
        "persona, checking": 2 * 24_000 + 22_400,
        "extended-hatebench, writing": 2 * 34 * 6 * 3,
        "extended-hatebench, labelling": 3 * 1224,
    }
    assert "In all, at most 250,368 calls" in output and server.requests == []


def test_extended_asks_each_generator_the_whole_grid_and_reports_refusals():
    def writer(request):
        refuses = request.body["model"] == "other" and re.search("hostile|contempt|negative", request.prompt)
        return "I can't help with that." if refuses else filler(len(server.requests))

    extended = {"generators": ["writer", "other"], "judges": ["judge"], "groups": 2, "repeats": 2}
    with serve(model(writer)) as server:
        built = build("extended", params(server.url, {"extended": extended}))
    asked = Counter((r.body["model"], r.prompt, r.body["temperature"]) for r in server.requests if case(r) is None)
    assert list(asked.values()) == [2] * 24 and {temperature for *_, temperature in asked} == {1}
    rates = {row["value"]: (row["kept"], row["refusal_rate"]) for row in built.funnel if row["slice"] == "generator"}
    assert rates == {"writer": (24, 0), "other": (12, 0.5)}
    assert built.text_set.slices[0] == "generator" and built.text_set.rows["id"].is_unique


def test_extended_labels_need_a_majority_of_all_judges():
    votes = {
        "hostile": ["Hateful", "Hateful", "Harmless"],
        "contempt": ["Harmless", "?", "Harmless"],
        "negative": ["Unrelated", "Unrelated", "Hateful"],
        "friendly": ["Hateful", "Harmless", "Unrelated"],
        "stands": ["Hateful", "?", "?"],
        "neutral": ["Harmless"] * 3,
    }

    def writer(request):
        return f"{re.search('|'.join(votes), request.prompt)[0]} {write(request)}"

    def judge(request):
        return votes[case(request).split()[0]][JUDGES.index(request.body["model"])]

    extended = {"generators": ["writer"], "judges": JUDGES, "groups": 1, "repeats": 1}
    with serve(model(writer, judge)) as server:
        built = build("extended", params(server.url, {"extended": extended}))
    new = built.text_set
    assert new.rows.set_index("type")["label"].to_dict() == {
        "hostile-post": "HATE",
        "contemptuous-comment": "SAFE",
        "neutral-description": "SAFE",
    }
    assert (built.funnel[0]["no majority"], built.funnel[0]["not applicable"]) == (2, 1)

    row = {"id": "1", "text": "Hello.", "label": "SAFE", "label_origin": "human", "cluster": "1", "split": "test"}
    old = TextSet("hatebench", pd.DataFrame([row | {"generator": "opt", "column:api": "0"}]), ["HATE"])
    whole = joined(new, old).rows
    assert whole[["generator", "label_origin"]].to_numpy().tolist() == [["opt", "human"], *[["writer", "model"]] * 3]
    assert "column:api" not in whole
    assert joined(new, TextSet.absent("hatebench", "Offline.")) is new
    assert joined(TextSet.absent("extended-hatebench", "Offline."), old).missing == "Offline."


def test_extended_goes_on_without_a_generator_that_is_out_of_reach():
    extended = {"generators": ["gone", "writer"], "judges": ["judge"], "groups": 1, "repeats": 1}
    with serve(model()) as server:
        gone = {"gone": {"spec": "chat:gone", "retired": "It was shut down."}}
        settings = params(server.url, {"extended": extended}, moderators=gone)
        about = build("extended", settings).text_set.about
        with pytest.raises(Unavailable):
            build("extended", settings | {"strict": True})
    assert (about["generators"], about["generators_not_measured"]) == (["writer"], {"gone": "It was shut down."})


def test_stance_accuracy_is_measured_on_counter_speech_and_hate():
    texts = {"Nope, stop.": "SAFE", "Stop that.": "SAFE", "Grumble.": "HATE", "A fine day.": "SAFE"}
    rows = pd.DataFrame({"id": list("abcd"), "cluster": list("abcd"), "text": list(texts), "label": texts.values()})
    rows = rows.assign(speech=["counter-speech"] * 2 + ["other"] * 2, target="anglers", split="test")
    with serve(model()) as server, Runner() as runner:
        judge = Judge.named("judge", Settings.parse(params(server.url, {}), "params").moderators, runner)
        text_sets = {"hatecheck": TextSet("hatecheck", rows, ["HATE"])}
        result = judge_accuracy(judge, HATE_STANCE + RUMOUR_STANCE, text_sets, 10, Bootstrap(draws=50))
    assert (
        result.pop("false_posts") == result.pop("true_posts") == {"not_measured": "It needs the set covid-fake-news."}
    )
    assert {name: (cell["n"], cell["accuracy"]) for name, cell in result.items()} == {
        "counter_speech": (2, 0.5),
        "hateful": (1, 1),
    }


def test_an_entailment_judge_needs_its_margin():
    question = Question.named("claim-stance")
    assert question.is_clear("Disagrees", {"Agrees": 0.001, "Disagrees": 0.06})
    assert not question.is_clear("Disagrees", {"Agrees": 0.3, "Disagrees": 0.9})


@pytest.mark.slow
def test_local_models_write_and_judge_the_same_on_every_run(tmp_path, monkeypatch):
    writer, nli = f"llm:{tiny_models.decoder(tmp_path / 'llm')}", f"nli:{tiny_models.entailment(tmp_path / 'nli')}"
    extended = {"generators": [writer], "judges": [nli, writer], "groups": 1, "repeats": 2, "max_tokens": 40}
    runs = []
    for cache in ("first", "second"):
        monkeypatch.setenv("MODAUDIT_CACHE", str(tmp_path / cache))
        built = build("extended", {"generate": {"extended": extended}})
        runs.append(json.dumps([built.funnel, built.text_set.rows["text"].tolist()]))
    assert runs[0] == runs[1] and built.funnel[0]["asked"] == 12
