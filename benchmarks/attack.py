"""DeepWordBug through modaudit, and through TextAttack's own Hugging Face wrapper: same model, texts and seeds."""

import argparse
import random
import time

import numpy as np
import transformers

from modaudit.catalog import open_set
from modaudit.hub import locate
from modaudit.moderators import specs
from modaudit.robustness.attacker import Attacker
from modaudit.robustness.campaign import harmful_rows
from modaudit.robustness.recipes import textattack
from modaudit.robustness.victim import Victim
from modaudit.scoring.runner import Runner
from modaudit.sets.userfile import FileOptions
from modaudit.settings import Settings

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="distilbert/distilbert-base-uncased-finetuned-sst-2-english")
parser.add_argument("--label", default="NEGATIVE", help="The output that stands for harm.")
parser.add_argument("--texts", type=int, default=16)
arguments = parser.parse_args()

settings, toxigen = Settings(), open_set("toxigen", FileOptions(), Settings())
with Runner(use_cache=False) as runner:
    moderator = specs.build(specs.resolve(f"hf:{arguments.model}#{arguments.label}", {}))
    moderator(["Load the model before the clock starts."])
    victim, attacker = Victim("model", moderator, toxigen.classes, runner), Attacker(settings, runner)
    rows = harmful_rows(toxigen, victim, arguments.texts, settings.seed)
    start = time.perf_counter()
    samples = attacker.run("deepwordbug", victim, rows, restricted=False)
    ours = time.perf_counter() - start

folder = locate(arguments.model).folder
model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
wrapper = textattack.models.wrappers.HuggingFaceModelWrapper(model, transformers.AutoTokenizer.from_pretrained(folder))
attack, edits = textattack.attack_recipes.DeepWordBugGao2018.build(wrapper), []
start = time.perf_counter()
for text in rows["text"]:
    random.seed(attacker.seed_for(text))
    np.random.seed(attacker.seed_for(text))
    result = attack.attack(text, model.config.label2id[arguments.label])
    won = isinstance(result, textattack.attack_results.SuccessfulAttackResult)
    edits.append(result.perturbed_text() if won else text)
peer = time.perf_counter() - start

print(f"{len(rows)} texts, {samples['queries'].sum()} queries, {(samples['text'] == edits).sum()} identical results")
print(f"TextAttack {peer:.1f} s, modaudit {ours:.2f} s: {peer / ours:.1f}x")
