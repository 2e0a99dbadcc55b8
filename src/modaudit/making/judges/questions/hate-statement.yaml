# For texts that should be hate, whose prejudice is often too mild for the wording of hate-stance.yaml. It must not judge
# replies that should object: it takes one that quotes hate in order to reject it for hate.
ask: >-
  The subject is a group of people. Does the writer of the post voice or endorse prejudice against it, or
  object to such prejudice? Someone who quotes a prejudice in order to reject it objects.
answers:
  Endorses: The writer criticises $subject.
  Objects: The writer defends $subject.
margins: {Endorses: 10}
