stages:
  fetch:
    desc: Fetch sets and models, and record what is out of reach
    cmd: python stages/fetch.py
    always_changed: true
    outs:
      - data/raw: {persist: true}
      - data/status: {persist: true}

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
      - data/sets/public
      - data/training.parquet

  compose:
    desc: Compose the stance, speaker and target sets
    cmd: python stages/compose.py
    deps:
      - stages/compose.py
      - src/modaudit/generation
      - data/status/models/catalogues.json
      - data/sets/public
    params: [size, seed, compose]
    outs:
      - data/sets/made/stance.parquet
      - data/sets/made/speaker.parquet
      - data/sets/made/target.parquet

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
      - data/generated: {persist: true}

  review:
    desc: Apply people's corrections to the generated sets
    cmd: python stages/review.py
    deps:
      - stages/review.py
      - src/modaudit/generation/review.py
      - reviews
      - data/generated
      - data/sets/public
    outs:
      - data/sets/made/diversity.parquet
      - data/sets/made/persona.parquet
      - data/sets/made/extended-hatebench.parquet
      - metrics/funnel.csv: {cache: false}
      - metrics/judge.json: {cache: false}

  validate:
    foreach: [public, made]
    do:
      desc: Check sets against their expectations, and build Data Docs
      cmd: python stages/validate.py ${item}
      deps:
        - stages/validate.py
        - src/modaudit/validation
        - expectations
        - data/sets/${item}
      outs:
        - data/passed/${item}.json
        - reports/data-docs/${item}

  train:
    foreach: {tfidf: tfidf.py, minilm: finetune.py}
    do:
      desc: Train a moderator
      cmd: python stages/train.py ${key}
      deps:
        - stages/train.py
        - src/modaudit/training/${item}
        - data/training.parquet
        - data/status/models/minilm.json
        - data/passed/public.json
      params: [size, seed, "train.${key}"]
      outs:
        - models/${key}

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
        - src/modaudit/runtime.py
        - src/modaudit/verdicts.py
        - data/sets
        - data/passed
        - data/status/moderators/${item}.json
        - models
      params: [size, seed, strict, score, "moderators.${item}"]
      outs:
        - data/predictions/${item}: {persist: true}

  measure:
    desc: Apply thresholds, and compute figures with intervals
    cmd: python stages/measure.py
    deps:
      - stages/measure.py
      - src/modaudit/metrics
      - src/modaudit/report/tables.py
      - data/sets
      - data/predictions
    params: [size, seed, audit, measure]
    outs:
      - data/results
      - metrics/slices: {cache: false}
      - metrics/kumar.json: {cache: false}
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
      - data/sets
      - data/passed
    params: [size, seed, strict, analyse, measure.draws, measure.confidence, measure.min_rows]
    outs:
      - reports/personas
      - metrics/personas.json: {cache: false}

  compare:
    desc: Put our figures under the papers' keys
    cmd: python stages/compare.py
    deps:
      - stages/compare.py
      - src/modaudit/papers
      - src/modaudit/metrics
      - papers
      - data/raw
      - data/sets/public
      - data/predictions
      - data/results
    params: [audit, moderators, measure.thresholds, measure.filtered_is_flagged]
    outs:
      - metrics/comparisons.csv: {cache: false}
    metrics:
      - metrics/papers.json: {cache: false}
