"""Local language models: the likelihood of answers, and the int8 engine. Importing its modules imports torch."""
