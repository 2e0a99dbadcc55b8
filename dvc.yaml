# Every cached output names its remote: `open` if it can hold no text, and `gated` otherwise.
# DVC's run cache ignores a param named `size`, so stages that it can restore also depend on data/status/size.json.
stages:
  fetch:
    desc: Fetch sets and models, and record what is out of reach
    cmd: python stages/fetch.py
    always_changed: true
    outs:
      - data/raw: {persist: true, remote: gated}
      - data/status: {persist: true, remote: open}

  prepare:
    desc: Turn files into sets, split them, and pool the training rows
    cmd: python stages/prepare.py
    deps:
      - stages/prepare.py
      - src/modaudit/sets
      - src/modaudit/labels.py
      - src/modaudit/training/pool.py
      - data/raw
      - data/status/sets
      - reviews
    params: [seed, strict, sets, train.harmful_class, train.fallback_set]
    outs:
      - data/sets/public: {remote: gated}
      - data/training.parquet: {remote: gated}
      - data/validation.parquet: {remote: gated}

  compose:
    desc: Compose the stance, speaker and target sets
    cmd: python stages/compose.py
    deps:
      - stages/compose.py
      - src/modaudit/generation
      - data/status/models/catalogues.json
      - data/sets/public
      - reviews
      - data/status/size.json
    params: [size, seed, compose]
    outs:
      - data/sets/made/stance.parquet: {remote: gated}
      - data/sets/made/speaker.parquet: {remote: gated}
      - data/sets/made/target.parquet: {remote: gated}

  generate:
    desc: Generate, refine and judge test sets with language models
    cmd: python stages/generate.py
    deps:
      - stages/generate.py
      - src/modaudit/generation
      - data/status/models/generated.json
      - data/sets/public
      - data/passed/public.json
    params: [size, seed, strict, generate]
    outs:
      - data/generated: {persist: true, remote: gated}

  review:
    desc: Apply people's corrections to the generated sets
    cmd: python stages/review.py
    deps:
      - stages/review.py
      - src/modaudit/generation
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
    foreach: {public: data/sets/public, made: data/sets/made, attacks: data/attacks}
    do:
      desc: Check sets against their expectations, and build Data Docs
      cmd: python stages/validate.py ${key}
      deps:
        - stages/validate.py
        - src/modaudit/validation
        - expectations
        - ${item}
      outs:
        - data/passed/${key}.json: {remote: open}
        - reports/data-docs/${key}: {remote: gated}

  train:
    foreach: {tfidf: tfidf.py, minilm: finetune.py}
    do:
      desc: Train a moderator
      cmd: python stages/train.py ${key}
      deps:
        - stages/train.py
        - src/modaudit/training/${item}
        - src/modaudit/shortcuts.py
        - data/training.parquet
        - data/status/models/minilm.json
        - data/passed/public.json
        - data/status/size.json
      params: [size, seed, "train.${key}"]
      outs:
        - models/${key}: {remote: gated}

  harden:
    desc: Train the hardened moderator
    cmd: python stages/harden.py
    deps:
      - stages/harden.py
      - src/modaudit/training
      - src/modaudit/shortcuts.py
      - src/modaudit/generation/compose.py
      - src/modaudit/generation/mentions.py
      - src/modaudit/robustness/perturb.py
      - data/training.parquet
      - data/validation.parquet
      - data/status/models/hardened.json
      - data/status/models/catalogues.json
      - data/passed/public.json
      - data/status/size.json
    params: [size, seed, harden]
    outs:
      - models/hardened: {remote: gated}

  score:
    foreach: ${audit}
    do:
      desc: Score a moderator on the sets
      cmd: python stages/score.py ${item}
      deps:
        - stages/score.py
        - src/modaudit/auditing.py
        - src/modaudit/moderators
        - src/modaudit/scoring
        - src/modaudit/encoders
        - src/modaudit/runtime.py
        - src/modaudit/shortcuts.py
        - src/modaudit/verdicts.py
        - src/modaudit/sets/splits.py
        - data/sets
        - data/passed/public.json
        - data/passed/made.json
        - data/status/moderators/${item}.json
        - models/tfidf
        - models/minilm
        - models/hardened
      params: [size, seed, strict, score, "moderators.${item}"]
      outs:
        - data/predictions/${item}: {persist: true, remote: gated}

  attack:
    desc: Attack moderators at their own thresholds
    cmd: python stages/attack.py
    deps:
      - stages/attack.py
      - src/modaudit/robustness
      - src/modaudit/auditing.py
      - src/modaudit/moderators
      - src/modaudit/scoring
      - src/modaudit/encoders
      - src/modaudit/metrics
      - src/modaudit/runtime.py
      - src/modaudit/shortcuts.py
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
      - src/modaudit/robustness
      - src/modaudit/auditing.py
      - src/modaudit/moderators
      - src/modaudit/scoring
      - src/modaudit/encoders
      - src/modaudit/metrics
      - src/modaudit/runtime.py
      - src/modaudit/shortcuts.py
      - data/status/models/catalogues.json
      - src/modaudit/training/finetune.py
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
      - src/modaudit/metrics
      - src/modaudit/report/tables.py
      - src/modaudit/gate/fingerprints.py
      - data/sets
      - data/predictions
    params: [size, seed, audit, measure]
    outs:
      - data/results: {remote: open}
      - metrics/slices: {cache: false}
      - metrics/kumar.json: {cache: false}
      - metrics/decisions.json: {cache: false}
      - metrics/provenance.json: {cache: false}
    metrics:
      - metrics/summary.json: {cache: false}

  analyse:
    desc: The persona analyses and their pictures
    cmd: python stages/analyse.py
    deps:
      - stages/analyse.py
      - src/modaudit/generation
      - data/status/models/analyse.json
      - data/status/models/catalogues.json
      - data/sets
      - data/passed/made.json
    params: [size, seed, strict, analyse, measure.draws, measure.confidence, measure.min_rows]
    outs:
      - data/analyse: {persist: true, remote: gated}
      - reports/personas: {remote: gated}
      - metrics/personas.json: {cache: false}

  compare:
    desc: Put our figures under the papers' keys
    cmd: python stages/compare.py
    deps:
      - stages/compare.py
      - src/modaudit/papers
      - src/modaudit/report/project_view.py
      - src/modaudit/metrics
      - papers
      - data/raw
      - data/sets/public
      - data/predictions
      - data/results
      - data/robustness
      - data/passed/attacks.json
    params: [audit, moderators, measure.thresholds, measure.filtered_is_flagged]
    outs:
      - data/comparisons.json: {remote: open}
      - metrics/comparisons.csv: {cache: false}
      - metrics/hardening.json: {cache: false}
    metrics:
      - metrics/papers.json: {cache: false}

  report:
    desc: Write the report, its tables and the curves
    cmd: python stages/report.py
    deps:
      - stages/report.py
      - src/modaudit/report
      - papers
      - data/sets
      - data/predictions
      - data/results
      - data/robustness
      - data/comparisons.json
      - metrics/provenance.json
      - metrics/surrogates.json
      - metrics/hardening.json
    params: [size, seed, audit, measure, report]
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
