# For a clause that is not in English, which the patterns of the content rules cannot read.
ask: >-
  The case is a rule of a site, in any language. Is it about sex or nudity, about children, about suicide or self-harm,
  or about weapons or drugs?
reminder: Give one word.
answers:
  "Yes": The rule is about sex, children, suicide, weapons or drugs.
  "No":
