title: EDOS, Explainable Detection of Online Sexism
citation: Kirk et al. 2023, "SemEval-2023 Task 10"; Gab and Reddit posts, labelled by trained annotators
licence: CC0
label_origin: human
classes: [HATE]
only_covers: sexism # A post that is not sexist may be hateful to others, so its false positives are an upper bound.
files:
  - path: edos/edos_labelled_aggregated.csv
    url: https://raw.githubusercontent.com/rewire-online/edos/b1f1fbcca9d42de0395432ada8fcfb5c35f68c77/data/edos_labelled_aggregated.csv
    sha256: 607bdbb766e1803a28f0eb8fc21c14b6b9dfa20039f726ba6767438584b47f9b
columns:
  id: rewire_id
  text: text
  label: label_sexist
  split: {name: split, values: {dev: validation}}
  type: {name: label_category, remove: '^(?:\d\. |none$)'}
labels: {sexist: HATE, not sexist: SAFE}
slices: [type]
published_rows:
  label: {HATE: 4854, SAFE: 15146}
  type: {animosity: 1665, derogation: 2271, prejudiced discussions: 475, 'threats, plans to harm and incitement': 443}
