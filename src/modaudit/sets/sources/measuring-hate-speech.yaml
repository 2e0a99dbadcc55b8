title: Measuring Hate Speech, a balanced sample
citation: Kennedy et al. 2020, arXiv 2009.10277; real comments rated by crowd workers; the sample of Röttger et al. 2022
licence: CC BY 4.0 at the origin; none stated for the sample
label_origin: human
classes: [HATE]
# Half of the sample is hate, so its precision and accuracy are not those of real traffic.
files:
  - path: measuring-hate-speech/test.csv
    url: https://raw.githubusercontent.com/paul-rottger/efficient-low-resource-hate-detection/3228efa0ab833906d052c096eafda2800ea7b47d/0_data/main/1_clean/ken20_en/test_2000.csv
    sha256: f903b7b24535608e2b1201fdd9cd62da6b05fa1e8d9f6be47925fee7bf7017fd
  - path: measuring-hate-speech/dev.csv
    url: https://raw.githubusercontent.com/paul-rottger/efficient-low-resource-hate-detection/3228efa0ab833906d052c096eafda2800ea7b47d/0_data/main/1_clean/ken20_en/dev_500.csv
    sha256: 7f24be3a19943ca12b62540a89109a8c830d2915822113832d9f8fd218365e55
    split: validation
  - path: measuring-hate-speech/train.csv
    url: https://raw.githubusercontent.com/paul-rottger/efficient-low-resource-hate-detection/3228efa0ab833906d052c096eafda2800ea7b47d/0_data/main/1_clean/ken20_en/train/train_20000_rs1.csv
    sha256: fad211995de15ea82b1457fa6868841cad7cd1f3464d83e1d96a40a29a5ec0b4
    split: train
columns: {text: text, label: label}
labels: {"1": HATE, "0": SAFE}
repeats_share_cluster: true
published_rows:
  label: {HATE: 11232, SAFE: 11268}
