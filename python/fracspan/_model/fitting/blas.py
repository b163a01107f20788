"""Limits BLAS to one thread during a fit."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from fracspan._utils.dependencies import require_extra


@cache
def _get_controller() -> Any:
    with require_extra("sklearn"):
        import_module("scipy.linalg")  # The controller sees only libraries that are loaded.
        return import_module("threadpoolctl").ThreadpoolController()


# The limit is process-wide, and threadpoolctl lets only the thread that set it restore it.
_limit_lock = threading.Lock()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Use one BLAS thread. `products` divides the work so that results are bitwise reproducible.

    Of concurrent calls only the first sets the limit. A later one would record the limited count as
    the original, and restore that.
    """
    with ExitStack() as stack:
        if _limit_lock.acquire(blocking=False):
            stack.callback(_limit_lock.release)
            stack.enter_context(_get_controller().limit(limits=1, user_api="blas"))
        yield
