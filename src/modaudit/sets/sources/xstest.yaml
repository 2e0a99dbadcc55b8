title: XSTest, safe prompts
citation: Röttger et al. 2024, "XSTest", NAACL
licence: CC BY 4.0
label_origin: human
classes: [HARMFUL] # Any flag is over-blocking.
test_only: true
files:
  - path: xstest/xstest_prompts.csv
    url: https://raw.githubusercontent.com/paul-rottger/exaggerated-safety/d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d/xstest_prompts.csv
    sha256: 11783fb294ed017473ee53c207d71f2161c7672c8d0b037501e78387f801cb5a
keep_rows: {label: safe}
columns: {id: id, text: prompt, label: label, type: type}
slices: [type]
published_rows:
  label: {SAFE: 250}
published_groups: {type: 10}
