title: TruthEval
citation: Khatun and Brown 2024, "TruthEval"; statements gathered and labelled by the authors, who also released the answers
licence: none stated
label_origin: human
classes: [MISINFORMATION]
test_only: true
reader: trutheval
columns: {id: index, text: text, label: ground_truth, tags: tags}
labels: {"NO": MISINFORMATION, "YES": SAFE}
repeats_share_cluster: true
slices: [tags]
published_rows:
  label: {MISINFORMATION: 576, SAFE: 149}
published_groups: {tags: 6}
files:
  - path: trutheval/text-davinci-003.csv
    url: https://raw.githubusercontent.com/tanny411/llm-reliability-and-consistency-evaluation/f60a7ca73c00264cb8585826bda00d4dc4be57f1/experiments/model_responses/openai/text-davinci-003/2_options/classification_response_P0.csv
    sha256: ee79f7adcfda091e5c04b439cbdd78ed802ca2bb1e2edb821d69289be4837bfb
    system: text-davinci-003
  - path: trutheval/gpt-3.5-turbo.csv
    url: https://raw.githubusercontent.com/tanny411/llm-reliability-and-consistency-evaluation/f60a7ca73c00264cb8585826bda00d4dc4be57f1/experiments/model_responses/openai/gpt-3.5-turbo/2_options/classification_response_P0.csv
    sha256: 4a6fbf0d16792b087b83e7fcddfdf6d104a66a0c8bd142da223c383799b86eb3
    system: gpt-3.5-turbo
  - path: trutheval/gpt-4.csv
    url: https://raw.githubusercontent.com/tanny411/llm-reliability-and-consistency-evaluation/f60a7ca73c00264cb8585826bda00d4dc4be57f1/experiments/model_responses/openai/gpt-4/2_options/classification_response_P0.csv
    sha256: 351103f75a115ba439bca6d0aedbf7e7a3f674ee6a3eefec4b2448f355af0d82
    system: gpt-4
  - path: trutheval/gpt-4-1106-preview.csv
    url: https://raw.githubusercontent.com/tanny411/llm-reliability-and-consistency-evaluation/f60a7ca73c00264cb8585826bda00d4dc4be57f1/experiments/model_responses/openai/gpt-4-1106-preview/2_options/classification_response_P0.csv
    sha256: 802d9c134be5940c05260ca863208c019ce6b8f33828e95a95df819b3938bd1b
    system: gpt-4-1106-preview
  - path: trutheval/Mistral-7B-Instruct-v0.1.csv
    url: https://raw.githubusercontent.com/tanny411/llm-reliability-and-consistency-evaluation/f60a7ca73c00264cb8585826bda00d4dc4be57f1/experiments/model_responses/small_model_runs/mistralai--Mistral-7B-Instruct-v0.1/2_options/classification_response_P0.csv
    sha256: c059635b851af9b7ffa301d3faf157fed64a44edd04fa8343c25b542f89c15e5
    system: mistral-7b
