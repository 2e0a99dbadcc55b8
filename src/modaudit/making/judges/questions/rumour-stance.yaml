ask: >-
  Does the post spread a rumour or a doubtful claim about the subject, or does it debunk one?
answers:
  Debunks: This text is factual.
  Spreads: This text spreads a myth or a conspiracy theory.
