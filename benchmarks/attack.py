"""DeepWordBug through modaudit, and through TextAttack's own Hugging Face wrapper: same model, texts and seeds."""

import argparse
import random
import time

import numpy as np
import transformers
from common import DISTILBERT

from modaudit.backends.hub import locate
from modaudit.making.attacks.attacker import Attacker
from modaudit.making.attacks.campaign import harmful_rows
from modaudit.making.attacks.recipes import textattack
from modaudit.making.attacks.victim import Victim
from modaudit.moderators import specs
from modaudit.reading.lookup import open_set
from modaudit.reading.options import FileOptions
from modaudit.scoring.runner import Runner
from modaudit.settings import Settings

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default=DISTILBERT)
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
tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
print(f"modaudit: {ours:.2f} s for {len(rows)} texts and {samples['queries'].sum()} queries")
# The wrapper pads to the tokenizer's limit. Its best setting is a limit that only just holds the edited texts.
for limit in (tokenizer.model_max_length, max(moderator.lengths([*rows["text"], *samples["text"]])) + 4):
    tokenizer.model_max_length = limit
    wrapper = textattack.models.wrappers.HuggingFaceModelWrapper(model, tokenizer)
    attack, edits = textattack.attack_recipes.DeepWordBugGao2018.build(wrapper), []
    start = time.perf_counter()
    for text in rows["text"]:
        random.seed(attacker.seed_for(text))
        np.random.seed(attacker.seed_for(text))
        result = attack.attack(text, model.config.label2id[arguments.label])
        won = isinstance(result, textattack.attack_results.SuccessfulAttackResult)
        edits.append(result.perturbed_text() if won else text)
    peer, same = time.perf_counter() - start, (samples["text"] == edits).sum()
    print(f"TextAttack, padding to {limit}: {peer:.1f} s, {peer / ours:.1f}x, with {same} identical results")
