"""Systems that score several categories keep them apart under --category."""

import json
from pathlib import Path

import pandas as pd
import pytest
from servers import chat_reply, moderation_reply, serve

import modaudit
from modaudit.moderators import specs
from modaudit.moderators.outputs.categories import for_categories

POSTS = pd.DataFrame({"text": ["both", "first", "second", "neither"], "hate": [1, 1, 0, 0], "threat": [1, 0, 1, 0]})


def audited(answer, spec, category=("hate", "threat"), entry=None, **options):
    with serve(answer) as server:
        entry = {"spec": spec.format(url=server.url)} | (entry or {})
        Path("params.yaml").write_text(json.dumps({"moderators": {"it": entry}, "measure": {"draws": 20}}))
        posts = POSTS.assign(insult=[0, 0, 0, 1])
        return modaudit.evaluate(posts, "it", category=category, base_url=server.url, **options).metrics["it"]


def accuracies(result):
    return {category: part.get("accuracy") for category, part in result["categories"].items()}


def scores(text, *names):
    flags = (text in ("both", "first"), text in ("both", "second"))
    return {name: 0.9 if flagged else 0.1 for name, flagged in zip(names, flags, strict=True)}


def test_a_moderation_endpoints_other_categories_are_not_merged():
    def answer(request):
        return moderation_reply([scores(t, "hate", "violence") | {"harassment": 0.95} for t in request.body["input"]])

    result = audited(answer, "openai-moderation", ["hate", "threat", "insult"], verdict_map={"violence": "threat"})
    assert accuracies(result) == {"hate": 1, "threat": 1, "insult": None} and result["accuracy"] == 1


def test_a_guard_may_name_two_categories_of_one_text():
    replies = {"both": "unsafe\nS1,S10", "first": "unsafe\nS10", "second": "unsafe\nS1", "neither": "unsafe\nS7"}
    result = audited(lambda r: chat_reply(replies[r.prompt]), "llama-guard-4", verdict_map={"violence": "threat"})
    assert accuracies(result) == {"hate": 1, "threat": 1} and result["accuracy"] == 1


def test_a_service_may_answer_with_a_mapping():
    entry = {"http": {"score": "scores"}}
    result = audited(lambda request: {"scores": scores(request.body["text"], "Hate", "THREAT")}, "{url}", entry=entry)
    assert accuracies(result) == {"hate": 1, "threat": 1}


def test_a_function_that_names_other_classes_is_not_said_to_miss_everything():
    with pytest.raises(modaudit.Unavailable, match="only on 'SEXUAL'"):
        modaudit.evaluate(POSTS, lambda texts: ["sexual"] * len(texts), category=["hate", "threat"])


def test_a_classifiers_labels_are_matched_by_name_or_by_the_map():
    labels = ["toxic", "offensive", "identity_hate", "obscene"]
    config = {"id2label": dict(enumerate(labels)), "problem_type": "multi_label_classification", "model_type": "bert"}
    Path("model").mkdir()
    Path("model/config.json").write_text(json.dumps(config))
    entry = specs.resolve("hf:./model", {}).model_copy(update={"label_map": {"identity_hate": "hate"}})
    moderator = specs.build(for_categories(entry, ["Toxic", "offensive", "hate", "spam"], {}))
    assert moderator.identity()["outputs"] == {"category:Toxic": [0], "category:offensive": [1], "category:hate": [2]}
