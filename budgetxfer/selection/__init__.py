"""Which languages and sentences to label. Nothing here reads or writes a file."""
