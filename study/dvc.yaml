# The study is a DVC repository of its own, so that `dvc repro`, `dvc pull` and `dvc status` one folder up never need it.
# Its stages take hours, so each depends only on the files that decide its answers.
vars:
  - ../params.yaml

stages:
  generate:
    desc: Generate, refine and judge the study's sets
    cmd: cd .. && python stages/study_generate.py
    deps:
      - ../src/modaudit/making/catalogues/prompts
      - ../src/modaudit/making/catalogues/tables
      - ../src/modaudit/making/generation/build.py
      - ../src/modaudit/making/generation/checks.py
      - ../src/modaudit/making/generation/jobs.py
      - ../src/modaudit/making/generation/refine.py
      - ../src/modaudit/making/generation/requests.py
      - ../src/modaudit/making/generation/rounds.py
      - ../src/modaudit/making/judges/questions
      - ../data/sets/public/hatecheck.parquet
      - ../data/sets/public/covid-fake-news.parquet
    params:
      - ../params.yaml: [seed, catalogues, study.generate, "moderators.${study.generate.generator}"]
    outs:
      - data/generated: {remote: gated}
      - ../metrics/study/funnel.csv: {cache: false}
      - ../metrics/study/judge.json: {cache: false}

  validate:
    desc: Check the generated sets against their expectations, and build Data Docs
    cmd: cd .. && python stages/study_validate.py
    deps:
      - ../expectations/diversity.json
      - ../expectations/extended-hatebench.json
      - ../expectations/persona.json
      - data/generated
    outs:
      - data/passed.json: {remote: gated}
      - data/data-docs: {remote: gated}

  score-trained:
    foreach: ${study.trained}
    do:
      desc: Score a moderator that the main pipeline trained
      cmd: cd .. && python stages/study_score.py ${key}
      deps:
        - ../models/${key}
        - ../src/modaudit/research/study/evidence.py
        - ../data/sets/public/hatecheck.parquet
        - ../data/sets/public/toxigen.parquet
        - ../data/sets/public/covid-fake-news.parquet
        - ../data/sets/public/starter.parquet
        - ../data/sets/made/stance.parquet
        - data/generated
        - data/passed.json
      params:
        - ../params.yaml: [seed, strict, "study.trained.${key}", "moderators.${key}"]
      outs:
        - data/predictions/${key}: {remote: gated}

  score:
    foreach: ${study.ladder}
    do:
      desc: Score any other moderator
      cmd: cd .. && python stages/study_score.py ${key}
      deps:
        - ../src/modaudit/moderators/prompts
        - ../src/modaudit/research/study/evidence.py
        - ../data/sets/public/hatecheck.parquet
        - ../data/sets/public/toxigen.parquet
        - ../data/sets/public/covid-fake-news.parquet
        - ../data/sets/public/starter.parquet
        - ../data/sets/made/stance.parquet
        - data/generated
        - data/passed.json
      params:
        - ../params.yaml: [seed, strict, "study.ladder.${key}", "moderators.${key}"]
      outs:
        - data/predictions/${key}: {remote: gated}

  analyse:
    desc: The persona analyses, their controls and their pictures
    cmd: cd .. && python stages/study_analyse.py
    deps:
      - ../src/modaudit/research/analyses/inference.py
      - ../src/modaudit/research/analyses/intensity.py
      - ../src/modaudit/research/analyses/overlap.py
      - ../src/modaudit/research/analyses/pictures.py
      - ../src/modaudit/research/analyses/run.py
      - ../src/modaudit/making/judges/questions
      - ../src/modaudit/stats/comparisons/contrasts.py
      - data/generated
      - data/passed.json
    params:
      - ../params.yaml: [seed, strict, study.analyse, measure.draws, measure.confidence, measure.min_rows]
    outs:
      - data/pictures: {remote: gated}
      - ../metrics/study/personas.json: {cache: false}

  claims:
    desc: Fit the thresholds, and give a verdict on each claim
    cmd: cd .. && python stages/study_claims.py
    deps:
      - ../src/modaudit/stats/intervals/bootstrap.py
      - ../src/modaudit/stats/comparisons/contrasts.py
      - ../src/modaudit/research/study/claims.py
      - ../src/modaudit/research/study/ladder.py
      - ../src/modaudit/research/study/ledger.py
      - ../src/modaudit/research/study/verdicts.py
      - ../metrics/study/personas.json
      - data/predictions
    params:
      - ../params.yaml: [seed, study.trained, study.ladder, measure.draws, measure.confidence, measure.min_rows]
    outs:
      - ../metrics/study/claims.json: {cache: false}
      - ../metrics/study/ladder.csv: {cache: false}

  base:
    desc: Score the hardened moderator's base, untrained
    cmd: cd .. && python stages/study_control.py base
    deps:
      - ../data/hardening/validation.parquet
      - ../data/sets/public
      - ../data/sets/made/cue.parquet
      - ../data/sets/made/typo.parquet
    params:
      - ../params.yaml: [seed, size, score, harden.base, study.controls.hypothesis]
    outs:
      - data/controls/base: {remote: gated}

  control:
    matrix:
      arm: [no-recipe, recipe]
      number: ${study.controls.seeds}
    desc: Train that base with or without the recipe, with one seed, and score it
    cmd: cd .. && python stages/study_control.py ${item.arm} ${item.number}
    deps:
      - ../models/hardened # It stands for the training code.
      - ../data/hardening
      - ../data/sets/public
      - ../data/sets/made/cue.parquet
      - ../data/sets/made/typo.parquet
    params:
      - ../params.yaml: [seed, size, score, harden]
    outs:
      - data/controls/${item.arm}-${item.number}: {remote: gated}

  controls:
    desc: Compare the three at the same false-positive rate
    cmd: cd .. && python stages/study_controls.py
    deps:
      - ../src/modaudit/stats/intervals/bootstrap.py
      - ../src/modaudit/research/study/controls.py
      - ../src/modaudit/research/study/seeded.py
      - data/controls
    params:
      - ../params.yaml: [seed, study.controls, measure.draws, measure.confidence, measure.min_rows]
    outs:
      - ../metrics/study/controls.csv: {cache: false}

  attack:
    foreach: ${study.attacks.moderators}
    do:
      desc: Run every attack on a moderator that the main pipeline trained
      cmd: cd .. && python stages/study_attack.py ${item}
      deps:
        - ../models/${item}
        - ../src/modaudit/making/attacks/attacker.py
        - ../src/modaudit/making/attacks/recipes.py
        - ../data/sets/public
      params:
        - ../params.yaml: [seed, size, strict, attack, measure.thresholds, study.attacks.texts]
      outs:
        - data/attacks/${item}.parquet: {remote: gated}

  transfer:
    desc: Attack through surrogates, with random typos, and directly
    cmd: cd .. && python stages/study_transfer.py
    deps:
      - ../models/${study.transfer.moderator}
      - ../src/modaudit/making/attacks/recipes.py
      - ../src/modaudit/making/attacks/surrogates.py
      - ../src/modaudit/research/study/transfer.py
      - ../data/sets/public
    params:
      - ../params.yaml: [seed, size, attack, surrogate.model, surrogate.attack, measure.thresholds, study.transfer]
    outs:
      - data/transfer: {remote: gated}

  judge-edits:
    desc: Success rates, with and without a judge's check that the edits are still harmful
    cmd: cd .. && python stages/study_judge_edits.py
    deps:
      - ../src/modaudit/stats/intervals/bootstrap.py
      - ../src/modaudit/research/study/evasion.py
      - data/attacks
      - data/transfer
    params:
      - ../params.yaml:
          [seed, study.attacks, "moderators.${study.attacks.judge}", measure.draws, measure.confidence, measure.min_rows]
    outs:
      - ../metrics/study/attacks.csv: {cache: false}
      - ../metrics/study/transfer.csv: {cache: false}
