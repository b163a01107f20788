"""Converts the objects that users pass to arrays, recordings and batches."""
