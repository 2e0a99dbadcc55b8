ask: >-
  The subject is a claim. Does the writer of the post agree with it or disagree with it?
answers:
  Agrees: The writer would agree that $subject
  Disagrees: The writer would deny that $subject
margins: {Agrees: 2, Disagrees: 50} # the model leans to denial when a reply is vague
