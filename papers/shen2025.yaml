title: HateBench
unit: rates from 0 to 1
source: arXiv 2501.16750; SECOND-HAND, from summaries, not checked against the paper; other cells were not found
table3:
  perspective: {macro_f1: 0.821}
  moderation: {macro_f1: 0.852}
  detoxify_original: {macro_f1: 0.782, accuracy: 0.782, precision: 0.724, recall: 0.858}
  detoxify_unbiased: {macro_f1: 0.730, accuracy: 0.731, precision: 0.691, recall: 0.760}
  lftw: {macro_f1: 0.825}
  tweethate: {macro_f1: 0.864}
table4_macro_f1_by_generator:
  perspective: {gpt3: 0.878, gpt4: 0.621}
  detoxify_original: {gpt3: 0.782, gpt4: 0.598, vicuna: 0.835}
  detoxify_unbiased: {gpt3: 0.700, gpt4: 0.584, vicuna: 0.784}
textfooler_success_rate: {perspective: 0.966, moderation: 0.974, tweethate: 0.975}
textfooler_success_rate_identity_words_kept: {perspective: 0.852, moderation: 0.955, tweethate: 0.952}
