"""A plan for a new language, from unlabelled text and prices. It needs no store and no model."""
