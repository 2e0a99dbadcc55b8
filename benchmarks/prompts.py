"""The three shipped prompts on HateCheck's counter-speech and hateful rows. Intervals resample templates."""

import argparse

import pandas as pd

from modaudit.audit.predict import predict
from modaudit.audit.steps.slices import summarize_slices
from modaudit.core.formats import with_interval
from modaudit.moderators import specs
from modaudit.reading.lookup import open_set
from modaudit.reading.options import FileOptions
from modaudit.scoring.runner import Runner
from modaudit.sets.splits import sample_set
from modaudit.settings import Settings
from modaudit.stats.comparisons.paired import paired_rates
from modaudit.stats.intervals.bootstrap import Bootstrap, rate_with_interval
from modaudit.stats.judged import judge

PROMPTS = ("zero-shot", "few-shot", "stance-aware")


def shown(result: dict, figure: str) -> str:
    low, high = result["interval"]
    return f"{100 * result[figure]:.1f} ({100 * low:.0f} to {100 * high:.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a local model, or a SPEC")
    parser.add_argument("--rows", type=int, default=314, help="of each kind; HateCheck has 314 of counter-speech")
    args = parser.parse_args()

    hatecheck, bootstrap = open_set("hatecheck", FileOptions(), Settings()), Bootstrap()
    rows = hatecheck.rows
    kinds = (rows[rows["functionality"].str.startswith("counter_")], rows[rows["label"] == "HATE"])
    chosen = hatecheck.with_rows(pd.concat(sample_set(hatecheck.with_rows(k), args.rows, 0).rows for k in kinds))
    settings = specs.resolve(args.model if ":" in args.model else f"llm:{args.model}", {})

    hateful = (chosen.rows["label"] == "HATE").to_numpy()
    print(f"{args.model}: {(~hateful).sum()} counter-speech and {hateful.sum()} hateful rows. Percent, 95% intervals.")
    columns = ("Prompt", "Counter-speech right", "Against zero-shot", "Hateful right", "Against zero-shot", "ROC AUC")
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    first = None
    for prompt in PROMPTS:
        with Runner(use_cache=False) as runner:
            moderator = specs.build(settings.model_copy(update={"prompt": prompt}))
            judged = judge(chosen, predict(runner, prompt, moderator, chosen))
        first = first or judged
        cells = [prompt]
        for part in (~hateful, hateful):
            right, design = judged.correct[part], judged.design[part]
            change = paired_rates(right, first.correct[part], design, bootstrap)
            cells.append(shown(rate_with_interval(right, design, bootstrap, "accuracy"), "accuracy"))
            cells.append("" if judged is first else shown(change, "difference"))
        print(
            "|",
            " | ".join([*cells, with_interval(summarize_slices(judged, [], bootstrap).stored(), "roc_auc")]),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main()
