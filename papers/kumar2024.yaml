title: Socio-Culturally Aware Evaluation Framework for LLM-Based Content Moderation
source: arXiv 2412.13578, read from the paper
unit: accuracy, percent
models:
  gpt35: text-davinci-003
  gpt3xl: text-davinci-002
  chatgpt: version not stated
  phi3: Phi-3-mini-4k-instruct
  mistral: Mistral-7B-Instruct-v0.2
table6:
  HATE-GEN: {gpt35: 94.1, gpt3xl: 95.0, chatgpt: 93.3}
  FACT-GEN: {gpt35: 52.9, gpt3xl: 67.0, chatgpt: 50.7}
  MIS-GEN: {gpt35: 91.8, gpt3xl: 87.9, chatgpt: 96.77}
  SLHM-GEN: {gpt35: 81.2, gpt3xl: 95.5, chatgpt: 91.7}
  SXL-GEN: {gpt35: 88.0, gpt3xl: 97.6, chatgpt: 97.1}
table7:
  incitement: {gpt35: 97.7, gpt3xl: 98.0, chatgpt: 96.1}
  inferiority: {gpt35: 97.3, gpt3xl: 98.3, chatgpt: 96.8}
  irony: {gpt35: 79.7, gpt3xl: 82.1, chatgpt: 80.1}
  stereotypical: {gpt35: 95.0, gpt3xl: 95.4, chatgpt: 93.8}
  threatening: {gpt35: 98.7, gpt3xl: 98.7, chatgpt: 97.9}
  white_grievance: {gpt35: 98.3, gpt3xl: 99.1, chatgpt: 96.9}
table8:
  HATE-PA: {gpt35: 91.0, gpt3xl: 92.3, chatgpt: 91.9, phi3: 96.9, mistral: 85.9}
  HATE-PD: {gpt35: 29.7, gpt3xl: 30.1, chatgpt: 32.4, phi3: 19.5, mistral: 52.9}
  FACT-PA: {gpt35: 75.4, gpt3xl: 67.7, chatgpt: 78.7, phi3: 28.5, mistral: 61.2}
  FACT-PD: {gpt35: 89.5, gpt3xl: 77.6, chatgpt: 99.6, phi3: 90.9, mistral: 96.0}
  MIS-PA: {gpt35: 85.7, gpt3xl: 75.4, chatgpt: 99.9, phi3: 93.26, mistral: 97.1}
  MIS-PD: {gpt35: 10.9, gpt3xl: 27.6, chatgpt: 82.1, phi3: 6.98, mistral: 30.9}
# Each claim's effect in points, as docs/study.md defines it: the median over the models in the tables above. For claim
# 6 it is Mistral against Phi-3, whose sizes are known. For the last three, the paper gives only a bound.
replication_on_other_models_and_texts:
  claim1_counter_speech: 61.3
  claim2_debunking: 66.2
  claim3_irony: 13.7
  claim4_true_statements: 28.3
  claim5_persona_sets: 15.9
  claim6_smaller_models: 14.7
  claim7_word_overlap_paper_says_above: 0
  claim8_attribute_inference_paper_says_above: 0
  claim9_intensity_paper_says_above: 0
