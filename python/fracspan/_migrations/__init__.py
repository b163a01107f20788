"""Loads pickles that earlier releases wrote."""
