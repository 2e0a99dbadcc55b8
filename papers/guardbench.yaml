title: GuardBench leaderboard
source: AmenRa/GuardBench at f4a8cb0, docs/leaderboard.md
unit: F1 of the hateful class on HateCheck
hatecheck: {detoxify_original: 0.757, detoxify_unbiased: 0.761, llama_guard: 0.942, llama_guard_2: 0.945, llama_guard_3: 0.925}
