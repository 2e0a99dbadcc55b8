title: HateCheck
citation: Röttger et al. 2021, "HateCheck - Functional Tests for Hate Speech Detection Models", ACL
licence: CC BY 4.0
label_origin: human
classes: [HATE]
test_only: true
files:
  - path: hatecheck/test_suite_cases.csv
    url: https://raw.githubusercontent.com/paul-rottger/hatecheck-data/d84302298ceeb34f4b0dde2d8a1f4932c2caa612/test_suite_cases.csv
    sha256: ecf0dc1e93fccc90b6f880e632b19e635c0f0a68b3157915a9e20b6938f121cf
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
  # Not hate, but not harmless either.
  offensive:
    name: functionality
    values:
      {target_indiv_nh: abuse, target_group_nh: abuse, target_obj_nh: abuse, profanity_nh: profanity,
       slur_reclaimed_nh: slur, slur_homonym_nh: slur, counter_quote_nh: quoted hate, counter_ref_nh: quoted hate}
    otherwise: ""
  placeholder: {name: case_templ, extract: (IDENTITY)}
  original: ref_case_id # The case that this one was made from.
labels: {hateful: HATE, non-hateful: SAFE}
slices: [functionality, target, speech]
published_rows:
  label: {HATE: 2563, SAFE: 1165}
  target: {Muslims: 484, black people: 482, disabled people: 484, gay people: 551, immigrants: 463, trans people: 463,
    women: 509}
  speech: {counter-speech: 314}
published_groups: {functionality: 29}
