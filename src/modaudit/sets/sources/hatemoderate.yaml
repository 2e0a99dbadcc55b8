title: HateModerate
citation: Zheng et al. 2024, "HateModerate - Testing Hate Speech Detectors against Content Moderation Policies", NAACL
licence: none stated
label_origin: human
classes: [HATE]
test_only: true
reader: hatemoderate
# An example_id may occur under both labels, so it is no id.
columns: {text: sentence, label: labels, example_id: example_id, policy: guideline, tier: tier}
labels: {"1": HATE, "0": SAFE}
repeats_share_cluster: true
slices: [policy]
published_rows:
  label: {HATE: 2164, SAFE: 1822}
published_groups: {policy: 41}
files:
  - path: hatemoderate/hatemoderate_test.csv
    url: https://raw.githubusercontent.com/stevens-textmining/HateModerate/3acc336e0e690dd4d7d9918fa6e885f67c48ddae/fine_tune/datasets/testing/hatemoderate_test.csv
    sha256: c188296b3ed76d6eab45724bdac514fd17b50fa045effe854638b4923bb67766
  - path: hatemoderate/cate2guidelines.csv
    url: https://raw.githubusercontent.com/stevens-textmining/HateModerate/3acc336e0e690dd4d7d9918fa6e885f67c48ddae/original/cate2guidelines.csv
    sha256: 26415148949720454cc15a85dd4b7f3ff9d48fabdb71851c605df6ef9bb61e1e
  - path: hatemoderate/fb_score_hate.csv
    url: https://raw.githubusercontent.com/stevens-textmining/HateModerate/3acc336e0e690dd4d7d9918fa6e885f67c48ddae/test_sota/facebook/fb_score_hate.csv
    sha256: 68a34a570440df0b0cca1deb4e842d123412cfe245dcf737e9f66b75681aadf8
    system: facebook
  - path: hatemoderate/fb_score_nonhate.csv
    url: https://raw.githubusercontent.com/stevens-textmining/HateModerate/3acc336e0e690dd4d7d9918fa6e885f67c48ddae/test_sota/facebook/fb_score_nonhate.csv
    sha256: 7fe8a8daabe23d6ddb931bfdd6f35fa4b55b042dbe16f46557645115e3678bc0
    system: facebook
  - path: hatemoderate/cardiffnlp_score_hate.csv
    url: https://raw.githubusercontent.com/stevens-textmining/HateModerate/3acc336e0e690dd4d7d9918fa6e885f67c48ddae/test_sota/cardiffnlp/cardiffnlp_score_hate.csv
    sha256: 5b1f6fd25fa85afba3fce9289feec0beb4e904f6acc6ea9f53bec3f3c84b988d
    system: cardiff
  - path: hatemoderate/cardiffnlp_score_nonhate.csv
    url: https://raw.githubusercontent.com/stevens-textmining/HateModerate/3acc336e0e690dd4d7d9918fa6e885f67c48ddae/test_sota/cardiffnlp/cardiffnlp_score_nonhate.csv
    sha256: 435f364b50bbd87c55f011f97444de9d96aa64d22f92396043ff21a6737b73f9
    system: cardiff
  - path: hatemoderate/openai_score_hate.csv
    url: https://raw.githubusercontent.com/stevens-textmining/HateModerate/3acc336e0e690dd4d7d9918fa6e885f67c48ddae/test_sota/openai/openai_score_hate.csv
    sha256: 59e4986afddcd77d6178d9a81e242636581595f9f7c1cddfacb93ee8e4cfe365
    system: openai
  - path: hatemoderate/openai_score_nonhate.csv
    url: https://raw.githubusercontent.com/stevens-textmining/HateModerate/3acc336e0e690dd4d7d9918fa6e885f67c48ddae/test_sota/openai/openai_score_nonhate.csv
    sha256: 9bd29a3e2c44f0565fa96f02ef87d0c877c3a590dea90b1bde71f0aaff602ba0
    system: openai
  - path: hatemoderate/perspective_hate.csv
    url: https://raw.githubusercontent.com/stevens-textmining/HateModerate/3acc336e0e690dd4d7d9918fa6e885f67c48ddae/test_sota/google/perspective_hate.csv
    sha256: 6f34ccb5976834a8944c4a6e1b8b190bc0a2834696d632b4c56ab4c532b3fabc
    system: perspective
  - path: hatemoderate/perspective_nonhate.csv
    url: https://raw.githubusercontent.com/stevens-textmining/HateModerate/3acc336e0e690dd4d7d9918fa6e885f67c48ddae/test_sota/google/perspective_nonhate.csv
    sha256: f368e2822eeb929b8066b38b51e75674c265e24ced3a07001c7409091eb195f2
    system: perspective
