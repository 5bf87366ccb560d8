"""The chat in a terminal: its prompt, its questions and its first start."""
