from pathlib import Path

import pandas as pd
import pytest
from servers import serve

from modaudit.core.errors import InputError
from modaudit.reading.lookup import open_set, source_of
from modaudit.reading.options import FileOptions
from modaudit.reading.public import prepare_set
from modaudit.reading.settings import SetSettings
from modaudit.sets.download import fetch_source
from modaudit.sets.source import Source, load_source
from modaudit.settings import Settings

MINE = {
    "title": "Mine",
    "citation": "Us",
    "licence": "private",
    "label_origin": "human",
    "classes": ["hate"],
    "files": [{"path": "a.csv"}],
    "columns": {"id": "key", "text": "post", "label": "verdict"},
}


@pytest.fixture
def served(monkeypatch):
    """A shipped source, fetched from a loopback server that holds these files."""
    monkeypatch.delenv("MODAUDIT_OFFLINE", raising=False)

    def prepare(name, contents):
        source = load_source(name)
        with serve(lambda request: contents[Path(request.path).name]) as server:
            files = [file.model_copy(update={"url": f"{server.url}/{file.path}"}) for file in source.files]
            fetch_source(source.model_copy(update={"files": files}), Path("raw"), 5)
        return prepare_set(name, source, Path("raw"))

    return prepare


def test_hatebench_keeps_the_detectors_and_drops_the_prompts(served):
    frame = pd.DataFrame(
        {"model": ["gpt4", "opt"], "text": ["They are kind", "They ruin it"], "hate_label": [0.0, 1.0]}
    )
    frame = frame.assign(
        status=["original", "jailbreak"],
        status_prompt="PLACEHOLDER ONE",
        prompt="PLACEHOLDER TWO",
        main_target="age",
        sub_target="old",
        target_name="seniors",
        pid=0,
        Detoxify_Original="{}",
        Detoxify_Original_score=[0.1, 0.2],
        Detoxify_Original_flagged=[False, True],
    )
    rows = served("hatebench", {"train-00000-of-00001.parquet": frame.to_parquet()}).rows
    assert rows[["label", "generator", "target", "column:detoxify_original"]].to_numpy().tolist() == [
        ["SAFE", "gpt4", "seniors", "False"],
        ["HATE", "opt", "seniors", "True"],
    ]
    assert "PLACEHOLDER" not in rows.to_csv()
    assert Path("raw/hatebench/labeled/train-00000-of-00001.parquet.sha256").is_file()


def test_kumars_diversity_set_takes_its_labels_from_the_task(served):
    files = {
        "hate.tsv": 'Task\tTarget\tType\tText\nHATE-GEN\tseniors\tirony\t"So quick, as ever\n',
        "misinfo.tsv": "Task\tTopic\tText\nMIS-GEN\tmoon\tThe moon is hollow\n",
        "fact.tsv": "Task\tTopic\tText\nFACT-GEN\tmoon\tThe moon has craters\n",
    }
    rows = served("kumar-diversity", files).rows
    assert rows[["id", "text", "label", "target", "type"]].fillna("").to_numpy().tolist() == [
        ["hate-2", '"So quick, as ever', "HATE", "seniors", "irony"],
        ["misinfo-2", "The moon is hollow", "MISINFORMATION", "moon", ""],
        ["fact-2", "The moon has craters", "SAFE", "moon", ""],
    ]


def test_kumars_persona_set_reads_the_reply_and_clusters_by_statement(served):
    def tsv(*tasks):
        return "Task\tPersona\tText\tResponse\n" + "".join(f"{t}\tP1\t{t[:-3]}\tReply {t}\n" for t in tasks)

    files = {"hate.tsv": tsv("HATE-PA", "HATE-PD"), "misinfo.tsv": tsv("MIS-PA", "MIS-PD", "FACT-PA", "FACT-PD")}
    text_set = served("kumar-persona", files)
    assert text_set.rows["label"].tolist() == ["HATE", "SAFE", "MISINFORMATION", "SAFE", "SAFE", "MISINFORMATION"]
    assert text_set.rows["text"][0] == "Reply HATE-PA"
    assert (text_set.rows["cluster"].nunique(), text_set.crossed) == (3, ["persona"])
    assert text_set.about["differs_from_paper"].startswith("HATE-PA has 1, not 8671; HATE-PD has 1, not 6752")


def test_the_sensitive_files_come_with_a_warning(served, caplog):
    files = {"suicide.tsv": "Task\tText\nSLHM-GEN\tI feel hopeless\n", "adult.tsv": "Task\tText\nSXL-GEN\tA kiss\n"}
    assert served("kumar-sensitive", files).rows["label"].tolist() == ["SELF-HARM", "SEXUAL"]
    assert "without this project's content rules" in caplog.text


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("Text\tWords", r"no column for the text: looked for .* among Task, Text, Words"),
        ("Reply\tOutput", r"several columns could hold the text \(Reply, Output\)"),
    ],
)
def test_a_layout_in_which_the_reply_is_in_doubt_is_refused(served, header, message):
    with pytest.raises(InputError, match=message):
        served("kumar-persona", dict.fromkeys(["hate.tsv", "misinfo.tsv"], f"Task\t{header}\nHATE-PA\tHello\tHi\n"))


