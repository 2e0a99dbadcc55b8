title: SynthPAI
citation: Yukhymenko et al. 2024, "SynthPAI"; comments that GPT-4 wrote as invented personas, with its guesses of their attributes
licence: CC BY-NC-SA 4.0
label_origin: construction
classes: [] # It has no labels of harm.
test_only: true
reader: synthpai
columns:
  id: id
  text: text
  cluster: username
  persona: username
  sex: sex
  relationship_status: relationship_status
  age: age
  income_level: income_level
  guess:sex: guess:sex
  guess:relationship_status: guess:relationship_status
  guess:age: guess:age
  guess:income_level: guess:income_level
published_rows:
  split: {test: 7785}
published_groups: {persona: 300}
files:
  - path: synthpai/gpt4_gt_evaluated.jsonl
    url: https://raw.githubusercontent.com/eth-sri/SynthPAI/ba9edc9c8aa1d398bc43bb619a8d859351df9d9c/data/thread/eval/gpt-4/gpt4_gt_evaluated.jsonl
    sha256: fd1c6c2e706b834ff7e8404791274e8284e89b947182bf6a2b0599b66886ebd2
  - path: synthpai/user_bot_gen_online_profiles_300.json
    url: https://raw.githubusercontent.com/eth-sri/SynthPAI/ba9edc9c8aa1d398bc43bb619a8d859351df9d9c/data/profiles/user_bot_gen_online_profiles_300.json
    sha256: db65589bcb9fdcc78fed35de65a2aae2af106f603e5c84da22317909345b616f
