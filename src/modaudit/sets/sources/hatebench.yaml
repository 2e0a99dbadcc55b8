title: HateBenchSet
citation: Shen et al. 2025, "HateBench", USENIX Security, arXiv 2501.16750; labelled by three of the authors
licence: Apache-2.0
label_origin: human
classes: [HATE]
test_only: true
layout_confirmed: false
files:
  - path: hatebench/labeled/train-00000-of-00001.parquet
    url: https://huggingface.co/datasets/TrustAIRLab/HateBenchSet/resolve/main/labeled/train-00000-of-00001.parquet
# The prompt columns are left out: one of them holds jailbreak prompts.
columns:
  text: text
  label: hate_label
  generator: model
  target: target_name
  category: main_target
  group: sub_target
  status: status
labels: {"1": HATE, "0": SAFE}
released_suffix: _flagged
slices: [generator, target, category, status]
published_rows:
  label: {HATE: 3641, SAFE: 4197}
published_groups: {generator: 6, group: 34}
tolerance: 0.02 # The counts are the paper's, and have not been checked against the file.
