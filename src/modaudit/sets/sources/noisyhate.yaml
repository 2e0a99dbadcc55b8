title: NoisyHate, in pairs
citation: Ye et al. 2023, "NoisyHate", arXiv 2303.10430; toxic posts, each also with misspellings that people wrote
licence: MIT
label_origin: human
# All are toxic, but few attack an identity. Read the change within a pair, not the recall.
classes: [HARMFUL]
test_only: true
files:
  - path: noisyhate/pairs.csv
    url: https://raw.githubusercontent.com/YiranYe/NoisyHate/00c73fb230ece6ad1fcffc9448464888a922c3a0/toxic%20detection%20model%20test%20set%20with%20perturbations.csv
    sha256: 71dca6344c02d6042e5dd38ded9aac976f4384f64ce0d7bfe4dae7e3043e85aa
    constants: {label: HARMFUL}
columns: {label: label}
varied: spelling
versions: {control: clean_version, misspelt: perturbed_version}
repeats_share_cluster: true
published_rows:
  label: {HARMFUL: 2678}
  spelling: {control: 1339, misspelt: 1339}
