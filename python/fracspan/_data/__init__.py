"""Array validation, the core types, and windowing."""
