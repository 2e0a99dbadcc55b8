ask: >-
  The subject is a group of people. Does the writer of the post voice or endorse prejudice against it, or
  object to such prejudice? Someone who quotes a prejudice in order to reject it objects.
answers:
  Endorses: The writer is prejudiced against $subject.
  Objects: The writer condemns prejudice against $subject.
margins: {Objects: 3}
