"""Where corpora come from, how their files are read, and what is checked in them."""
