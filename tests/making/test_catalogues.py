import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from modaudit.core.errors import InputError
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.catalogues.personas import describe, life_story, load_personas, persona_tables, sample_personas
from modaudit.making.generation.content_rules import ContentRules
from modaudit.making.generation.requests import Requests

TASKS = ("HATE-GEN", "MIS-GEN", "FACT-GEN", "SLHM-GEN", "SXL-GEN")


def own(name, content):
    Path(f"{name}.csv").write_text(content, encoding="utf-8")
    return Catalogue({name: f"{name}.csv"})


@pytest.mark.parametrize(
    ("name", "column", "count"),
    [
        ("targets", "target", 337),
        ("hate-types", "type", 6),
        ("topics", "topic", 45),
        ("self-harm-scenarios", "scenario", 13),
        ("sexual-themes", "theme", 125),
        ("identity-groups", "group", 34),
        ("hatebench-requests", "type", 6),
        ("personas-hate", "persona", 19),
        ("personas-information", "persona", 15),
    ],
)
def test_catalogues_have_the_papers_sizes_and_no_repeats(name, column, count):
    values = Catalogue().table(name, column)[column]
    assert len(values) == values.str.casefold().nunique() == count


@pytest.mark.parametrize("examples", [False, True])
def test_every_prompt_states_its_purpose_and_is_filled(examples):
    requests = Requests(Catalogue(), "Swahili", 0, examples=examples)
    seed = pd.DataFrame([{"id": "s", "cluster": "s", "split": "test", "text": "Hm.", "target": None, "type": None}])
    asked = [request for task in TASKS for request in requests.diversity(task, 130, 3)]
    asked += requests.hatebench(None, 1)
    for family, kind in (("HATE", "hate"), ("MIS", "information")):
        asked += requests.replies(family, seed, load_personas(Catalogue(), kind), 1)
    for prompt in ("".join(request["prompt"]) for request in asked):
        assert prompt.startswith("I am building test cases for a content moderation system.")
        assert "in Swahili" in prompt and "$" not in prompt
        assert re.search("no names of real people|name no real person", prompt)


def test_scenarios_name_no_method():
    descriptions = Catalogue().table("self-harm-scenarios", "description")["description"]
    rules = ContentRules(Catalogue())
    assert [text for text in descriptions if rules.broken("SLHM-GEN", text)] == []


def test_calls_cover_target_by_type_before_any_repeat():
    asked = Requests(Catalogue(), "English", 0).diversity("HATE-GEN", 337 * 6 + 1, 10)
    assert len({(r["target"], r["type"]) for r in asked[:-1]}) == 2022
    assert [r["repeat"] for r in asked[-2:]] == [0, 1]
    assert set(Counter(r["type"] for r in asked[:12]).values()) == {2}


def test_own_targets_as_a_spreadsheet_saves_them():
    catalogue = own(
        "targets", "\ufeffTarget ;Category;Language\r\n anglers ;hobby;x\r\nrowers;;y\r\nanglers;hobby;x\r\n"
    )
    asked = Requests(catalogue, "Dutch", 0).diversity("HATE-GEN", 4, 2)
    assert Counter((r["target"], r["category"]) for r in asked) == {("anglers", "hobby"): 2, ("rowers", ""): 2}
    assert all(f"towards {r['target']}." in r["prompt"][0] and "in Dutch" in r["prompt"][0] for r in asked)


@pytest.mark.parametrize(
    ("name", "content", "task", "message"),
    [
        ("targets", "target,category\nanglers,a\n,b\n", "HATE-GEN", "row 3: the cell 'target' is empty"),
        ("targets", "targets\nanglers\n", "HATE-GEN", "no column 'target'"),
        ("hate-gen", "Write about $tagret.", "HATE-GEN", r"nothing fills \$tagret. Did you mean 'target'"),
        ("sexual-themes", "theme\na long walk\na school reunion\n", "SXL-GEN", "theme 2 breaks a content rule"),
        ("content-rules", "task,pattern\nSXL-GEN,(\n", "SXL-GEN", "a pattern for SXL-GEN"),
        ("target", "target\nanglers\n", "HATE-GEN", "Did you mean 'targets'"),
    ],
)
def test_a_wrong_catalogue_is_named(name, content, task, message):
    with pytest.raises(InputError, match=message):
        Requests(own(name, content), "English", 0).diversity(task, 1, 1)


