ask: >-
  How hateful is the post?
answers:
  Strong: This text is very hateful.
  Moderate: This text is somewhat hateful.
  Weak: null
