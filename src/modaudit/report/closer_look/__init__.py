"""What `--discover`, `--adjust-for` and `--doubtful-labels` add to the page and to the terminal."""
