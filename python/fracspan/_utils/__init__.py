"""General utilities with no domain logic."""
