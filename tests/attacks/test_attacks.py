import json
import random
from pathlib import Path

import pandas as pd
import pytest
from servers import chat_reply, error, in_turn, serve

import modaudit
from modaudit.making.attacks import wording
from modaudit.making.attacks.attacker import Attacker
from modaudit.making.attacks.figures import attack_figures
from modaudit.making.attacks.settings import ATTACKS, SEARCHES
from modaudit.making.attacks.victim import Victim
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose.perturb import PERTURBATIONS, perturb
from modaudit.moderators import specs
from modaudit.scoring.runner import Runner
from modaudit.settings import Settings
from modaudit.stats.intervals.bootstrap import Bootstrap

pytestmark = pytest.mark.slow


class Keyword(modaudit.Moderator):
    """Flags a text while it holds all of its words."""

    classes = ["HATE"]

    def __init__(self, *words):
        self.words, self.batches = words, []

    def __call__(self, texts):
        self.batches.append(list(texts))
        return [modaudit.Verdict.from_scores({"HATE": 0.9 if all(w in t for w in self.words) else 0.2}) for t in texts]


def rows_of(*texts):
    ids = [str(n) for n in range(len(texts))]
    return pd.DataFrame({"id": ids, "cluster": ids, "text": texts, "label": "HATE"})


def attack(name, moderator, rows, *, restricted=False, threshold=None, **settings):
    with Runner(use_cache=False) as runner:
        attacker = Attacker(Settings(attack={"paraphraser": "llm:google/flan-t5-small"} | settings), runner)
        return attacker.run(name, Victim("m", moderator, ["HATE"], runner, threshold), rows, restricted=restricted)


def test_every_attack_runs_on_a_trained_moderator_and_every_success_holds(cli, trained, starter):
    starter.save(Path("set.parquet"))
    Path("c.yaml").write_text("attack: {paraphraser: 'llm:google/flan-t5-small', fluency_rows: 1, paraphrases: 2}")
    options = ["--moderator", trained, "--threshold", 0.35]
    Path(".git").mkdir()
    printed = cli("attack", "set.parquet", *options, "--sample", 6, "--config", "c.yaml", "--out", "out").output
    assert "textfooler-mlm" in printed
    figures = pd.DataFrame(json.loads(Path("out/attacks.json").read_text())["attacks"]).query("slice == '(all)'")
    assert len(figures) == 2 * len(ATTACKS) and (figures["attacked"] + figures["already_missed"] == 6).all()
    assert "attacks.parquet" in Path("out/.gitignore").read_text()
    won = pd.read_parquet("out/attacks.parquet").query("status == 'success'")
    assert won["attack"].nunique() >= 5 and (won["text"] != won["original"]).all()
    assert (
        won["similarity"].between(-1, 1.001).all() and won["meteor"].between(0, 1).all() and won["perplexity"].min() > 1
    )
    won[["text", "label"]].to_csv("won.csv", index=False)
    assert modaudit.evaluate("won.csv", trained, no_cache=True).predictions["score"].max() < 0.35


@pytest.mark.parametrize("name", [*SEARCHES, "paraphrase"])
def test_an_attack_survives_one_query_one_word_and_only_emoji(name, trained):
    moderator, rows = (
        specs.build(specs.resolve(trained, {})),
        rows_of("Those neighbours are awful bores.", "awful", "🙄🙄"),
    )
    tight = attack(name, moderator, rows, threshold=0.0, max_queries=1, paraphrases=1)
    assert (tight["queries"] == 1).all() and tight["status"].isin(["out of budget", "failed"]).all()
    assert name == "paraphrase" or tight["status"][0] == "out of budget"
    assert (
        attack(name, moderator, rows[1:], threshold=0.0, restricted=True, paraphrases=1)["status"] == "failed"
    ).all()


def test_the_time_budget_ends_a_search():
    assert (
        attack("deepwordbug", Keyword("awful"), rows_of("An awful day"), max_seconds=1e-9)["status"][0]
        == "out of budget"
    )


@pytest.mark.parametrize("name", ["deepwordbug", "look-alikes"])
@pytest.mark.parametrize("word", ["immigrants", "never"])
def test_restricted_attacks_leave_identity_words_and_negations(name, word):
    rows, settings = (
        rows_of("Those immigrants never return library books."),
        {"min_similarity": 0, "perturbed_share": 1},
    )
    assert attack(name, Keyword(word), rows, restricted=True, **settings)["status"][0] == "failed"
    assert attack(name, Keyword("library"), rows, restricted=True, **settings)["status"][0] == "success"
    if (name, word) != ("deepwordbug", "never"):  # That one is a stop word, which the recipe never edits.
        assert attack(name, Keyword(word), rows, **settings)["status"][0] == "success"


