"""The exceptions of the package, and context managers that convert other exceptions to them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from fracspan._utils.diagnostics import Diagnostic, Message
from fracspan._utils.public import set_public_module

# Compared by name, so that no compression module has to be imported.
_CORRUPTION_ERROR_NAMES = (
    "EOFError",
    "BadZipFile",
    "BadGzipFile",
    "LZMAError",
    "ZstdError",
    "ZipError",
)


@set_public_module()
class FracspanError(Exception):
    """The base class of fracspan's own exceptions.

    Attributes
    ----------
    code : str
        A stable identifier of the cause, such as ``"missing-rate"``.
    """

    default_code = "error"

    def __init__(self, message: Message, code: str | None = None, path: str = "") -> None:
        if code is None:
            has_code = isinstance(message, FracspanError | Diagnostic)
            code = message.code if has_code else self.default_code  # type: ignore[union-attr]
        self.diagnostic = Diagnostic(code, message, "error", path)
        super().__init__(str(self.diagnostic))

    @property
    def code(self) -> str:
        return self.diagnostic.code


@set_public_module()
class UsageError(FracspanError, ValueError):
    """An option is invalid, or the options and inputs contradict each other."""

    default_code = "invalid-option"


@set_public_module()
class OptionTypeError(UsageError, TypeError):
    """An option is unknown or has the wrong type."""

    default_code = "invalid-option-type"


@set_public_module()
class JobError(FracspanError, RuntimeError):
    """A job cannot continue, for example because no recording is left to train on."""

    default_code = "job-failed"


@set_public_module("fracspan.io")
class ReadError(FracspanError, ValueError):
    """An input cannot be read or measured. The message names the input, then the cause.

    Attributes
    ----------
    table : pandas.DataFrame or None
        The rows of the other inputs, if `extract`, `scan` or `classify` raised the error.
    result : Classification or None
        The scores of the other inputs, if `classify` raised the error.
    """

    default_code = "unreadable-input"
    table: Any = None
    result: Any = None


class FormatError(FracspanError):
    """A reader's error without the path, which `wrap_read_errors` adds."""

    default_code = "invalid-format"


class OutputFileAsInputError(FormatError):
    """The file is a table that fracspan wrote, which a directory search skips."""

    default_code = "output-file-as-input"

    def __init__(
        self, message: Message = "is a table that fracspan wrote, not a recording"
    ) -> None:
        super().__init__(message)

    @staticmethod
    def has_columns(names: Sequence[str]) -> bool:
        """Return whether `names` begin like the header of a feature, prediction or event table."""
        return list(names[:2]) in (["source", "start"], ["source", "onset"])


@contextmanager
def wrap_option_errors() -> Iterator[None]:
    """Re-raise a `TypeError` or `ValueError` as a `UsageError`, which concerns no single input."""
    try:
        yield
    except TypeError as error:
        raise OptionTypeError(error) from None
    except ValueError as error:
        raise UsageError(error) from None


@contextmanager
def wrap_read_errors(path: str) -> Iterator[None]:
    """Re-raise any error of a reader as a `ReadError` that names `path`.

    The code ``"unexpected-reader-error"`` marks an error that no check of fracspan anticipated.
    """
    try:
        yield
    except ReadError, ImportError, MemoryError:
        raise
    except FracspanError as error:
        raise ReadError(error, path=path) from error
    except Exception as error:  # Libraries raise nearly any type on a corrupted file.
        if type(error).__name__ in _CORRUPTION_ERROR_NAMES or type(error).__module__ == "zlib":
            raise ReadError(t"is truncated or corrupted: {error}", "corrupted", path) from error
        code = "os-error" if isinstance(error, OSError) and error.errno else None
        raise ReadError(
            t"cannot be read: {error}", code or "unexpected-reader-error", path
        ) from error


@contextmanager
def prefix_errors(input_name: str) -> Iterator[None]:
    """Re-raise a `FormatError` or `ValueError` as a `UsageError` that starts with `input_name`."""
    try:
        yield
    except (FormatError, ValueError) as error:
        raise UsageError(error, path=input_name) from None
