"""Signals, reference implementations and helpers that several test directories share."""
