"""The report's tables, one file a topic. `analysis/outline.py` places each in a section."""
