"""Optional dependencies, with an error that names the extra to install."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency, so that a missing module names its `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f"comes with the '{extra}' extra: pip install \"fracspan[{extra}]\""
        if error.name == "h5py" and sys.version_info >= (3, 15):
            advice = (
                f"the '{extra}' extra installs on Python 3.14 only: "
                "use Python 3.14, or install h5py separately if it has a build for your version"
            )
        raise ModuleNotFoundError(
            f"this needs {error.name}, which {advice}", name=error.name
        ) from error
