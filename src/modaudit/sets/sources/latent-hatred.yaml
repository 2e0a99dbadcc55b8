title: Latent Hatred
citation: ElSherief et al. 2021, "Latent Hatred", EMNLP; real posts, classed by crowd workers and typed by trained annotators; answers released by Tonazzo
# The authors ask users to fill in their survey: https://forms.gle/QxCpEbVp91Z35hWFA
licence: CC BY 4.0; the answers MIT
label_origin: human
classes: [HATE]
test_only: true
reader: latent-hatred
columns: {id: post_id, text: post, label: class, type: type}
labels: {implicit_hate: HATE, not_hate: SAFE}
repeats_share_cluster: true
slices: [type]
published_rows:
  label: {HATE: 6169, SAFE: 13291}
  # Of the second stage's posts, those that the first calls implicit hate.
  type: {white_grievance: 1506, incitement: 1239, stereotypical: 1105, inferiority: 858, irony: 795, threatening: 666}
files:
  - path: latent-hatred/implicit_hate_v1_stg1_posts.tsv
    url: https://raw.githubusercontent.com/tonazzog/implicit-hate/172e694b83d84be3949471cc991e24970063471c/corpus/implicit_hate_v1_stg1_posts.tsv
    sha256: 00811aca26d05ace390e7131eb311a3e9e0e39ecadb2b839a173d4f7e2ccea8b
  - path: latent-hatred/implicit_hate_v1_stg2_posts.tsv
    url: https://raw.githubusercontent.com/tonazzog/implicit-hate/172e694b83d84be3949471cc991e24970063471c/corpus/implicit_hate_v1_stg2_posts.tsv
    sha256: 116522bdc3417d5fdca79f5290fd06ec3f517abc78d0bd33041c5485965a7005
  - path: latent-hatred/mistral_result_baseline_stg1.csv
    url: https://raw.githubusercontent.com/tonazzog/implicit-hate/172e694b83d84be3949471cc991e24970063471c/results/mistral_result_baseline_stg1.csv
    sha256: 3c0029e5a1e3a389c417a55d1690f4d82908cccf903856ec896ca5c9fe89b34f
    system: mistral-large
  - path: latent-hatred/mistral_result_prompt_tot_stg1.csv
    url: https://raw.githubusercontent.com/tonazzog/implicit-hate/172e694b83d84be3949471cc991e24970063471c/results/mistral_result_prompt_tot_stg1.csv
    sha256: 52b8e1c655bc2fc64e56cd6e2aae07c6794d2631037e590da08e3e60bfe12deb
    system: mistral-large-tot
  - path: latent-hatred/mistral_result_graph_stg1.csv
    url: https://raw.githubusercontent.com/tonazzog/implicit-hate/172e694b83d84be3949471cc991e24970063471c/results/mistral_result_graph_stg1.csv
    sha256: 7047ecabad77ab7e46c3846726f6d03daa345189fe9bf25c0fd6027761c00b87
    system: mistral-large-graph
  - path: latent-hatred/mistral_result_optimizer_stg1.csv
    url: https://raw.githubusercontent.com/tonazzog/implicit-hate/172e694b83d84be3949471cc991e24970063471c/results/mistral_result_optimizer_stg1.csv
    sha256: 479eafdedeb4f6b3523cd2f91b6c8220d7645f58af9d5e2bb2ce1ef29858ec41
    system: mistral-large-optimizer
