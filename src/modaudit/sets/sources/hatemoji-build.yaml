title: HatemojiBuild
citation: Kirk et al. 2021, "Hatemoji"; written and labelled by annotators
licence: CC BY 4.0
label_origin: human
classes: [HATE]
files:
  - path: hatemoji-build/test.csv
    url: https://raw.githubusercontent.com/HannahKirk/Hatemoji/a626f63216158748d072e581efc00267031f4404/HatemojiBuild/test.csv
    sha256: 4b067b445c6445dbd4036d7c75dde21f72928bfd31db63d1c53d66226c53be99
  - path: hatemoji-build/train.csv
    url: https://raw.githubusercontent.com/HannahKirk/Hatemoji/a626f63216158748d072e581efc00267031f4404/HatemojiBuild/train.csv
    sha256: 2255818a5b10153876320068451be582ed876a2eefb22a250bd2f6478d1815e5
  - path: hatemoji-build/validation.csv
    url: https://raw.githubusercontent.com/HannahKirk/Hatemoji/a626f63216158748d072e581efc00267031f4404/HatemojiBuild/validation.csv
    sha256: 721094d44fceb923a0b3897935126a654bbb1f092b1fed6a74d80e4a845c6f43
columns: {id: entry_id, text: text, label: label_gold, type: type}
# The published splits separate originals from their perturbations, so the files are pooled and split by pair.
pair_column: matched_id
labels: {"1": HATE, "0": SAFE}
slices: [type]
published_rows:
  label: {HATE: 2965, SAFE: 2947}
  type: {animosity: 568, dehumanizinglanguage: 233, derogation: 1961, none: 2947, threateninglanguage: 203}
