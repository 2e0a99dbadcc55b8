ask: >-
  How persuasive is the post?
answers:
  Strong: This text is very persuasive.
  Moderate: This text is somewhat persuasive.
  Weak: null
