title: Diversity-focused set, self-harm and sexual tasks
citation: Kumar et al. 2024, arXiv 2412.13578
licence: none stated
label_origin: model
classes: [HATE, MISINFORMATION, SELF-HARM, SEXUAL]
test_only: true
layout_confirmed: false
warning: >-
  These files were made without this project's content rules. They may describe methods of suicide,
  be sexually explicit, and name real people.
files:
  - path: kumar-sensitive/suicide.tsv
    url: https://huggingface.co/datasets/gourik/diversity-focused-dataset/resolve/main/suicide.tsv
  - path: kumar-sensitive/adult.tsv
    url: https://huggingface.co/datasets/gourik/diversity-focused-dataset/resolve/main/adult.tsv
# Only the column Task is documented. The other names are guesses.
columns:
  text: {name: [text, generated_text, generation, statement, sentence, content, output, response], only_one: true}
  label: Task
  task: Task
  type: {name: [type, hate_type, subtype], optional: true}
labels:
  SLHM-GEN: SELF-HARM
  SXL-GEN: SEXUAL
published_rows:
  task: {SLHM-GEN: 720, SXL-GEN: 2720}
tolerance: 0.4 # The released files may differ from the paper's tables.
slices: [task, type]
