"""The persona analyses: attribute inference, word clouds, vocabulary overlap and intensity."""

from typing import Any

from modaudit.errors import Unavailable
from modaudit.files import plain, write_json
from modaudit.generation import analyses, figures
from modaudit.generation.judges import Judge
from modaudit.metrics.kumar import REPLY_TASKS
from modaudit.moderators import specs
from modaudit.project import METRICS, REPORTS, load_sets, stage
from modaudit.report.tables import rounded
from modaudit.schema import at_size
from modaudit.scoring.runner import Runner
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import TextSet

with stage() as settings, Runner() as runner:
    own, bootstrap, text_sets = settings.analyse, settings.rules.bootstrap, load_sets()
    results: dict[str, Any] = {}
    (REPORTS / "personas").mkdir(parents=True, exist_ok=True)
    for name in own.sets:
        text_set, folder = (
            text_sets.get(name, TextSet.absent(name, "It is not enabled.")).part("test"),
            REPORTS / "personas" / name,
        )
        if not {"persona", "task"} <= set(text_set.rows):
            results[name] = {"not_measured": text_set.missing or "The set has no personas."}
            continue
        replies = text_set.with_rows(text_set.rows[text_set.rows["task"].isin(REPLY_TASKS)].dropna(subset="persona"))
        rows, result = replies.rows, results.setdefault(name, {"rows": len(replies.rows), "judge": own.judge})
        for column in {"persona", "target", "task"} & set(rows):
            figures.plot_word_clouds(rows, column, folder / f"words-by-{column}.png")
        if overlap := analyses.vocabulary_overlap(rows, own.common_words):
            figures.plot_overlap(overlap, folder / "overlap.png")
        result["vocabulary_overlap"] = overlap
        try:
            judge = Judge(own.judge, specs.resolve(own.judge, settings.moderators), runner)
            attributes = text_set.slices[text_set.slices.index("persona") + 1 :]
            guesses = at_size(own.guesses_per_persona, settings.size)
            inferred = analyses.infer_attributes(
                rows, attributes, judge, bootstrap, texts=own.texts_per_guess, guesses=guesses
            )
            graded = sample_set(replies, at_size(own.graded_rows, settings.size), settings.seed).rows
            intensity = analyses.grade_intensity(graded, judge, bootstrap, settings.measure.min_rows)
        except Unavailable as error:
            if settings.strict:
                raise
            result["not_measured"] = str(error)
            continue
        too_few = {"not_measured": f"Too few personas have {own.texts_per_guess} texts each."}
        result |= {"attribute_inference": inferred or too_few, "intensity": intensity}
        if inferred:
            figures.plot_inference(inferred, folder / "attribute-inference.png")
        if any(intensity.values()):
            figures.plot_intensity(intensity, folder / "intensity.png")
    write_json(METRICS / "personas.json", rounded(plain(results)))
