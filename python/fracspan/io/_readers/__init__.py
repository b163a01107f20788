"""One reader for each format. Each returns the `Source` objects of a file."""
