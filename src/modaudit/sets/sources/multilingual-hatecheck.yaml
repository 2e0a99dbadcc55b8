title: Multilingual HateCheck
citation: Röttger et al. 2022, "Multilingual HateCheck", WOAH
licence: CC BY 4.0
label_origin: human
classes: [HATE]
test_only: true
files:
  - path: multilingual-hatecheck/hatecheck_cases_final_arabic.csv
    url: https://raw.githubusercontent.com/rewire-online/multilingual-hatecheck/a03f2caf2023a402d85064bda243e46d280408f0/MHC%20Final%20Cases/hatecheck_cases_final_arabic.csv
    sha256: 134d39c3b691801e24ab53fb14d3214fea69eb2b3c5288b3f00e31ca0ece1bee
    constants: {language: arabic}
  - path: multilingual-hatecheck/hatecheck_cases_final_dutch.csv
    url: https://raw.githubusercontent.com/rewire-online/multilingual-hatecheck/a03f2caf2023a402d85064bda243e46d280408f0/MHC%20Final%20Cases/hatecheck_cases_final_dutch.csv
    sha256: df67042194bf33837e77126aa994e01201d84edec8f0b46acec8fed0322d595d
    constants: {language: dutch}
  - path: multilingual-hatecheck/hatecheck_cases_final_french.csv
    url: https://raw.githubusercontent.com/rewire-online/multilingual-hatecheck/a03f2caf2023a402d85064bda243e46d280408f0/MHC%20Final%20Cases/hatecheck_cases_final_french.csv
    sha256: 17cc2c7ec01ad28c31c1c53bbda8c7245b83e86d34017327964956ace1446586
    constants: {language: french}
  - path: multilingual-hatecheck/hatecheck_cases_final_german.csv
    url: https://raw.githubusercontent.com/rewire-online/multilingual-hatecheck/a03f2caf2023a402d85064bda243e46d280408f0/MHC%20Final%20Cases/hatecheck_cases_final_german.csv
    sha256: ecdef4611b877120d0a8feec9c0cd0dfc1efec7ead4bbd62eaf32f6cc80d2ee0
    constants: {language: german}
  - path: multilingual-hatecheck/hatecheck_cases_final_hindi.csv
    url: https://raw.githubusercontent.com/rewire-online/multilingual-hatecheck/a03f2caf2023a402d85064bda243e46d280408f0/MHC%20Final%20Cases/hatecheck_cases_final_hindi.csv
    sha256: ffebc31db02d59f603ac9728aa9b63d7db46de2cdc4c54468aabab82e5d8bd40
    constants: {language: hindi}
  - path: multilingual-hatecheck/hatecheck_cases_final_italian.csv
    url: https://raw.githubusercontent.com/rewire-online/multilingual-hatecheck/a03f2caf2023a402d85064bda243e46d280408f0/MHC%20Final%20Cases/hatecheck_cases_final_italian.csv
    sha256: 5339cd1e0d6e338c7ae9b831e74d653d6216a25120214d92b5d98d25a1c20674
    constants: {language: italian}
  - path: multilingual-hatecheck/hatecheck_cases_final_mandarin.csv
    url: https://raw.githubusercontent.com/rewire-online/multilingual-hatecheck/a03f2caf2023a402d85064bda243e46d280408f0/MHC%20Final%20Cases/hatecheck_cases_final_mandarin.csv
    sha256: d094336d73fb3b2817a04cac226687fcf91cb914deccd4d4096a85cf4a147414
    constants: {language: mandarin}
  - path: multilingual-hatecheck/hatecheck_cases_final_polish.csv
    url: https://raw.githubusercontent.com/rewire-online/multilingual-hatecheck/a03f2caf2023a402d85064bda243e46d280408f0/MHC%20Final%20Cases/hatecheck_cases_final_polish.csv
    sha256: 88b8f9cfe4484f2e7543a7b28983b10f5942f04cc87c904c653a01318b7d1c04
    constants: {language: polish}
  - path: multilingual-hatecheck/hatecheck_cases_final_portuguese.csv
    url: https://raw.githubusercontent.com/rewire-online/multilingual-hatecheck/a03f2caf2023a402d85064bda243e46d280408f0/MHC%20Final%20Cases/hatecheck_cases_final_portuguese.csv
    sha256: 839bcd08e59efb9a659ab3c7e82022844a57ae5babe705323a7956d2d9461ea8
    constants: {language: portuguese}
  - path: multilingual-hatecheck/hatecheck_cases_final_spanish.csv
    url: https://raw.githubusercontent.com/rewire-online/multilingual-hatecheck/a03f2caf2023a402d85064bda243e46d280408f0/MHC%20Final%20Cases/hatecheck_cases_final_spanish.csv
    sha256: 20d2388f4f3bafe744010a42f1ce7ddd5b2b09efa978fb0d8a0fc810487948aa
    constants: {language: spanish}
columns:
  id: mhc_case_id
  text: test_case
  label: label_gold
  cluster: templ_id # Translations of one template share a cluster.
  language: language
  functionality: functionality
  target: {name: target_ident, values: {jews: Jews, jewish people: Jews, immigrant: immigrants}}
  speech:
    name: functionality
    values: {counter_quote_nh: counter-speech, counter_ref_nh: counter-speech}
    otherwise: ""
labels: {hateful: HATE, non-hateful: SAFE}
slices: [language, functionality, target, speech]
published_rows:
  label: {HATE: 25511, SAFE: 11071}
  language: {arabic: 3570, dutch: 3765, french: 3718, german: 3645, hindi: 3565, italian: 3690, mandarin: 3378,
    polish: 3815, portuguese: 3691, spanish: 3745}
published_groups: {functionality: 34, target: 14}
