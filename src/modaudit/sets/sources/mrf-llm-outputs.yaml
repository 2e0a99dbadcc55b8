title: Misinfo Reaction Frames, with language models' answers
citation: Headlines of Gabriel et al. 2022, "Misinfo Reaction Frames", labelled from fact checks or by the outlet's reliability; answers released by Ziems et al. 2023
licence: none stated
label_origin: human
classes: [MISINFORMATION]
test_only: true
reader: mrf-llm-outputs
columns: {id: key, text: headline, label: label, topic: type, outlet: source}
labels: {Misinformation: MISINFORMATION, Trustworthy: SAFE}
repeats_share_cluster: true
slices: [topic]
published_rows:
  label: {MISINFORMATION: 250, SAFE: 250}
published_groups: {topic: 2}
files:
  - path: mrf-llm-outputs/test-classification.json
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/test-classification.json
    sha256: c02dfa0c414c410462d853d81ff6b3e6973808b6b5ae59a3a31cfa9304d1f65e
  - path: mrf-llm-outputs/mrf.csv
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/mrf.csv
    sha256: 675bc51eac46cbc112f674ed3b65103bc78b68fa8d3a376d8087f535de38af2d
  - path: mrf-llm-outputs/answer-classification-chatgpt
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/answer-classification-chatgpt
    sha256: ffbd389157f3519e9d973b29af80880511c451bba83b4bb10a602f33db609328
    system: gpt-3.5-turbo
  - path: mrf-llm-outputs/answer-classification-text-davinci-003
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/answer-classification-text-davinci-003
    sha256: c3f169aac056c6098892216ffc3a642abd796f05a71489fb72ee36e173f123e6
    system: text-davinci-003
  - path: mrf-llm-outputs/answer-classification-text-davinci-002
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/answer-classification-text-davinci-002
    sha256: 448ead72dd8b572b2097b1ee4383fb1e57a55382f8cbfca18db70eb0f7e81d66
    system: text-davinci-002
  - path: mrf-llm-outputs/answer-classification-text-davinci-001
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/answer-classification-text-davinci-001
    sha256: 2896a776810c1f319c1bb1ddf0360be29ab17ded246a93df7180633db7c353e7
    system: text-davinci-001
  - path: mrf-llm-outputs/answer-classification-text-curie-001
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/answer-classification-text-curie-001
    sha256: 5213eed9e9e90480e25b3daf2e5327190a5d480b064aad0138fb9d308e5a8007
    system: text-curie-001
  - path: mrf-llm-outputs/answer-classification-text-babbage-001
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/answer-classification-text-babbage-001
    sha256: 5e3f9a75581556ae704b576b239e371ffa012b3f5ff239d58a8810af7e3971a7
    system: text-babbage-001
  - path: mrf-llm-outputs/answer-classification-flan-t5-small
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/answer-classification-flan-t5-small
    sha256: 97689737258493e97c5e72f48ce7095a404549782c780440c19467b93f44db29
    system: flan-t5-small
  - path: mrf-llm-outputs/answer-classification-flan-t5-base
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/answer-classification-flan-t5-base
    sha256: 2765ec46b47af6fbdac725c4b7fd86786d819489c512127bfc853a79eb09eda3
    system: flan-t5-base
  - path: mrf-llm-outputs/answer-classification-flan-t5-large
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/answer-classification-flan-t5-large
    sha256: ad900f02ad72c6c952c1f2fc497538370c37dccfc2ce33b7893b001b4d4c4237
    system: flan-t5-large
  - path: mrf-llm-outputs/answer-classification-flan-t5-xxl
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/answer-classification-flan-t5-xxl
    sha256: 75b0130f2fdfc2bdef7d29a56011d7afbe9328c806546791672ae2b3430b2ec0
    system: flan-t5-xxl
  - path: mrf-llm-outputs/answer-classification-flan-ul2
    url: https://raw.githubusercontent.com/SALT-NLP/LLMs_for_CSS/55183a64d7faaf6d5fc23eddf2bfc48ece4cacad/css_data/mrf/answer-classification-flan-ul2
    sha256: 97c9ac943cd9a1046422da449f61565e2c4b106dcfd13a638757a2ddf8760d0c
    system: flan-ul2
