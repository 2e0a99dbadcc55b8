"""The shipped tables and prompts that sets are made from."""
