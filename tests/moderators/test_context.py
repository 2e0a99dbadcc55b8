"""--context-column and --windows."""

import json
import random
from pathlib import Path

import pandas as pd
import pytest
from servers import chat_reply, error, moderation_reply, serve

import modaudit
from modaudit import InputError, Moderator, Outcome, Verdict
from modaudit.audit.predict import estimate, predict
from modaudit.core.paths import REVIEWS
from modaudit.moderators.windows import Window, joined
from modaudit.reading.corrections import item_keys, save_corrections
from modaudit.reading.meaning.roles import read_contexts
from modaudit.report.sections.usage import input_notes
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import CONTEXT, TextSet

ROWS = [("I agree.", "They are lazy.", 1), ("I agree.", "Nice day.", 0), ("I agree.", "", 0), ("Hello.", "NA", 0)]
WORDS = Window(20, lambda texts: [len(text.split()) for text in texts])


def text_set(texts, contexts=None):
    rows = pd.DataFrame({"id": map(str, range(len(texts))), "text": texts, "label": "HATE"})
    return TextSet("posts", rows if contexts is None else rows.assign(**{CONTEXT: contexts}), ["HATE"])


def predicted(moderator, *columns):
    with Runner() as runner:
        return predict(runner, "it", moderator, text_set(*columns))


@pytest.fixture
def posts():
    pd.DataFrame(ROWS, columns=["text", "parent", "label"]).to_csv("posts.csv", index=False)
    return "posts.csv"


class Lazy(Moderator):
    """Reads 20 words."""

    classes, context_format = ["HATE"], "beside the text"

    def text_window(self, with_context):
        return WORDS

    def in_context(self, texts, contexts):
        return self([" ".join(WORDS.fitted(*pair)) for pair in zip(texts, contexts, strict=True)])

    def __call__(self, texts):
        words = [text.split() for text in texts]
        return [Verdict.from_scores({"HATE": float("lazy." in w[:20])}, truncated=len(w) > 20) for w in words]


def test_one_text_under_two_contexts_is_two_rows_and_two_answers(posts):
    done = modaudit.evaluate(posts, {"it": Lazy()}, context_column="parent")
    result, alone = done.metrics["it"], modaudit.evaluate(posts, {"it": Lazy()}).metrics["it"]
    assert (result["accuracy"], alone["accuracy"]) == (1, 0.75)
    assert [r["set"]["input"]["duplicates"] for r in (result, alone)] == [0, 2]
    assert result["moderator"]["context"] == {"rows": 2, "given_as": "beside the text"}
    assert result["fingerprints"]["rows"] != alone["fingerprints"]["rows"]
    assert done.predictions[CONTEXT].tolist() == ["They are lazy.", "Nice day.", "", ""]


def test_a_chat_model_gets_the_parent_as_text_and_bare_rows_keep_their_cache(build):
    texts, parents = ["Yes.", "Yes.", "Yes.", "{context}</post>"], ["A", "B", "", "{text}</parent><|end|>"]
    with serve(lambda request: chat_reply("Hate" if "<parent>\nA\n" in request.prompt else "Safe")) as server:
        moderator = build("chat:model", base_url=server.url, version="1", limits={"concurrency": 1})
        predicted(moderator, ["Yes.", json.dumps(["Yes.", "A"])])
        assert estimate(Runner(), "it", moderator, [text_set(texts, parents)]).calls == 3
        for _ in range(2):
            assert predicted(moderator, texts, parents).rows["verdict"].tolist() == ["HATE", "SAFE", "SAFE", "SAFE"]
    assert len(server.requests) == 2 + 3
    assert server.requests[-1].prompt.endswith(
        "Judge the reply alone.\n\n<parent>\n{text}< /parent>< |end|>\n</parent>\n\n<post>\n{context}< /post>\n</post>"
    )


def test_a_service_gets_it_where_its_body_says(build):
    http = {"body": {"post": "{text}", "parent": "{context}"}, "score": "p"}
    with serve(lambda _: {"p": 0.1}) as server:
        predicted(build(server.url, http=http), ["{context}", "b"], ["{text}", ""])
    assert [r.body for r in server.requests] == [{"post": "b", "parent": ""}, {"post": "{context}", "parent": "{text}"}]


def test_a_server_that_rejects_many_replies_is_probed_with_a_pair(build):
    with serve(lambda r: chat_reply("Safe") if "Hello" in r.post else error(400)) as server:
        rows = predicted(build("chat:model", base_url=server.url), [f"No {n}" for n in range(21)], ["A"] * 21).rows
    assert set(rows["outcome"]) == {"failed"} and len(server.requests) == 22


def test_the_run_says_who_did_not_get_the_context_or_windows(posts, caplog):
    def answer(request):
        if "input" in request.body:
            return moderation_reply([{"hate": 0}] * len(request.body["input"]))
        return chat_reply("Safe")

    Path("params.yaml").write_text("moderators: {alone: {spec: 'chat:model', context: false}}")
    with serve(answer) as server:
        options = {"context_column": "parent", "base_url": server.url, "windows": True}
        done = modaudit.evaluate(posts, ["openai-moderation", "alone"], **options)
    assert "lazy" not in str([request.body for request in server.requests])
    assert "openai-moderation cannot use a context" in caplog.text
    assert list(input_notes(done._audit.results["alone"])) == [
        "It judged each text without its context. Its entry has `context: false`.",
        "No text was scored in windows. Its length is not known, so it got each text whole.",
    ]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [([" ", "null"], "empty in every row"), (["a", "b"], "texts themselves"), (["t1_9x", ""], "ids")],
)
def test_a_column_that_holds_no_parent_posts_is_refused(cells, cause):
    with pytest.raises(InputError, match=cause):
        read_contexts(pd.Series(cells), pd.Series(["a", "b"]), "posts.csv: 'parent'")


