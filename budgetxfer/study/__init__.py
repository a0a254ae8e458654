"""What a study may say, and how its file is read."""
