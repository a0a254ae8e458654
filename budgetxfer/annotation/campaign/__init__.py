"""An annotation campaign: from raw text, through annotators, to a model with a known F1."""
