"""Encoding, embedding, fine-tuning and prediction. The only package that imports torch."""