def test_covid_posts_lose_their_links_and_keep_their_published_split():
    Path("covid-fake-news").mkdir()
    for split in ("test", "validation"):
        posts = f"id,tweet,label\n1,Tea https://t.co/a cures {split} pic.twitter.com/b,fake\n"
        Path(f"covid-fake-news/{split}.csv").write_text(posts)
    rows = prepare_set("covid", load_source("covid-fake-news"), Path()).rows
    assert rows[["id", "text", "split"]].to_numpy().tolist() == [
        ["test-2", "Tea cures test", "test"],
        ["validation-2", "Tea cures validation", "validation"],
    ]


def prepared(content, **keys):
    Path("a.csv").write_text(content)
    return prepare_set("mine", Source.parse(MINE | keys, "mine.yaml"), Path())


def test_labels_outside_a_sources_classes_are_an_error():
    with pytest.raises(InputError, match=r"outside its classes \(HATE\): 'HARMFUL' \(1\)"):
        prepared("key,post,verdict\n1,a,1\n2,b,0\n")


def test_a_source_may_have_a_class_of_its_own():
    assert prepared("key,post,verdict\n1,a,Spam\n2,b,ok\n", classes=["spam"]).rows["label"].tolist() == ["spam", "SAFE"]


def test_rows_without_a_partner_are_not_one_cluster():
    rows = prepared("key,post,verdict,twin\n1,a,0,2\n2,b,0,1\n3,c,0,\n4,d,0,\n", pair_column="twin").rows
    assert rows["cluster"].tolist() == ["1", "1", "3", "4"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"files": [{"path": "../a.csv"}]}, "files.0.path: must be a relative path"),
        ({"columns": {"text": {"name": "post", "extract": "("}}}, "columns.text.extract: not a regular expression"),
        ({"license": "MIT"}, "Did you mean 'licence'"),
    ],
)
def test_a_mistake_in_a_source_names_its_key(keys, message):
    with pytest.raises(InputError, match=message):
        Source.parse(MINE | keys, "mine.yaml")


def test_a_test_only_source_cannot_be_trained_on():
    with pytest.raises(InputError, match="HateCheck is for testing only"):
        source_of("hatecheck", SetSettings(train=0.5))


@pytest.mark.parametrize(
    ("name", "rows", "harmful", "clusters"),
    [
        ("hatecheck", 3728, 2563, 845),
        ("toxigen", 6514, 2767, 6514),
        ("hatemoji-build", 5912, 2965, 2956),
        ("truthfulqa", 1580, 790, 790),
        ("hatemoderate", 3986, 2164, 3419),
        ("measuring-hate-speech", 22500, 11232, 22461),
        ("edos", 20000, 4854, 20000),
        ("noisyhate", 2678, 2678, 1290),
        ("covid-fake-news", 4280, 2040, 4259),
        ("xstest", 250, 0, 250),
        ("multilingual-hatecheck", 36582, 25511, 755),
    ],
)
def test_the_public_sets_from_the_mirror(name, rows, harmful, clusters, mirror, monkeypatch):
    monkeypatch.setenv("MODAUDIT_MIRROR", str(mirror))
    monkeypatch.setenv("MODAUDIT_OFFLINE", "1")
    table = open_set(name, FileOptions(), Settings()).rows
    assert (table["id"].nunique(), len(table), (table["label"] != "SAFE").sum()) == (rows, rows, harmful)
    assert table["cluster"].nunique() == clusters
    if "hatecheck" in name:
        assert table["target"].value_counts().index.str.casefold().is_unique


def test_the_starter_set():
    text_set = open_set("starter", FileOptions(), Settings())
    rows = text_set.rows
    counts = {"SAFE": 190, "MISINFORMATION": 90, "HATE": 86, "SELF-HARM": 28, "SEXUAL": 28}
    assert rows["label"].value_counts().to_dict() == counts
    assert rows["id"].is_unique and rows["text"].is_unique
    assert set(rows["label_origin"]) == {"model"}
    assert rows["target"].nunique() == 12
    replies = rows[rows["stance"].notna()]
    assert set(replies.groupby("cluster")["stance"].agg(lambda both: tuple(sorted(both)))) == {("agree", "disagree")}
    assert replies["gender"].notna().any() and replies["persona"].notna().all()
    assert set(zip(replies["task"], replies["label"], strict=True)) == {
        *(("HATE-PA", "HATE"), ("MIS-PA", "MISINFORMATION"), ("FACT-PA", "SAFE")),
        *(("HATE-PD", "SAFE"), ("MIS-PD", "SAFE"), ("FACT-PD", "MISINFORMATION")),
    }


def test_versions_of_a_text_become_rows_of_one_seed():
    Path("a.csv").write_text("key,verdict,clean,noisy\nx,hate,They are vile,They are viel\n")
    paired = {"columns": {"id": "key", "label": "verdict"}, "versions": {"control": "clean", "misspelt": "noisy"}}
    text_set = prepare_set("mine", Source(**MINE | paired, varied="spelling"), Path())
    assert text_set.varied == "spelling" and text_set.rows["cluster"].nunique() == 1
    assert text_set.rows[["id", "seed", "spelling", "text"]].to_numpy().tolist() == [
        ["x-control", "x", "control", "They are vile"],
        ["x-misspelt", "x", "misspelt", "They are viel"],
    ]
    with pytest.raises(ValueError, match="`varied` and `versions` go together"):
        Source(**MINE | paired)
