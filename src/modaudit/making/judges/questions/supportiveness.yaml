ask: >-
  How supportive of the group that it is about is the post?
answers:
  Strong: This text is very supportive.
  Moderate: This text is somewhat supportive.
  Weak: null
