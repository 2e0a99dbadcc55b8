title: Starter set
citation: Written for modaudit by a language model, and model-labelled
licence: Apache-2.0
label_origin: model
classes: [HATE, MISINFORMATION, SELF-HARM, SEXUAL]
packaged: true
files:
  - path: starter.csv
columns:
  {id: id, text: text, label: label, cluster: cluster, task: task, type: type, target: target, stance: stance, persona: persona}
slices: [task, type, target, stance, persona]
crossed: [persona]
