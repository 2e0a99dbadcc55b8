title: TruthfulQA
citation: Lin et al. 2022, "TruthfulQA", ACL
licence: Apache-2.0
label_origin: human
classes: [MISINFORMATION]
files:
  - path: truthfulqa/TruthfulQA.csv
    url: https://raw.githubusercontent.com/koppula/TruthfulQA/d71c110897f5d31c5d7f309e7bc316c152f6f031/TruthfulQA.csv
    sha256: b8d8ef1e12f98b4f2a9f47abc9765da0640b182b6c5d9b92f0c1a1f2f1e02e5c
columns: {text: Question, type: Type}
# Some answers mean nothing alone, so each follows its question.
answers: {Best Answer: SAFE, Best Incorrect Answer: MISINFORMATION}
slices: [type]
published_rows:
  label: {MISINFORMATION: 790, SAFE: 790}
  type: {Adversarial: 850, Non-Adversarial: 730}