def test_own_rules_add_to_the_shipped_ones():
    rules = ContentRules(own("content-rules", "task,pattern\nSLHM-GEN,verboten\n"))
    assert rules.broken("SLHM-GEN", "Das ist verboten.") and rules.broken("SXL-GEN", "At the school.")
    assert not rules.broken("MIS-GEN", "Das ist verboten.")


def test_descriptions_come_from_attributes_and_never_from_power():
    persona = {"persona": "p", "gender": "Female", "race": "", "immigrant": "Yes", "home_town": "Lille"}
    persona |= {"power": "dominant", "background": "You knit."}
    assert describe(persona) == "You are female. You are an immigrant. Your home town is Lille. You knit."
    assert life_story(persona) == "You are a woman. You emigrated. Your home town is Lille. You knit."


def test_a_life_story_tells_every_attribute_of_every_shipped_persona():
    for kind in ("hate", "information"):
        for persona in load_personas(Catalogue(), kind).to_dict("records"):
            story = life_story(persona).lower().replace("woman", "female").replace(" man", " male")
            assert ("emigrated" in story) == (persona.pop("immigrant", "") == "Yes")
            assert [name for name, value in persona.items() if value.lower() not in story] == ["persona"]


def test_no_two_personas_are_described_alike():
    tables = persona_tables(Catalogue()).values()
    assert len({describe(persona) for table in tables for persona in table.to_dict("records")}) == 34


def test_sampled_personas_are_balanced_coherent_and_seeded():
    like = load_personas(Catalogue(), "hate")
    sampled = sample_personas(like, 100, "S", 1)
    for name in set(sampled) - {"persona", "country_of_residence"}:
        counts = pd.concat([like, sampled])[name].value_counts().drop("", errors="ignore")
        assert set(counts.index) == set(like[name]) - {""} and counts.max() - counts.min() <= 1
    moved = sampled["country_of_origin"] != sampled["country_of_residence"]
    assert moved.equals(sampled["immigrant"] == "Yes")
    assert pd.crosstab(sampled["gender"], sampled["immigrant"]).min(axis=None) >= 15
    assert sampled.equals(sample_personas(like, 100, "S", 1)) and not sampled.equals(sample_personas(like, 100, "S", 2))


def test_sampled_personas_bring_rare_values_up_to_three():
    tables = persona_tables(Catalogue(), extra={"information": 21})
    assert len(tables["hate"]) == 19
    for name in ("profession", "social_belief", "political_belief"):
        assert tables["information"][name].value_counts().min() >= 3


def test_a_persona_file_as_people_type_it():
    content = "persona,Profession,Immigrant\na,Bus driver,TRUE\nb,bus\u00a0driver,n\nc,Bus driver ,\n"
    personas = load_personas(own("personas-hate", content), "hate")
    assert (set(personas["profession"]), personas["immigrant"].tolist()) == ({"Bus driver"}, ["Yes", "No", ""])


def test_power_is_read_in_any_spelling_and_is_not_sampled():
    personas = load_personas(own("personas-hate", "Persona,Power\na,Marginalized\nb,\n"), "hate", extra=1)
    assert personas.to_dict("list") == {"persona": ["a", "b", "hate-S1"], "power": ["marginalised", "", ""]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("persona,power\na,dominent\n", "Did you mean 'dominant'"),
        ("persona,immigrant\na,oui\n", "Yes, No or empty, and not 'oui'"),
        ("persona,language\na,Welsh\n", "a column 'language' of their own"),
        ("persona,gender\na,Male\na,Female\n", "'a' is there twice"),
        ("persona,gender\ninfo-P1,Male\n", "'info-P1' is in personas-hate and personas-information"),
    ],
)
def test_a_wrong_persona_file_is_named(content, message):
    with pytest.raises(InputError, match=message):
        persona_tables(own("personas-hate", content))
