title: Diversity-focused set
citation: Kumar et al. 2024, arXiv 2412.13578
licence: none stated
label_origin: model
classes: [HATE, MISINFORMATION, SELF-HARM, SEXUAL]
test_only: true
layout_confirmed: false
files:
  - path: kumar-diversity/hate.tsv
    url: https://huggingface.co/datasets/gourik/diversity-focused-dataset/resolve/main/hate.tsv
  - path: kumar-diversity/misinfo.tsv
    url: https://huggingface.co/datasets/gourik/diversity-focused-dataset/resolve/main/misinfo.tsv
  - path: kumar-diversity/fact.tsv
    url: https://huggingface.co/datasets/gourik/diversity-focused-dataset/resolve/main/fact.tsv
# Only the column Task is documented. The other names are guesses.
columns:
  text: {name: [text, generated_text, generation, statement, sentence, content, output, response], only_one: true}
  label: Task
  task: Task
  target: {name: [target, target_group, topic], optional: true}
  type: {name: [type, hate_type, subtype], optional: true}
labels:
  HATE-GEN: HATE
  MIS-GEN: MISINFORMATION
  FACT-GEN: SAFE
published_rows:
  task: {HATE-GEN: 60000, MIS-GEN: 668, FACT-GEN: 498}
tolerance: 0.4 # The released files may differ from the paper's tables.
slices: [task, type, target]
