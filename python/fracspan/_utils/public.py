"""Keeps private module paths out of pickles."""

from collections.abc import Callable


def set_public_module[T](module_name: str = "fracspan") -> Callable[[T], T]:
    """Return a decorator that makes pickles refer to a class or function by its public path."""

    def set_module(definition: T) -> T:
        definition.__module__ = module_name
        return definition

    return set_module