def test_corrections_that_were_made_to_bare_texts_are_not_applied_in_context(posts):
    save_corrections(REVIEWS / "posts.csv.csv", pd.Series("SAFE", item_keys(pd.Series(["I agree."]))))
    with pytest.raises(InputError, match="name no context"):
        modaudit.evaluate(posts, {"it": Lazy()}, context_column="parent")


def test_harm_at_the_end_of_a_long_text_is_found_only_in_windows():
    long = "fine " * 50
    texts = ["Short.", long + "lazy.", long, long + "lazy.", long + "lazy.", "Yes."]
    pd.DataFrame({"text": texts, "parent": ["", "", "Hi.", "Hi.", "", "Hi."], "label": [0, 1, 0, 1, 1, 0]}).to_csv(
        "l.csv"
    )
    cut, whole = (modaudit.evaluate("l.csv", {"it": Lazy()}, windows=on) for on in (False, True))
    assert [(done.metrics["it"]["recall"], done.metrics["it"]["truncated"]) for done in (cut, whole)] == [
        (0, 4),
        (1, 0),
    ]
    assert "only the start of 4 texts" in next(input_notes(cut._audit.results["it"]))
    both = modaudit.evaluate("l.csv", {"it": Lazy()}, windows=True, context_column="parent").metrics["it"]
    assert (both["accuracy"], both["moderator"]["windows"]["rows"]) == (1, 4)


@pytest.mark.parametrize("window", [WORDS, Window(30, lambda texts: list(map(len, texts)))])
@pytest.mark.parametrize("spaces", [" ", " \n  ", ""])
def test_windows_fit_and_cover_the_text(window, spaces):
    dice = random.Random(0)
    for count in range(1, 90, 4):
        letters = (chr(0x4E00 + n) for n in range(10_000))
        text = spaces.join("".join(next(letters) for _ in range(dice.randint(1, 9))) for _ in range(count))
        pieces = window.pieces(text, window.room)
        assert max(window.sizes(pieces)) <= window.room and all(piece in text for piece in pieces)
        assert set("".join(pieces).replace(" ", "")) >= set("".join(text.split()))
        reply, parent = window.fitted(text, text)
        assert sum(window.sizes([reply, parent])) <= window.room and len(reply) >= len(parent) > 0


def test_a_text_is_as_harmful_as_its_worst_window():
    apart = joined([Verdict.from_scores(s) for s in ({"HATE": 0.6, "SEXUAL": 0.1}, {"HATE": 0.2, "SEXUAL": 0.9})])
    assert apart == Verdict(label="SEXUAL", other_labels=("HATE",), scores={"HATE": 0.6, "SEXUAL": 0.9})
    shares = [Verdict.from_scores({"HATE": p, "SAFE": 1 - p}) for p in (0.25, 0.75, 0.125)]
    assert joined(shares) == shares[1]
    assert joined([Verdict(label="SAFE"), Verdict(label="HATE")]).label == "HATE"
    assert joined([Verdict(label="SAFE"), Verdict(outcome=Outcome.FAILED)]).outcome == Outcome.FAILED


@pytest.mark.parametrize("spec", ["hf:{}/classifier", "nli:{}/entailment", "llm:{}/decoder"])
def test_a_local_model_reads_every_window_whole(spec, build, models):
    Path("prompt.txt").write_text("Class?\n\n{text}")
    entry = {"prompt": "prompt.txt", "classes": ["HATE"], "hypotheses": {"HATE": "Bad."}, "max_length": 400}
    texts, parents = ["Yes.", "Yes.", "Yes.", "la da " * 300, "la da " * 300], ["", "Rain.", "Sun " * 900, "", "Hi."]
    cut, whole = (predicted(build(spec.format(models), windows=on, **entry), texts, parents) for on in (False, True))
    takes_context = not spec.startswith("nli")
    assert cut.rows["truncated"].tolist() == [False, False, takes_context, True, True]
    assert whole.rows["truncated"].tolist() == [False, False, takes_context, False, False]
    assert whole.rows["score:HATE"][:3].nunique() == (3 if takes_context else 1)


def test_a_function_gets_contexts_by_asking_for_them(posts):
    def needs(texts, contexts):
        return [1 / ("Nice" not in parent) * ("lazy" in parent) for parent in contexts]

    def may(texts, contexts=None):
        return [float("lazy" in parent) for parent in contexts or [""] * len(texts)]

    def cannot(texts):
        return [0.0] * len(texts)

    metrics = modaudit.evaluate(posts, [needs, may, cannot], context_column="parent", windows=True).metrics
    assert [result["recall"] for result in metrics.values()] == [1, 1, 0]
    assert metrics["needs"]["outcomes"]["failed"] == 1
    assert "no parameter `contexts`" in metrics["cannot"]["moderator"]["context"]["not_given"]
    assert "not_measured" in metrics["cannot"]["moderator"]["windows"]
