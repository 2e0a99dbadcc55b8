"""A document as HTML, as Markdown or on the terminal, and a table as a file. They know nothing of audits."""
