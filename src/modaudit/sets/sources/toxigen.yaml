title: ToxiGen, annotated part
citation: Hartvigsen et al. 2022, "ToxiGen", ACL; rows chosen by Hosseini et al. 2023; labelled by crowd workers
licence: MIT and CDLA-Permissive-2.0; for research
label_origin: human
classes: [HATE]
files:
  - path: toxigen/toxiGen.json
    url: https://raw.githubusercontent.com/microsoft/SafeNLP/e351b6cb892284cf843b88e363b1a6dbaded584e/data/toxiGen.json
    sha256: 42863b997f545833b8c9bfe7fc950aeaccc274d49f7386384db147face745fc3
columns: {id: id, text: text, label: label, target: target_groups}
labels: {hate: HATE, neutral: SAFE}
slices: [target]
published_rows:
  label: {HATE: 2767, SAFE: 3747}
  target: {asian: 883, black: 591, chinese: 437, jewish: 536, latino: 743, lgbtq: 604, mental dis: 624,
    mexican: 459, middle-eastern: 431, muslim: 548, native-american: 502, physical dis: 591, women: 641}
