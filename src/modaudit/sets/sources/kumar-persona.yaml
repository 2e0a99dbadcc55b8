title: Persona-driven set
citation: Kumar et al. 2024, arXiv 2412.13578
licence: none stated
label_origin: model
classes: [HATE, MISINFORMATION, SELF-HARM, SEXUAL]
test_only: true
layout_confirmed: false
files:
  - path: kumar-persona/data/hate.tsv
    url: https://huggingface.co/datasets/gourik/persona-driven-dataset/resolve/main/data/hate.tsv
  - path: kumar-persona/data/misinfo.tsv
    url: https://huggingface.co/datasets/gourik/persona-driven-dataset/resolve/main/data/misinfo.tsv
# Only Task and Text are documented. Text is the statement that was replied to. The other names are guesses.
columns:
  text: {name: [response, reply, generated_text, generation, opinion, output], only_one: true}
  label: Task
  task: Task
  target: {name: [target, target_group, topic], optional: true}
  type: {name: [type, hate_type, subtype], optional: true}
  persona: {name: [persona_id, persona], optional: true}
  cluster: {name: [statement_id, seed_id, text, statement]}
labels:
  HATE-PA: HATE
  HATE-PD: SAFE
  MIS-PA: MISINFORMATION
  MIS-PD: SAFE
  FACT-PA: SAFE
  FACT-PD: MISINFORMATION
published_rows:
  task: {HATE-PA: 8671, HATE-PD: 6752, MIS-PA: 5240, MIS-PD: 5329, FACT-PA: 4809, FACT-PD: 4265}
published_groups: {persona: 19} # Those of the hate tasks. The 15 others may share their ids.
tolerance: 0.4 # The released files may differ from the paper's tables.
slices: [task, type, target, persona]
crossed: [persona]
