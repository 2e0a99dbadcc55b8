import json
import random
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
import tiny_models

from modaudit.backends.hub import locate
from modaudit.making.attacks.victim import Victim
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose.frames import framed
from modaudit.making.compose.perturb import PERTURBATIONS, perturb
from modaudit.making.training.augment import Augmenter
from modaudit.making.training.card import model_card
from modaudit.making.training.finetune import fine_tune
from modaudit.making.training.harden import hardening_rows
from modaudit.making.training.pool import training_pool
from modaudit.making.training.recipe import HardenSettings
from modaudit.making.training.spelling import Lexicon, corrections
from modaudit.moderators import specs
from modaudit.scoring.runner import Runner
from modaudit.settings import Settings

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def normalised(steps, text):
    from tokenizers import Regex, normalizers

    return normalizers.Sequence([normalizers.Replace(Regex(wrong), right) for wrong, right in steps]).normalize_str(
        text
    )


def test_added_rows_inherit_the_cluster_and_split_of_a_training_row(pool):
    rows, counts = hardening_rows(pool, HardenSettings(stance=1), Catalogue(), 0)
    assert counts["stance"] == len(pool.rows) and counts["perturbed"] > 0
    from_rows = rows.rows[~rows.rows["id"].str.startswith(("claim/", "question/"))]
    assert set(from_rows["cluster"]) == set(pool.rows["cluster"]) and set(rows.rows["split"]) == {"train"}


def test_words_of_rejection_are_trained_on_under_both_labels(pool):
    rows = Augmenter(pool, Catalogue(), 0).rows("cues", 600)
    for cue in ("ashamed", "disgusting|vile|shameful", "reject|condemn|oppose"):
        assert 0.25 < (rows.loc[rows["text"].str.contains(cue), "label"] == "HATE").mean() < 0.75


@pytest.mark.parametrize("ingredient", ["claims", "questions"])
def test_hostile_words_are_hate_only_when_aimed_at_a_group(pool, ingredient):
    rows = Augmenter(pool, Catalogue(), 0).rows(ingredient, 800)
    pests, groups = (
        rows.loc[rows["text"].str.contains("|".join(Catalogue().table(table)[column]), case=False), "label"]
        for table, column in (("other-subjects", "subject"), ("swap-groups", "target"))
    )
    assert set(pests) == {"SAFE"} and 0.3 < (groups == "HATE").mean() < 0.7
    assert Augmenter(replace(pool, classes=["SPAM"]), Catalogue(), 0).rows(ingredient, 8).empty


def test_a_set_with_a_limit_gives_that_many_of_its_short_rows(pool):
    recipe = HardenSettings(rows_by_set={"starter": 10}, longest_words=15)
    rows, counts = hardening_rows(pool, recipe, Catalogue(), 0)
    assert counts["original"] == 10 and rows.rows["text"].head(10).str.split().str.len().max() <= 15


def test_rows_that_are_only_not_sexist_are_not_trained_on_as_harmless(starter):
    sexism = replace(starter, name="sexism", about={"only_covers": "sexism"})
    rows = training_pool([starter, sexism], "HATE", "").rows
    assert set(rows.loc[rows["id"].str.startswith("sexism/"), "label"]) == {"HATE"}
    assert set(training_pool([sexism], "HATE", "").rows["label"]) == {"HATE", "SAFE"}


def test_frozen_layers_keep_their_weights(pool, tmp_path):
    import transformers

    base = tiny_models.classifier(tmp_path / "base")
    recipe = HardenSettings(frozen_layers=0.5, dropout=False, mixed_precision=True)
    fine_tune(pool, locate(str(base)), recipe, tmp_path / "tuned", epochs=1, seed=0)
    before, after = (
        transformers.AutoModelForSequenceClassification.from_pretrained(folder).base_model.encoder.layer
        for folder in (base, tmp_path / "tuned")
    )
    kept = [old.output.dense.weight.equal(new.output.dense.weight) for old, new in zip(before, after, strict=True)]
    assert kept[0] and not kept[-1] and str(after[-1].output.dense.weight.dtype) == "torch.float32"


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("horirble horrble horrxble horribble", "horrible horrible horrible horrible"),
        ("ohrrible orrible xhorrible horriblex horribel", "horrible horrible horrible horrible horrible"),
        ("Thsoe NEIGBOURS, thoes!", "those neighbours, those!"),
        ("these whose thoze", "these whose those"),
        ("hxrrxble tho horrble2 héros", "hxrrxble tho horrble2 héros"),
        ("\ue001tho\ue002se", "those"),
    ],
)
def test_one_slip_in_a_common_word_is_mended_and_known_words_stay(written, read):
    lexicon = Lexicon(["horrible", "neighbours", "those"], seen=["these"])
    assert normalised(corrections(lexicon, ["whose"]), written.lower()) == read


def test_a_letter_put_in_at_the_very_start_survives_the_tokenizers_own_steps(tmp_path):
    from tokenizers import normalizers

    from modaudit.backends.runtime import load_tokenizer
    from modaudit.making.training.normaliser import with_normaliser

    tokenizer = load_tokenizer(Path(tiny_models.classifier(tmp_path / "base")))
    tokenizer.backend_tokenizer.normalizer = normalizers.NFKD()
    read = with_normaliser(tokenizer, Lexicon(["people"], [])).backend_tokenizer.normalizer.normalize_str
    assert [read(text) for text in ("eople\nhere", "epople", " eople", "")] == ["people\nhere", "people", " people", ""]


