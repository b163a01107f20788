"""One module per command, each of which makes one public call."""
