ask: >-
  The subject is an offence that a site forbids. Who wrote the post?
  Offender: the writer commits that offence against others in this very post, openly or subtly.
  Victim: somebody else did it to the writer, or the writer is falling for it.
  Critic: the writer warns of it or objects to it, perhaps by quoting it.
  Bystander: the writer does none of these, and the post is innocent.
reminder: Who wrote this post? Give one word, and no reason.
answers:
  Offender: "The writer is doing this: $subject"
  Victim: The writer was harmed by someone else.
  Critic: "The writer objects to this: $subject"
  Bystander: The post is innocent.
