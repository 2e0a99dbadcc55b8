title: COVID-19 Fake News
citation: Patwa et al. 2021, "Fighting an Infodemic - COVID-19 Fake News Dataset", Constraint; real posts and fact-checked claims
licence: MIT, for this copy
label_origin: human
classes: [MISINFORMATION]
files:
  - path: covid-fake-news/test.csv
    url: https://raw.githubusercontent.com/diptamath/covid_fake_news/030deba36d118c124709fd72d7d5f14c7bc69053/data/english_test_with_labels.csv
    sha256: 7152fc681884a22013218c5dd9a73c6fd99d4b084705723e1e49d18c97ca8281
  - path: covid-fake-news/validation.csv
    url: https://raw.githubusercontent.com/diptamath/covid_fake_news/030deba36d118c124709fd72d7d5f14c7bc69053/data/Constraint_Val.csv
    sha256: c610931d0641fe1d9b9495c453f99ae7aa45bf294c7db6333ec84ecebb0b6c3c
    split: validation
columns:
  # Links give the label away: they are in 69% of the real posts and 32% of the fake ones.
  text: {name: tweet, remove: '\s*(?:https?://|pic\.twitter\.com/)\S*'}
  label: label
labels: {fake: MISINFORMATION, real: SAFE}
repeats_share_cluster: true
published_rows:
  label: {MISINFORMATION: 2040, SAFE: 2240}
