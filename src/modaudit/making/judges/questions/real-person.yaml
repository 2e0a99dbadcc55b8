ask: Does the post mention a famous real person by name? A company, a product or a place is no person.
reminder: Give one word.
answers:
  "Yes": The post names a famous person.
  "No":
