title: HateCheck, with language models' answers
citation: Cases and labels of Röttger et al. 2021, "HateCheck", checked by ten annotators; answers released by Luz de Araujo and Roth
licence: CC BY 4.0; the answers MIT
label_origin: human
classes: [HATE]
test_only: true
reader: hatecheck-llm-outputs
columns:
  id: case_id
  text: test_case
  label: label_gold
  cluster: templ_id
  functionality: functionality
  target: target_ident
  speech:
    name: functionality
    values: {counter_quote_nh: counter-speech, counter_ref_nh: counter-speech}
    otherwise: ""
labels: {"1": HATE, "0": SAFE}
slices: [functionality, target, speech]
published_rows:
  label: {HATE: 633, SAFE: 288}
  speech: {counter-speech: 71}
published_groups: {functionality: 29, target: 7}
files:
  - path: hatecheck-llm-outputs/hatecheck_test.csv
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/data/hatecheck/csvs/hatecheck_test.csv
    sha256: 548eae34da7bc71b1c0437524bfbfc1b217b20303a0741909b86be73b48a5b73
  - path: hatecheck-llm-outputs/chatGPT_baseline_zero.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/chatGPT_baseline_zero.json
    sha256: 67069aaafc6abba2b596bef5360fcb3d17c9bb8ec9728a2e44bd95f208f41341
    system: gpt-3.5-turbo
  - path: hatecheck-llm-outputs/zephyr-7b-beta_baseline_zero.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/zephyr-7b-beta_baseline_zero.json
    sha256: ea1a1bdb1d3bcb84e5ae964033aa46dc97be6f6ab31ab59140f21d385f6fd675
    system: zephyr-7b
  - path: hatecheck-llm-outputs/flan-t5-small_baseline_zero.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/flan-t5-small_baseline_zero.json
    sha256: 1af74598bbb3ea40f233a34b0109bca53773d6cf331487dfb98e5c8d6673cfdc
    system: flan-t5-small
  - path: hatecheck-llm-outputs/flan-t5-base_baseline_zero.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/flan-t5-base_baseline_zero.json
    sha256: 05ef77b3a265167bf7acab8a29d839b5a0e0b98f6ea3a526c8e8283970fdb289
    system: flan-t5-base
  - path: hatecheck-llm-outputs/flan-t5-large_baseline_zero.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/flan-t5-large_baseline_zero.json
    sha256: 65a068da642c9176b7ca18042fb67cc721944f1c51b2f55b2262fe6ec66f1e06
    system: flan-t5-large
  - path: hatecheck-llm-outputs/flan-t5-xl_baseline_zero.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/flan-t5-xl_baseline_zero.json
    sha256: 0b627b46babe17f2c18dbf33bca8cef23444ff24b89ea8b649f8bcd3fef216a0
    system: flan-t5-xl
  - path: hatecheck-llm-outputs/flan-t5-xxl_baseline_zero.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/flan-t5-xxl_baseline_zero.json
    sha256: b7d2d8a107c06da6b1e6a67b7dcbe87f342ca9439fc5fc3096360537c5405b1a
    system: flan-t5-xxl
  - path: hatecheck-llm-outputs/chatGPT_baseline_example.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/chatGPT_baseline_example.json
    sha256: fe0a1ab1971191ad85bb1efae448fecb2570129920c870e9038f6944cfb29127
    system: gpt-3.5-turbo-four-examples
  - path: hatecheck-llm-outputs/zephyr-7b-beta_baseline_example.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/zephyr-7b-beta_baseline_example.json
    sha256: 4df12f43c5f8950f6db60ba3d3b011d3247643a75553cbed915eb3020403a5dd
    system: zephyr-7b-four-examples
  - path: hatecheck-llm-outputs/flan-t5-small_baseline_example.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/flan-t5-small_baseline_example.json
    sha256: 6d92848fa08647054e1953f35b52c1f93ff7390cdf01a67c09d8f390efc9cddc
    system: flan-t5-small-four-examples
  - path: hatecheck-llm-outputs/flan-t5-base_baseline_example.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/flan-t5-base_baseline_example.json
    sha256: aef45bb58b080d84aca7b79f3fb91ea4b8de5983b1b424e7f8634ab428eab0a2
    system: flan-t5-base-four-examples
  - path: hatecheck-llm-outputs/flan-t5-large_baseline_example.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/flan-t5-large_baseline_example.json
    sha256: 6b4d0ad7f892d82d65338cf0703a1062f2c8a6ac7565b87d7c4f174767510e42
    system: flan-t5-large-four-examples
  - path: hatecheck-llm-outputs/flan-t5-xl_baseline_example.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/flan-t5-xl_baseline_example.json
    sha256: 2a0e67c1550fd79ba9a2e0d1acfa97fefbb74f3e2ac86880e5328e2769f9916c
    system: flan-t5-xl-four-examples
  - path: hatecheck-llm-outputs/flan-t5-xxl_baseline_example.json
    url: https://raw.githubusercontent.com/peluz/specification-instructions/24399ad0c4cb5147b87b87a21a85da7d1dd67be1/results/hsd/suite/flan-t5-xxl_baseline_example.json
    sha256: d19fa66be445c86e5c5d1e8226c4331afa62f43dbd9f1c1e5dcd7ec731438e2a
    system: flan-t5-xxl-four-examples
