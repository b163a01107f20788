"""Inference of signals, time and ids in a table, for files and data frames alike."""
