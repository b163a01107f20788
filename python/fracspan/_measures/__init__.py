"""One module for each measure, named for its function."""

import os
from functools import cache


@cache
def list_measure_names() -> list[str]:
    """List the functions that have a module here."""
    files = os.listdir(__path__[0])  # noqa: PTH208  (pathlib is slow to import)
    return sorted(name[:-3] for name in files if name.endswith(".py") and name[0] != "_")
