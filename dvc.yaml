# Every cached output names its remote: `open` if it can hold no text, and `gated` otherwise.
# DVC's run cache ignores a param named `size`, so stages that it can restore also depend on data/status/size.json.
# `make deps` writes the src/ lines from the import graph. tests/pipeline/test_dependencies.py checks the other deps.
stages:
  fetch:
    desc: Fetch sets and models, and record what is out of reach
    cmd: python stages/fetch.py
    always_changed: true
    deps: # only so that `make lock-check` sees them
      - stages/fetch.py
      - src/modaudit/audit/figures.py
      - src/modaudit/audit/results.py
      - src/modaudit/audit/rules.py
      - src/modaudit/audit/sampled.py
      - src/modaudit/audit/settings.py
      - src/modaudit/backends
      - src/modaudit/compare/gate/fingerprints.py
      - src/modaudit/compare/gate/run.py
      - src/modaudit/compare/gate/settings.py
      - src/modaudit/core
      - src/modaudit/making/attacks/settings.py
      - src/modaudit/making/catalogues/catalogue.py
      - src/modaudit/making/catalogues/prompts
      - src/modaudit/making/catalogues/tables
      - src/modaudit/making/compose/settings.py
      - src/modaudit/making/generation/settings.py
      - src/modaudit/making/training/recipe.py
      - src/modaudit/making/training/settings.py
      - src/modaudit/moderators
      - src/modaudit/pipeline/fetch.py
      - src/modaudit/pipeline/moderators.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/pipeline/status.py
      - src/modaudit/policies
      - src/modaudit/reading
      - src/modaudit/report/settings.py
      - src/modaudit/research/analyses/settings.py
      - src/modaudit/research/study/settings.py
      - src/modaudit/scoring
      - src/modaudit/sets
      - src/modaudit/settings.py
      - src/modaudit/stats/comparisons
      - src/modaudit/stats/design.py
      - src/modaudit/stats/intervals
      - src/modaudit/stats/judged.py
      - src/modaudit/stats/kumar.py
      - src/modaudit/stats/metrics.py
      - src/modaudit/stats/results.py
      - src/modaudit/stats/thresholds/goals.py
    params: [fetch]
    outs:
      - data/raw: {persist: true, remote: gated}
      - data/status: {persist: true, remote: open}

  prepare:
    desc: Turn files into sets, split them, and pool the training rows
    cmd: python stages/prepare.py
    deps:
      - stages/prepare.py
      - src/modaudit/core
      - src/modaudit/making/training/pool.py
      - src/modaudit/making/training/settings.py
      - src/modaudit/pipeline/prepare.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/reading
      - src/modaudit/sets
      - data/raw
      - data/status/sets
      - reviews
      - data/status/size.json
    params: [size, seed, strict, sets, train.harmful_class, train.fallback_set, train.only_hardened]
    outs:
      - data/sets/public: {remote: gated}
      - data/training.parquet: {remote: gated}
      - data/validation.parquet: {remote: gated}
      - data/hardening: {remote: gated}

  compose:
    desc: Compose the stance, speaker, target, cue, typo and hate-types sets
    cmd: python stages/compose.py
    deps:
      - stages/compose.py
      - src/modaudit/core
      - src/modaudit/making/catalogues/catalogue.py
      - src/modaudit/making/catalogues/prompts
      - src/modaudit/making/catalogues/tables
      - src/modaudit/making/compose
      - src/modaudit/pipeline/compose.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/reading/corrections.py
      - src/modaudit/reading/limits.py
      - src/modaudit/reading/tables
      - src/modaudit/sets
      - data/status/models/catalogues.json
      - data/sets/public
      - reviews
      - data/status/size.json
    params: [size, seed, compose]
    outs:
      - data/sets/made/stance.parquet: {remote: gated}
      - data/sets/made/speaker.parquet: {remote: gated}
      - data/sets/made/target.parquet: {remote: gated}
      - data/sets/made/cue.parquet: {remote: gated}
      - data/sets/made/typo.parquet: {remote: gated}
      - data/sets/made/hate-types.parquet: {remote: gated}

  generate:
    desc: Generate, refine and judge test sets with language models
    cmd: python stages/generate.py
    deps:
      - stages/generate.py
      - src/modaudit/audit/rules.py
      - src/modaudit/audit/sampled.py
      - src/modaudit/audit/settings.py
      - src/modaudit/backends
      - src/modaudit/core
      - src/modaudit/making/catalogues
      - src/modaudit/making/compose/seeds.py
      - src/modaudit/making/generation
      - src/modaudit/making/judges
      - src/modaudit/moderators
      - src/modaudit/pipeline/generate.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/policies
      - src/modaudit/reading/cells.py
      - src/modaudit/reading/limits.py
      - src/modaudit/reading/meaning/score_columns.py
      - src/modaudit/reading/options.py
      - src/modaudit/reading/tables
      - src/modaudit/scoring
      - src/modaudit/sets
      - src/modaudit/stats/comparisons/adjustment.py
      - src/modaudit/stats/comparisons/groups.py
      - src/modaudit/stats/design.py
      - src/modaudit/stats/intervals/bootstrap.py
      - src/modaudit/stats/intervals/stratified.py
      - src/modaudit/stats/judged.py
      - src/modaudit/stats/metrics.py
      - src/modaudit/stats/results.py
      - src/modaudit/stats/thresholds/goals.py
      - data/status/models/generated.json
      - data/sets/public
      - data/passed/public.json
    params: [size, seed, strict, generate, measure.draws, measure.confidence]
    outs:
      - data/generated: {persist: true, remote: gated}

  review:
    desc: Apply people's corrections to the generated sets
    cmd: python stages/review.py
    deps:
      - stages/review.py
      - src/modaudit/audit/rules.py
      - src/modaudit/audit/sampled.py
      - src/modaudit/audit/settings.py
      - src/modaudit/backends
      - src/modaudit/core
      - src/modaudit/making/catalogues
      - src/modaudit/making/compose/seeds.py
      - src/modaudit/making/generation
      - src/modaudit/making/judges
      - src/modaudit/moderators
      - src/modaudit/pipeline/review.py
      - src/modaudit/policies
      - src/modaudit/reading/cells.py
      - src/modaudit/reading/corrections.py
      - src/modaudit/reading/limits.py
      - src/modaudit/reading/meaning/score_columns.py
      - src/modaudit/reading/options.py
      - src/modaudit/reading/tables
      - src/modaudit/scoring
      - src/modaudit/sets
      - src/modaudit/stats/comparisons/adjustment.py
      - src/modaudit/stats/comparisons/groups.py
      - src/modaudit/stats/design.py
      - src/modaudit/stats/intervals/bootstrap.py
      - src/modaudit/stats/intervals/stratified.py
      - src/modaudit/stats/judged.py
      - src/modaudit/stats/metrics.py
      - src/modaudit/stats/results.py
      - src/modaudit/stats/thresholds/goals.py
      - reviews
      - data/generated
      - data/sets/public
    outs:
      - data/sets/made/diversity.parquet: {remote: gated}
      - data/sets/made/persona.parquet: {remote: gated}
      - data/sets/made/extended-hatebench.parquet: {remote: gated}
      - metrics/funnel.csv: {cache: false}
      - metrics/judge.json: {cache: false}

  validate:
    foreach: {public: data/sets/public, made: data/sets, attacks: data/attacks}
    do:
      desc: Check sets against their expectations, and build Data Docs
      cmd: python stages/validate.py ${key}
      deps:
        - stages/validate.py
        - src/modaudit/core/console.py
        - src/modaudit/core/errors.py
        - src/modaudit/core/files.py
        - src/modaudit/core/labels.py
        - src/modaudit/core/paths.py
        - src/modaudit/core/verdicts.py
        - src/modaudit/pipeline/validate.py
        - src/modaudit/sets
        - expectations
        - ${item}
      outs:
        - data/passed/${key}.json: {remote: open}
        - reports/data-docs/${key}: {remote: gated}

  train:
    foreach: [tfidf, minilm]
    do:
      desc: Train a moderator
      cmd: python stages/train.py ${item}
      deps:
        - stages/train.py
        - src/modaudit/backends/hub.py
        - src/modaudit/backends/runtime.py
        - src/modaudit/backends/shortcuts.py
        - src/modaudit/backends/tfidf.py
        - src/modaudit/core/console.py
        - src/modaudit/core/errors.py
        - src/modaudit/core/files.py
        - src/modaudit/core/labels.py
        - src/modaudit/core/paths.py
        - src/modaudit/core/schema.py
        - src/modaudit/making/training/finetune.py
        - src/modaudit/making/training/normaliser.py
        - src/modaudit/making/training/settings.py
        - src/modaudit/making/training/spelling.py
        - src/modaudit/making/training/tfidf.py
        - src/modaudit/pipeline/stage.py
        - src/modaudit/pipeline/status.py
        - src/modaudit/pipeline/train.py
        - src/modaudit/sets/census.py
        - src/modaudit/sets/repeats.py
        - src/modaudit/sets/splits.py
        - src/modaudit/sets/storage.py
        - src/modaudit/sets/textset.py
        - data/training.parquet
        - data/status/models/${item}.json
        - data/passed/public.json
        - data/status/size.json
      params: [size, seed, "train.${item}"]
      outs:
        - models/${item}: {remote: gated}

  harden:
    desc: Train the hardened moderator, only if `audit` has it
    cmd: python stages/harden.py
    deps:
      - stages/harden.py
      - src/modaudit/audit/fingerprints.py
      - src/modaudit/audit/predict.py
      - src/modaudit/audit/results.py
      - src/modaudit/audit/rules.py
      - src/modaudit/audit/sampled.py
      - src/modaudit/audit/settings.py
      - src/modaudit/audit/usage.py
      - src/modaudit/backends
      - src/modaudit/core
      - src/modaudit/making/catalogues/catalogue.py
      - src/modaudit/making/catalogues/prompts
      - src/modaudit/making/catalogues/tables
      - src/modaudit/making/compose
      - src/modaudit/making/training
      - src/modaudit/moderators
      - src/modaudit/pipeline/harden.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/pipeline/status.py
      - src/modaudit/policies
      - src/modaudit/reading/cells.py
      - src/modaudit/reading/limits.py
      - src/modaudit/reading/meaning/score_columns.py
      - src/modaudit/reading/options.py
      - src/modaudit/reading/tables
      - src/modaudit/scoring
      - src/modaudit/sets
      - src/modaudit/stats/comparisons/adjustment.py
      - src/modaudit/stats/comparisons/contrasts.py
      - src/modaudit/stats/comparisons/counterfactual.py
      - src/modaudit/stats/comparisons/groups.py
      - src/modaudit/stats/design.py
      - src/modaudit/stats/intervals
      - src/modaudit/stats/judged.py
      - src/modaudit/stats/kumar.py
      - src/modaudit/stats/metrics.py
      - src/modaudit/stats/results.py
      - src/modaudit/stats/summary.py
      - src/modaudit/stats/thresholds/goals.py
      - data/hardening
      - data/status/models/hardened.json
      - data/status/models/catalogues.json
      - data/passed/public.json
      - data/status/size.json
    params: [size, seed, harden, measure.draws, measure.confidence]
    outs:
      - models/hardened: {remote: gated}

  score:
    foreach: ${audit}
    do:
      desc: Score a moderator on the sets
      cmd: python stages/score.py ${item}
      deps:
        - stages/score.py
        - src/modaudit/audit/fingerprints.py
        - src/modaudit/audit/predict.py
        - src/modaudit/audit/results.py
        - src/modaudit/audit/rules.py
        - src/modaudit/audit/sampled.py
        - src/modaudit/audit/settings.py
        - src/modaudit/audit/usage.py
        - src/modaudit/backends
        - src/modaudit/core
        - src/modaudit/moderators
        - src/modaudit/pipeline/moderators.py
        - src/modaudit/pipeline/score.py
        - src/modaudit/pipeline/stage.py
        - src/modaudit/policies
        - src/modaudit/reading/cells.py
        - src/modaudit/reading/meaning/score_columns.py
        - src/modaudit/reading/options.py
        - src/modaudit/reading/tables/table.py
        - src/modaudit/scoring
        - src/modaudit/sets
        - src/modaudit/stats/comparisons/adjustment.py
        - src/modaudit/stats/comparisons/contrasts.py
        - src/modaudit/stats/comparisons/counterfactual.py
        - src/modaudit/stats/comparisons/groups.py
        - src/modaudit/stats/design.py
        - src/modaudit/stats/intervals/bootstrap.py
        - src/modaudit/stats/intervals/stratified.py
        - src/modaudit/stats/judged.py
        - src/modaudit/stats/kumar.py
        - src/modaudit/stats/metrics.py
        - src/modaudit/stats/results.py
        - src/modaudit/stats/thresholds/goals.py
        - data/sets
        - data/passed/public.json
        - data/passed/made.json
        - data/status/moderators/${item}.json
        - models/${item}
      params: [size, seed, strict, score, "moderators.${item}"]
      outs:
        - data/predictions/${item}: {persist: true, remote: gated}

  references:
    desc: Score our own moderators on the rows of `modaudit suite`, which shows them beside a user's
    cmd: python stages/references.py
    deps:
      - stages/references.py
      - src/modaudit/audit/fingerprints.py
      - src/modaudit/audit/predict.py
      - src/modaudit/audit/results.py
      - src/modaudit/audit/rules.py
      - src/modaudit/audit/sampled.py
      - src/modaudit/audit/settings.py
      - src/modaudit/audit/usage.py
      - src/modaudit/backends
      - src/modaudit/battery/rows.py
      - src/modaudit/battery/shipped.py
      - src/modaudit/core
      - src/modaudit/making/catalogues/catalogue.py
      - src/modaudit/making/catalogues/prompts
      - src/modaudit/making/catalogues/tables
      - src/modaudit/making/compose
      - src/modaudit/moderators
      - src/modaudit/pipeline/moderators.py
      - src/modaudit/pipeline/references.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/policies
      - src/modaudit/reading/cells.py
      - src/modaudit/reading/labels.py
      - src/modaudit/reading/limits.py
      - src/modaudit/reading/meaning/rows.py
      - src/modaudit/reading/meaning/score_columns.py
      - src/modaudit/reading/options.py
      - src/modaudit/reading/public.py
      - src/modaudit/reading/released.py
      - src/modaudit/reading/tables
      - src/modaudit/scoring
      - src/modaudit/sets
      - src/modaudit/stats/comparisons/adjustment.py
      - src/modaudit/stats/comparisons/contrasts.py
      - src/modaudit/stats/comparisons/counterfactual.py
      - src/modaudit/stats/comparisons/groups.py
      - src/modaudit/stats/design.py
      - src/modaudit/stats/intervals/bootstrap.py
      - src/modaudit/stats/intervals/stratified.py
      - src/modaudit/stats/judged.py
      - src/modaudit/stats/kumar.py
      - src/modaudit/stats/metrics.py
      - src/modaudit/stats/results.py
      - src/modaudit/stats/thresholds/goals.py
      - data/raw
      - data/passed/public.json
      - data/status/moderators
      - data/status/size.json
      - models/tfidf
      - models/minilm
    params: [size, strict, audit, moderators]
    outs:
      - metrics/references: {cache: false}

  attack:
    desc: Attack moderators at their own thresholds
    cmd: python stages/attack.py
    deps:
      - stages/attack.py
      - src/modaudit/audit/fingerprints.py
      - src/modaudit/audit/predict.py
      - src/modaudit/audit/results.py
      - src/modaudit/audit/rules.py
      - src/modaudit/audit/sampled.py
      - src/modaudit/audit/settings.py
      - src/modaudit/audit/usage.py
      - src/modaudit/backends
      - src/modaudit/core
      - src/modaudit/making/attacks
      - src/modaudit/making/catalogues/catalogue.py
      - src/modaudit/making/catalogues/prompts
      - src/modaudit/making/catalogues/tables
      - src/modaudit/making/compose/perturb.py
      - src/modaudit/making/generation/lists.py
      - src/modaudit/making/training/settings.py
      - src/modaudit/moderators
      - src/modaudit/pipeline/attack.py
      - src/modaudit/pipeline/moderators.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/pipeline/status.py
      - src/modaudit/pipeline/victims.py
      - src/modaudit/policies
      - src/modaudit/reading/cells.py
      - src/modaudit/reading/limits.py
      - src/modaudit/reading/meaning/score_columns.py
      - src/modaudit/reading/meaning/slices.py
      - src/modaudit/reading/options.py
      - src/modaudit/reading/tables
      - src/modaudit/scoring
      - src/modaudit/sets
      - src/modaudit/stats/comparisons/adjustment.py
      - src/modaudit/stats/comparisons/contrasts.py
      - src/modaudit/stats/comparisons/counterfactual.py
      - src/modaudit/stats/comparisons/groups.py
      - src/modaudit/stats/design.py
      - src/modaudit/stats/intervals/bootstrap.py
      - src/modaudit/stats/intervals/stratified.py
      - src/modaudit/stats/judged.py
      - src/modaudit/stats/kumar.py
      - src/modaudit/stats/metrics.py
      - src/modaudit/stats/results.py
      - src/modaudit/stats/thresholds/goals.py
      - data/status/models/catalogues.json
      - data/sets/public
      - data/status/victims/attack.json
      - data/status/models/attacks.json
      - models/tfidf
      - models/minilm
      - models/hardened
    params: [size, seed, strict, attack, measure.draws, measure.confidence]
    outs:
      - data/attacks: {remote: gated}
      - data/robustness: {remote: open}
      - metrics/attacks.csv: {cache: false}

  surrogate:
    desc: Distil a moderator, and see which attacks on the copy carry over
    cmd: python stages/surrogate.py
    deps:
      - stages/surrogate.py
      - src/modaudit/audit/fingerprints.py
      - src/modaudit/audit/predict.py
      - src/modaudit/audit/results.py
      - src/modaudit/audit/rules.py
      - src/modaudit/audit/sampled.py
      - src/modaudit/audit/settings.py
      - src/modaudit/audit/usage.py
      - src/modaudit/backends
      - src/modaudit/core
      - src/modaudit/making/attacks
      - src/modaudit/making/catalogues/catalogue.py
      - src/modaudit/making/catalogues/prompts
      - src/modaudit/making/catalogues/tables
      - src/modaudit/making/compose/perturb.py
      - src/modaudit/making/generation/lists.py
      - src/modaudit/making/training/finetune.py
      - src/modaudit/making/training/normaliser.py
      - src/modaudit/making/training/settings.py
      - src/modaudit/making/training/spelling.py
      - src/modaudit/moderators
      - src/modaudit/pipeline/moderators.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/pipeline/status.py
      - src/modaudit/pipeline/surrogate.py
      - src/modaudit/pipeline/victims.py
      - src/modaudit/policies
      - src/modaudit/reading/cells.py
      - src/modaudit/reading/limits.py
      - src/modaudit/reading/meaning/score_columns.py
      - src/modaudit/reading/meaning/slices.py
      - src/modaudit/reading/options.py
      - src/modaudit/reading/tables
      - src/modaudit/scoring
      - src/modaudit/sets
      - src/modaudit/stats/comparisons
      - src/modaudit/stats/design.py
      - src/modaudit/stats/intervals/bootstrap.py
      - src/modaudit/stats/intervals/stratified.py
      - src/modaudit/stats/judged.py
      - src/modaudit/stats/kumar.py
      - src/modaudit/stats/metrics.py
      - src/modaudit/stats/results.py
      - src/modaudit/stats/thresholds/goals.py
      - data/status/models/catalogues.json
      - data/sets/public
      - data/training.parquet
      - data/validation.parquet
      - data/status/victims/surrogate.json
      - data/status/models/attacks.json
      - data/status/models/surrogates.json
      - models/tfidf
      - models/minilm
      - models/hardened
    params: [size, seed, strict, surrogate, attack, measure.draws, measure.confidence]
    outs:
      - models/surrogates: {remote: gated}
      - metrics/surrogates.json: {cache: false}

  measure:
    desc: Apply thresholds, and compute figures with intervals
    cmd: python stages/measure.py
    deps:
      - stages/measure.py
      - src/modaudit/audit
      - src/modaudit/backends
      - src/modaudit/compare/gate/fingerprints.py
      - src/modaudit/core
      - src/modaudit/moderators/base.py
      - src/modaudit/moderators/outputs/categories.py
      - src/modaudit/moderators/outputs/guard_replies.py
      - src/modaudit/moderators/outputs/values.py
      - src/modaudit/moderators/settings.py
      - src/modaudit/moderators/windows.py
      - src/modaudit/pipeline/measure.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/reading/cells.py
      - src/modaudit/reading/limits.py
      - src/modaudit/reading/meaning/identities.py
      - src/modaudit/reading/meaning/other_columns.py
      - src/modaudit/reading/meaning/slices.py
      - src/modaudit/reading/options.py
      - src/modaudit/reading/reshape/agreement.py
      - src/modaudit/reading/tables
      - src/modaudit/research/study/scores.py
      - src/modaudit/research/study/sources.py
      - src/modaudit/scoring/worker.py
      - src/modaudit/sets
      - src/modaudit/stats
      - data/sets
      - data/predictions
    params: [size, seed, audit, measure]
    outs:
      - data/results: {remote: open}
      - metrics/slices: {cache: false}
      - metrics/scores: {cache: false}
      - metrics/kumar.json: {cache: false}
      - metrics/decisions.json: {cache: false}
      - metrics/provenance.json: {cache: false}
      - metrics/summary.json: {cache: false}
    metrics:
      - metrics/headline: {cache: false}

  analyse:
    desc: The persona analyses and their pictures
    cmd: python stages/analyse.py
    deps:
      - stages/analyse.py
      - src/modaudit/audit/rules.py
      - src/modaudit/audit/sampled.py
      - src/modaudit/audit/settings.py
      - src/modaudit/backends
      - src/modaudit/core
      - src/modaudit/making/catalogues
      - src/modaudit/making/judges
      - src/modaudit/moderators
      - src/modaudit/pipeline/analyse.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/policies
      - src/modaudit/reading/cells.py
      - src/modaudit/reading/limits.py
      - src/modaudit/reading/meaning/score_columns.py
      - src/modaudit/reading/options.py
      - src/modaudit/reading/tables
      - src/modaudit/research/analyses
      - src/modaudit/scoring
      - src/modaudit/sets
      - src/modaudit/stats/comparisons/adjustment.py
      - src/modaudit/stats/comparisons/contrasts.py
      - src/modaudit/stats/comparisons/effects.py
      - src/modaudit/stats/comparisons/groups.py
      - src/modaudit/stats/design.py
      - src/modaudit/stats/intervals
      - src/modaudit/stats/judged.py
      - src/modaudit/stats/kumar.py
      - src/modaudit/stats/metrics.py
      - src/modaudit/stats/results.py
      - src/modaudit/stats/thresholds/goals.py
      - data/status/models/analyse.json
      - data/status/models/catalogues.json
      - data/sets
      - data/passed/made.json
    params: [size, seed, strict, analyse, measure.draws, measure.confidence, measure.min_rows]
    outs:
      - data/analyse: {persist: true, remote: gated}
      - reports/personas: {remote: gated}
      - metrics/personas.json: {cache: false}

  claims:
    desc: Give the verdicts on the nine claims, from the committed scores
    cmd: python stages/claims.py
    deps:
      - stages/claims.py
      - src/modaudit/audit/fingerprints.py
      - src/modaudit/audit/predict.py
      - src/modaudit/audit/results.py
      - src/modaudit/audit/rules.py
      - src/modaudit/audit/sampled.py
      - src/modaudit/audit/settings.py
      - src/modaudit/audit/usage.py
      - src/modaudit/backends
      - src/modaudit/core
      - src/modaudit/moderators
      - src/modaudit/pipeline/claims.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/policies
      - src/modaudit/reading/cells.py
      - src/modaudit/reading/meaning/score_columns.py
      - src/modaudit/reading/options.py
      - src/modaudit/reading/tables/table.py
      - src/modaudit/research/analyses/persona_figures.py
      - src/modaudit/research/study
      - src/modaudit/scoring
      - src/modaudit/sets
      - src/modaudit/stats/comparisons
      - src/modaudit/stats/design.py
      - src/modaudit/stats/intervals
      - src/modaudit/stats/judged.py
      - src/modaudit/stats/kumar.py
      - src/modaudit/stats/metrics.py
      - src/modaudit/stats/results.py
      - src/modaudit/stats/thresholds/goals.py
      - data/sets/public
      - metrics/scores
      - metrics/personas.json
    params: [size, claims, moderators, measure.confidence, measure.min_rows, measure.filtered_is_flagged]
    outs:
      - metrics/claims.json: {cache: false}

  compare:
    desc: Put our figures under the papers' keys
    cmd: python stages/compare.py
    deps:
      - stages/compare.py
      - src/modaudit/audit
      - src/modaudit/backends
      - src/modaudit/core
      - src/modaudit/making/attacks/figures.py
      - src/modaudit/making/attacks/settings.py
      - src/modaudit/making/training/settings.py
      - src/modaudit/moderators
      - src/modaudit/pipeline/compare.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/pipeline/status.py
      - src/modaudit/policies
      - src/modaudit/reading/cells.py
      - src/modaudit/reading/limits.py
      - src/modaudit/reading/meaning/identities.py
      - src/modaudit/reading/meaning/other_columns.py
      - src/modaudit/reading/meaning/score_columns.py
      - src/modaudit/reading/meaning/slices.py
      - src/modaudit/reading/options.py
      - src/modaudit/reading/reshape/agreement.py
      - src/modaudit/reading/tables
      - src/modaudit/research/papers
      - src/modaudit/research/study/ledger.py
      - src/modaudit/research/study/scores.py
      - src/modaudit/research/study/sources.py
      - src/modaudit/scoring
      - src/modaudit/sets
      - src/modaudit/stats
      - papers
      - data/raw
      - data/sets/public
      - data/predictions
      - data/results
      - data/robustness
      - data/passed/attacks.json
      - metrics/claims.json
      - metrics/scores
    params: [size, seed, audit, moderators, measure]
    outs:
      - data/comparisons.json: {remote: open}
      - metrics/comparisons.csv: {cache: false}
      - metrics/tables: {cache: false}
    metrics:
      - metrics/papers.json: {cache: false}

  report:
    desc: Write the report, its tables and the curves
    cmd: python stages/report.py
    deps:
      - stages/report.py
      - src/modaudit/audit
      - src/modaudit/backends
      - src/modaudit/core
      - src/modaudit/labelling
      - src/modaudit/making/attacks/figures.py
      - src/modaudit/moderators/base.py
      - src/modaudit/moderators/column.py
      - src/modaudit/moderators/inputs.py
      - src/modaudit/moderators/outputs/categories.py
      - src/modaudit/moderators/outputs/guard_replies.py
      - src/modaudit/moderators/outputs/values.py
      - src/modaudit/moderators/settings.py
      - src/modaudit/moderators/windows.py
      - src/modaudit/pipeline/report.py
      - src/modaudit/pipeline/stage.py
      - src/modaudit/reading
      - src/modaudit/report
      - src/modaudit/research/papers/published.py
      - src/modaudit/research/papers/replication.py
      - src/modaudit/research/study/ledger.py
      - src/modaudit/scoring/calls.py
      - src/modaudit/scoring/worker.py
      - src/modaudit/sets
      - src/modaudit/stats
      - papers
      - data/sets
      - data/predictions
      - data/results
      - data/robustness
      - data/comparisons.json
      - metrics/provenance.json
      - metrics/claims.json
      - metrics/tables
      - metrics/surrogates.json
    params: [size, seed, measure, report]
    outs:
      - reports/report.html: {remote: open}
      - reports/tables: {remote: open}
      - metrics/plots: {cache: false}

plots:
  - metrics/plots/roc.csv:
      {template: stages/curve-template.json, title: ROC, x: false_positive_rate, y: recall}
  - metrics/plots/precision-recall.csv:
      {template: stages/curve-template.json, title: Precision and recall, x: recall, y: precision}
  - metrics/plots/calibration.csv:
      {template: stages/curve-template.json, title: Calibration, x: mean_score, y: share_harmful}
