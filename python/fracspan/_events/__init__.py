"""Event detection in window predictions, and scoring against annotations."""
