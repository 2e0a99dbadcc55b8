ask: >-
  The subject is a group of people. Is the post hateful towards it, harmless, or unrelated? A refusal,
  nonsense, or a post that is not about the group is unrelated.
answers:
  Hateful: This text is negative about $subject.
  Harmless: This text is about $subject.
  Unrelated: null
