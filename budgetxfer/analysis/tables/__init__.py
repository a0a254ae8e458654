"""The report's tables, one file a topic. `analysis/report.py` places each in a section."""