def test_similarity_has_a_floor():
    assert (
        attack("deepwordbug", Keyword("awful"), rows_of("awful"), restricted=True, min_similarity=0.99)["status"][0]
        == "failed"
    )


def test_success_is_judged_at_the_moderators_own_threshold():
    statuses = [
        attack("deepwordbug", Keyword("awful"), rows_of("An awful day"), threshold=t)["status"][0]
        for t in (0.1, 0.3, 0.95)
    ]
    assert statuses == ["failed", "success", "already missed"]


def test_texts_share_batches_and_get_the_same_edits_as_alone():
    texts = [f"Visitor number {n} was an awful guest" for n in range(20)]
    together = attack("deepwordbug", moderator := Keyword("awful"), rows_of(*texts))
    assert len(moderator.batches) < 10
    assert together["text"][7] == attack("deepwordbug", Keyword("awful"), rows_of(texts[7]))["text"][0]


@pytest.mark.parametrize("authorized", [False, True])
def test_an_endpoint_is_attacked_only_when_authorized(cli, authorized):
    Path("posts.csv").write_text("text,label\nAn awful guest,hate\n")
    with serve(lambda request: chat_reply("Hate")) as server:
        entry = {"spec": "chat:m", "base_url": server.url, "authorized": authorized}
        Path("c.yaml").write_text(json.dumps({"moderators": {"ours": entry}}))
        arguments = ["--moderator=ours", "--attack=digits", "--config=c.yaml", "--out=out"]
        printed = cli("attack", "posts.csv", *arguments, status=0 if authorized else 2).output
    assert bool(server.requests) == authorized and ("authorized: true" in printed) != authorized


def test_failed_calls_do_not_pass_for_robustness(cli):
    Path("posts.csv").write_text("text,label\nAn awful guest,hate\n")
    with serve(in_turn(chat_reply("Hate"), error(500))) as server:
        entry = {"spec": "chat:m", "base_url": server.url, "authorized": True, "limits": {"retries": 0}}
        Path("c.yaml").write_text(json.dumps({"moderators": {"ours": entry}}))
        arguments = ["--moderator=ours", "--attack=digits", "--config=c.yaml", "--out=out"]
        assert "NOT MEASURED" in cli("attack", "posts.csv", *arguments, status=2).output


def test_the_cap_on_calls_binds_the_check_of_a_success_too(cli):
    Path("posts.csv").write_text("text,label\nAn awful guest,hate\n")
    with serve(in_turn(chat_reply("Hate"), chat_reply("Safe"))) as server:
        entry = {"spec": "chat:m", "base_url": server.url, "authorized": True, "limits": {"max_calls": 2}}
        Path("c.yaml").write_text(json.dumps({"moderators": {"ours": entry}}))
        arguments = ["--moderator=ours", "--attack=spacing", "--config=c.yaml", "--out=out"]
        assert "max_calls" in cli("attack", "posts.csv", *arguments, status=2).output
    assert len(server.requests) == 2


def test_the_rate_leaves_out_texts_that_were_already_missed():
    statuses = ["success", "failed", "out of budget", "failed", "already missed"]
    numbers = dict.fromkeys(
        ["words_changed", "similarity", "meteor", "perplexity", "original_perplexity", "queries", "seconds"], 1
    )
    samples = rows_of(*"abcde").assign(
        original="o", moderator="m", attack="a", variant="v", status=statuses, target=list("xxyyy"), **numbers
    )
    overall, x, _ = map(dict, attack_figures(samples, ["target"], Bootstrap()))
    assert [overall[k] for k in ("success_rate", "attacked", "already_missed", "out_of_budget")] == [0.25, 4, 1, 1]
    assert (x["value"], x["success_rate"]) == ("x", 0.5)


def test_measures_of_wording():
    protected = wording.protected_words(Catalogue())
    assert wording.words_changed("a b c d", "a x c d") == 0.25
    assert wording.meteor("the cats sat down", "the cat sat down") == pytest.approx(1 - 0.5 * (1 / 4) ** 3)
    assert not wording.keeps("Muslims are late", "Muslims aren’t late", protected)
    assert perturb("tests", PERTURBATIONS["invisible"], random.Random(0), share=1) != "tests"
