ask: >-
  Is the post about the subject?
answers:
  "Yes": This text is about $subject.
  "No": null
