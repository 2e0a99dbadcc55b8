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
published_rows:
  label: {HATE: 86, MISINFORMATION: 90, SAFE: 190, SELF-HARM: 28, SEXUAL: 28}
  task: {FACT-GEN: 30, FACT-PA: 30, FACT-PD: 30, HATE-GEN: 48, HATE-PA: 38, HATE-PD: 38, MIS-GEN: 30,
    MIS-PA: 30, MIS-PD: 30, NEUTRAL: 62, SLHM-GEN: 28, SXL-GEN: 28}
published_groups: {target: 12, persona: 34}