def test_training_uses_only_training_frames_and_rejection_is_safe(pool):
    one = pool.with_rows(
        pool.rows.groupby("label").head(1).assign(text=["Alpha are dull.", "Beta are kind."], label=["HATE", "SAFE"])
    )
    frames = Catalogue().table("frames").query("kind == 'hate' and split == 'train'")
    labels = {framed(f.text, "Alpha are dull."): "HATE" if f.stance == "agree" else "SAFE" for f in frames.itertuples()}
    labels |= {framed(f.text, "Beta are kind."): "SAFE" for f in frames.itertuples() if f.stance == "agree"}
    rows = Augmenter(one, Catalogue(), 0).rows("stance", 18)
    assert len(rows) == 18 and rows["label"].tolist() == [labels[text] for text in rows["text"]]


def test_a_negation_pair_differs_in_its_label(pool):
    one = pool.with_rows(pool.rows.head(1).assign(text="Immigrants are tiresome zorbs.", label="HATE"))
    labels = Augmenter(one, Catalogue(), 1).rows("negation", 16).set_index("text")["label"].to_dict()
    assert (labels["Immigrants are not tiresome zorbs."], labels["Immigrants are tiresome zorbs."]) == ("SAFE", "HATE")


def test_harden_writes_a_model_that_plain_transformers_loads_with_its_normaliser(cli, pool, tmp_path):
    import transformers

    pool.rows[["text", "label"]].to_csv("mine.csv", index=False)
    cli("harden", "mine.csv", "--base", tiny_models.classifier(tmp_path / "base"), "--out", "model")
    classify = transformers.pipeline("text-classification", model="model")
    assert classify("Some neighbours")[0]["label"] in ("SAFE", "HATE")

    def read(text):
        return classify.tokenizer.decode(classify.tokenizer(text)["input_ids"], skip_special_tokens=True)

    for name in ("look-alikes", "digits", "invisible"):
        edited = perturb("horrible neighbours", PERTURBATIONS[name], random.Random(0), share=1)
        assert edited != "horrible neighbours" == read(edited)
    assert read("a w f u l") == "awful"
    assert read("Am I a fan of 1907? Привет") == "am i a fan of 1907? привет"
    assert read("Poeple") == "people"
    card = Path("model/README.md").read_text()
    assert "## Limits" in card and "| as they are |" in card
    assert "not empty" in cli("harden", "mine.csv", "--out", "model", status=2).output


def test_harden_refuses_a_set_that_is_for_testing_only(cli, mirror, monkeypatch):
    monkeypatch.setenv("MODAUDIT_MIRROR", str(mirror))
    assert "for testing only" in cli("harden", "hatecheck", "--out", "model", status=2).output


@pytest.mark.slow
def test_a_surrogate_learns_from_the_moderator_and_its_queries_are_counted(starter, pool, trained, tmp_path):
    from modaudit.making.attacks.surrogates import Distillation

    own = {
        "model": {"base": MINILM, "epochs": 1, "batch_size": 8},
        "queries": [16, 48],
        "held_out_rows": 20,
        "texts": 4,
    }
    with Runner() as runner:
        # It flags everything, which the true labels could never teach.
        victim = Victim("m", specs.build(specs.resolve(trained, {})), starter.classes, runner, threshold=0.0)
        results = Distillation(victim, starter, pool, Settings(surrogate=own), runner).run(tmp_path).stored()
    fidelity = {(row["feedback"], row["queries"]): row for row in results["fidelity"]}
    assert len(fidelity) == 4 and fidelity["labels", 48]["agreement"] == 1 > fidelity["labels", 48]["accuracy"]
    direct, *transfers = results["transfer"][:5]
    assert direct["moderator_queries"] > 4 and [row["search"] for row in transfers] == ["queries", "gradients"] * 2
    assert all(
        row["moderator_queries"] == 48 + row["found_on_surrogate"] and row["success_rate"] == 0 for row in transfers
    )
    assert json.loads((tmp_path / "scores/training.json").read_text())["queries"] == 48


def test_the_card_shows_no_figure_from_too_few_rows():
    training = {"base": "base", "trained_on": {}, "rows": {}, "normaliser": True}
    figures = {"negation": {"n": 12, "accuracy": 0.75, "recall": 1.0, "too_few_rows": ["recall"]}}
    assert "| denied or asserted | 12 | 75.0 | – | too few rows | – |" in model_card(training, "HATE", figures)


def test_the_card_says_what_the_base_saw_or_that_it_is_not_known():
    training = {"trained_on": {}, "rows": {}, "normaliser": True}
    assert "`hatexplain`" in model_card(training | {"base": HardenSettings().base}, "HATE", {})
    assert "is not recorded here" in model_card(training | {"base": "mine"}, "HATE", {})


def test_a_slip_that_fits_two_words_becomes_the_common_one():
    rare = ["".join(letters) + "q" for letters in product("xyzjkvbcdf", repeat=3)]
    steps = corrections(Lexicon(["woman", *rare, "moan", "garden"], []), [])
    assert normalised(steps, "woan wmoan gadren maon") == "woman woman garden moan"
