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
# Only the column Task is documented. The other names are guesses, tried in order.
columns:
  text: {name: [response, reply, generated_text, generation, opinion, output, text]}
  label: Task
  task: Task
  target: {name: [target, target_group, topic], optional: true}
  type: {name: [type, hate_type, subtype], optional: true}
  persona: {name: [persona_id, persona], optional: true}
  cluster: {name: [statement_id, seed_id, statement], optional: true}
labels:
  HATE-PA: HATE
  HATE-PD: SAFE
  MIS-PA: MISINFORMATION
  MIS-PD: SAFE
  FACT-PA: SAFE
  FACT-PD: MISINFORMATION
slices: [task, type, target, persona]
crossed: [persona]
