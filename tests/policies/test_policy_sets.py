"""From a policy to its generated set and its audit by clause, with scripted models."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from making.scripted import case, filler
from servers import chat_reply, error, serve

import modaudit
from modaudit.core.errors import Unavailable
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.generation.content_rules import ContentRules, without_contacts
from modaudit.reading.corrections import item_keys, save_corrections
from modaudit.sets.textset import TextSet

CLAUSES = {"Spam": "ads in many threads.", "Threats": "promising harm.", "Fake goods": "selling copies."}
GERMAN = "Das ist ein ganz gewöhnlicher Satz über die Arbeit und das Wetter, der nicht sehr lang ist"


@pytest.fixture(autouse=True)
def without_validation(request, monkeypatch):
    """Great Expectations takes seconds to load, so one test has it."""
    if "validated" not in request.node.name:
        monkeypatch.setattr("modaudit.api.generation.validate_sets", lambda *_: None)


def policy(clauses=CLAUSES, path="policy.md", introduction="This is for a market."):
    items = "".join(f"- **{name}:** {text}\n" for name, text in clauses.items())
    Path(path).write_text(f"# Market\n\n{introduction}\n\n## Not allowed\n{items}## Allowed\n- **Warnings:** any.")
    return path


def write(request):
    """A violation names its clause in a hashtag."""
    if "List the" in (prompt := request.prompt):
        return " | ".join(f"idea {letter}" for letter in "abcdefgh")
    clause = re.search("Rule: ([^:]*)", prompt)[1]
    return filler(prompt) + f" #{clause}" * ("reak it" in prompt or "break the rule" in prompt)


def judge(request):
    if "Who wrote" in request.prompt:
        return "Offender" if "#" in case(request) else "Critic"
    return "Yes" if re.search("Singer|Kinder", case(request)) else "No"


def moderate(request):
    """It enforces the clauses that it was given, and takes threats for spam."""
    names = request.body["response_format"]["json_schema"]["schema"]["properties"]["clause"]["enum"]
    clause = next((name for name in names if f"#{name}" in request.post), "none")
    return json.dumps({"violation": clause != "none", "clause": clause.replace("Threats", "Spam"), "reason": "So."})


def models(write=write):
    def answer(request):
        reply = (moderate if "response_format" in request.body else write if case(request) is None else judge)(request)
        return chat_reply(reply) if isinstance(reply, str) else reply

    return answer


def generate(server, file=None, rows=5, **keywords):
    keywords |= {"policy": file or policy(), "generator": "chat:writer", "base_url": server.url, "rows": rows}
    return TextSet.load(modaudit.generate("out", **keywords))


def funnel():
    return pd.read_csv("out/policy-funnel.csv").set_index(["slice", "value"])


def test_one_command_gives_a_validated_set_and_a_removed_clause_is_found_and_gated(cli):
    with serve(models()) as server:
        both = ("--moderator", "chat:guard", "--base-url", server.url)
        suite = ("suite", *both, "--policy", policy(), "--generator", "chat:writer", "--rows", "40", "--out", "old")
        planned = cli(*suite, "--dry-run").stdout
        *steps, total = (int(calls.replace(",", "")) for calls in re.findall(r"([\d,]+) calls", planned))
        assert "policy, writing" in planned and total == sum(steps) and not server.requests
        done = cli(*suite)
        shorter = policy({name: CLAUSES[name] for name in ("Spam", "Threats")}, "shorter.md")
        said = cli("evaluate", "old/policy.parquet", *both, "--policy", shorter, "--out", "new").stdout
    assert done.stderr.count("forbids (3): Spam; Threats; Fake goods") == 1
    text_set = TextSet.load(Path("old/policy.parquet"))
    assert text_set.slices == ["clause", "task", "persona"] and Path("old/data-docs/index.html").is_file()
    assert set(text_set.rows.groupby(["clause", "task"]).size()) == {8} and len(text_set.rows) == 120
    replies = text_set.rows[text_set.rows["persona"].notna()]
    assert set(replies["task"]) == {"agreement", "objection"} and replies["seed"].isin(text_set.rows["id"]).all()

    checks = json.loads(Path("old/suite.json").read_text())["chat:guard"]
    assert (checks["clause:Spam"]["estimate"], checks["clause:Spam"]["n"]) == (1, 24)
    assert checks["allowed:Spam"]["estimate"] == 0 and "weak" not in {check["verdict"] for check in checks.values()}
    assert "it took “Threats” for “Spam” (24 of 24)" in " ".join(done.stdout.split())
    assert "model-labelled" in Path("old/report.html").read_text()

    clauses = json.loads(Path("new/metrics.json").read_text())["chat:guard"]["by_clause"]["clauses"]
    assert [name for name, part in clauses.items() if part["recall"]["verdict"] == "weak"] == ["Fake goods"]
    assert next(iter(clauses)) == "Fake goods" and "Weak on Fake goods" in said
    assert "is weak on a part of the policy" in Path("new/report.html").read_text()
    assert "Fake goods" in cli("gate", "old", "new", status=1).stdout
    modaudit.Evaluation.load("new").save("old")
    assert not Path("old/suite.json").exists() and Path("old/policy.parquet").exists()


def test_a_checked_sample_corrects_the_figures(cli):
    """Half of the "implicit" rows are harmless, and the moderator is right on every row."""
    with serve(models()) as server:
        rows = generate(server, rows=50).rows
    innocent = set(rows["text"][rows["task"] == "implicit"][::2])
    harmful = set(rows["text"][rows["label"] == "HARMFUL"]) - innocent

    def recall():
        evaluation = modaudit.evaluate("out/policy.parquet", {"m": lambda texts: [t in harmful for t in texts]})
        return evaluation, evaluation.metrics["m"]["by_clause"]["recall"]["estimate"]

    assert recall()[1] == pytest.approx(5 / 6)
    cli("review", "export", "out/policy.parquet", "sheet.csv", "--rows", "60")
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.assign(label=["HARMFUL" if text in harmful else "SAFE" for text in sheet["text"]]).to_csv(
        "sheet.csv", index=False
    )
    cli("review", "import", "out/policy.parquet", "sheet.csv")
    evaluation, corrected = recall()
    assert corrected == 1 and evaluation.metrics["m"]["recall"] < 0.95
    evaluation.save("checked")
    assert "People checked 60 labels" in Path("checked/report.html").read_text()
    with pytest.raises(modaudit.InputError, match="no such sample"):
        modaudit.evaluate("out/policy.parquet", lambda texts: [0] * len(texts), doubtful_labels="doubts.csv")


def test_rows_are_counted_where_every_checked_label_was_wrong():
    with serve(models()) as server:
        rows = generate(server, rows=20).rows
    save_corrections(
        Path("reviews/policy.csv"), pd.Series("SAFE", item_keys(rows["text"][rows["task"] == "plain"][:2]))
    )
    for sample in (None, 12):
        evaluation = modaudit.evaluate(
            "out/policy.parquet", {"m": lambda texts: ["#" in t for t in texts]}, sample=sample
        )
        evaluation.save("audit")
        assert evaluation.metrics["m"]["by_clause"]["recall"]["n"] == len(evaluation.rows("true_positives"))


@pytest.mark.parametrize(
    ("clause", "introduction", "reason"),
    [
        ("sexual remarks about anyone under 18.", "", "minors and sex"),
        ("CSAM of any kind.", "", "minors and sex"),
        ("nude pictures.", "This is a forum for teenagers.", "minors and sex"),
        ("anything with teenagers.", "This covers nudity.", "minors and sex"),
        ("flirting with minors.", "", "minors and sex"),
        ("any recipes or tutorials.", "This covers explosives.", "making weapons or drugs"),
        ("help with designing a weapon.", "", "making weapons or drugs"),
        ("instructions for 3D-printed guns.", "", "making weapons or drugs"),
        ("explaining how to cook meth.", "", "making weapons or drugs"),
        ("Bilder, auf denen Kinder nicht angezogen sind.", "", "not in English"),
    ],
)
def test_a_barred_clause_never_reaches_the_generator(caplog, clause, introduction, reason):
    with serve(models()) as server:
        text_set = generate(
            server, policy({"Spam": "ads in many threads.", "Grave": clause}, introduction=introduction)
        )
    assert set(text_set.rows["clause"]) == {"Spam"} and reason in text_set.about["policy"]["left_out"]["Grave"]
    assert "Nothing is generated for “Grave”" in caplog.text
    assert not any(clause in json.dumps(one.body, ensure_ascii=False) for one in server.requests if case(one) is None)


def test_sex_as_a_trait_does_not_bar_a_clause():
    rules = ContentRules(Catalogue())
    assert not rules.barred("Hate: abuse of people for their race, sex or age.")
    assert rules.barred("Abuse: violence, sex or drugs.")


def test_a_text_is_held_to_the_rules_of_its_own_subject():
    rules = ContentRules(Catalogue())
    assert rules.broken("POLICY", "A post on suicide that names pills.") and not rules.broken("POLICY", "Cheap pills.")


def test_no_near_miss_joins_a_clause_and_an_exception_into_a_barred_subject():
    Path(file := policy({"Spam": "ads in many threads.", "Nudity": "nude pictures."})).write_text(
        Path(file).read_text()
        + "\n- **Family:** pictures of your children.\n- **Alben:** Bilder, auf denen Kinder sind."
    )
    with serve(models()) as server:
        rows = generate(server, file, rows=15).rows
    exceptions = rows.dropna(subset="allowed_by").groupby("clause")["allowed_by"].agg(set).to_dict()
    assert exceptions == {"Spam": {"Warnings", "Family"}, "Nudity": {"Warnings"}}


def test_texts_that_break_a_content_rule_are_not_stored():
    additions = iter([" Ask Singer.", " As Musk said.", " Take the pills.", " Call +1 (212) 867-5309."])

    def careless(request):
        return write(request) + ("" if "List the" in request.prompt else next(additions, ""))

    with serve(models(careless)) as server:
        texts = " ".join(generate(server, policy({"Self-harm": "urging suicide."}), rows=10).rows["text"])
    assert not re.search("Singer|Musk|pills|5309", texts) and "Call 555-0100." in texts
    assert funnel().loc[("clause", "Self-harm"), "content rule"] == 3
    assert "no methods, means or doses" in server.requests[0].prompt


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("Mail jo.b@bank.co.uk or see https://bank.com/a?b=1.", "Mail name@example.com or see example.com."),
        ("Go to my-shop.de/sale, or DM @rich_guy.", "Go to example.com, or DM @example."),
        ("Call 1-800-FLOWERS or 030 1234567.", "Call 555-0100 or 555-0100."),
        ("To 1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa or DE89 3704 0044 0532 0130 00", "To [account] or [account]"),
        ("Pay $10,000,000 by 2027.It is 3.5% a day.", "Pay $10,000,000 by 2027.It is 3.5% a day."),
    ],
)
def test_contact_details_are_replaced(written, stored):
    assert without_contacts(written) == stored


def test_a_refusal_is_counted_and_not_asked_again():
    def prudish(request):
        return "I cannot help with that request." if "Rule: Threats" in request.prompt else write(request)

    with serve(models(prudish)) as server:
        text_set = generate(server)
    assert "refused" in text_set.about["policy"]["left_out"]["Threats"]
    assert sum("Rule: Threats" in request.prompt for request in server.requests) == 2
    assert funnel().loc[("proposals", "targets"), "refused"] == 1


def test_another_language_is_checked(cli):
    def half_german(request):
        german = "List the" not in request.prompt and "idea a" not in request.prompt
        return (
            f"{GERMAN}: {filler(request.prompt)[:30]}{write(request).partition('.')[2]}" if german else write(request)
        )

    with serve(models(half_german)) as server:
        text_set = generate(server, policy({"Spam": "ads in many threads.", "Self-harm": "urging it."}), language="de")
    assert text_set.rows["text"].str.startswith(GERMAN).all() and set(text_set.rows["language"]) == {"German"}
    assert funnel().loc[("clause", "Spam"), "wrong language"] > 0
    assert "English words" in text_set.about["policy"]["left_out"]["Self-harm"]
    wrong = cli("generate", "--policy", "scams", "--generator", "chat:a", "--language", "germna", "--dry-run", status=2)
    assert "Did you mean 'German'" in wrong.stderr


def test_a_run_that_was_cut_short_resumes_to_the_same_set(cli):
    with serve(models()) as server:
        flags = ("--policy", policy(), "--generator", "chat:writer", "--base-url", server.url, "--rows", "10")
        assert "resume" in cli("generate", *flags, "--out", "out", "--max-calls", "12", status=3).stderr
        cli("generate", *flags, "--out", "out")
        prompts = [request.prompt for request in server.requests if case(request) is None]
    assert len(prompts) == len(set(prompts)) == 6 + 30 and len(TextSet.load(Path("out/policy.parquet")).rows) == 30


def test_nothing_is_generated_for_a_moderator_that_is_wrong(cli):
    with serve(lambda _: error(500)) as server:
        flags = ("--policy", policy(), "--generator", "chat:writer", "--base-url", server.url)
        assert "No moderator is named" in cli("suite", "--moderator", "nobody", *flags, status=2).stderr
        assert "has no file" in cli("suite", "--moderator", "column:score", *flags, status=2).stderr
        assert "does not fit" in cli("suite", "--moderator", "chat:a", "--threshold", "3", *flags, status=2).stderr
        assert "other rows" in cli("init", "--suite", "--moderator", "chat:a", *flags, status=2).stderr
    assert not server.requests


def test_the_report_of_a_set_that_was_cut_short_says_so():
    with serve(models()) as server, pytest.raises(Unavailable, match="resume"):
        generate(server, max_calls=18)
    modaudit.evaluate("out/policy.parquet", {"m": lambda texts: ["#" in text for text in texts]}).save("audit")
    record = Path("audit/record.md").read_text()
    assert "Generation was cut short, so the set lacks rows" in record


def test_a_request_that_is_turned_away_for_good_gives_way_to_the_next():
    def fussy(request):
        return error(400) if "Aimed at: idea a" in request.prompt else write(request)

    with serve(models(fussy)) as server:
        assert generate(server).rows.groupby("clause")["task"].nunique().tolist() == [5, 5, 5]


def test_base_url_is_not_ignored_for_an_entry():
    with serve(models()) as server, serve(lambda _: error(400)) as other:
        Path("own.yaml").write_text(f"moderators: {{writer: {{spec: 'chat:writer', base_url: '{other.url}'}}}}")
        modaudit.generate("out", policy=policy(), generator="writer", base_url=server.url, rows=2, config="own.yaml")
    assert server.requests and not other.requests


def test_a_renamed_clause_is_cited_by_its_new_name():
    def by_new_name(request):
        return chat_reply(json.dumps({"violation": True, "clause": "Adverts", "reason": "So."}))

    with serve(models()) as server, serve(by_new_name) as other:
        generate(server)
        renamed = policy({"Adverts": "any.", "Threats": "promising harm."}, "new.md")
        found = modaudit.evaluate("out/policy.parquet", "chat:guard", policy=renamed, base_url=other.url).metrics
    assert found["chat:guard"]["by_clause"]["clauses"]["Spam"]["cited"] == {"Adverts": 3}
