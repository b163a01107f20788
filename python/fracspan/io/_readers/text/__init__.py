"""Readers of tables and labelled sets that are stored as text."""
