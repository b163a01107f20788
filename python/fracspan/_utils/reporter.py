"""Receives the warnings, failures and progress of a job."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from string.templatelib import Template
from typing import Any

from fracspan._utils.diagnostics import Diagnostic, Message
from fracspan._utils.errors import ReadError
from fracspan._utils.formatting import format_count
from fracspan._utils.warnings import UndefinedWarning, warn_at_call_site

_MAX_FILE_DIAGNOSTIC_COUNT = 20
_MAX_LISTED_FAILURE_COUNT = 3


class Reporter:
    """Issues diagnostics as Python warnings, and raises one `ReadError` for all failed inputs.

    The command line uses a subclass that prints both instead.
    """

    def __init__(self) -> None:
        self.failures: dict[str, Diagnostic] = {}  # By input name.
        self.diagnostics: list[Diagnostic] = []
        self._input_names: dict[Diagnostic, set[str]] = {}

    @property
    def notes(self) -> list[str]:
        return [str(diagnostic) for diagnostic in self.diagnostics]

    def describe_failures(self) -> list[dict[str, Any]]:
        """Return the entries of a result's ``exclusions`` for the inputs that failed."""
        return [
            {"source": name, "code": failure.code, "reason": str(failure), "case_count": None}
            for name, failure in self.failures.items()
        ]

    def warn(self, diagnostic: Diagnostic) -> None:
        """Record and show a diagnostic."""
        self.diagnostics.append(diagnostic)
        self._show(diagnostic)

    def warn_for_file(self, input_name: str, diagnostics: Iterable[Diagnostic]) -> None:
        """Report the diagnostics of one input, except those that another input already had."""
        for diagnostic in diagnostics:
            is_new = diagnostic not in self._input_names
            self._input_names.setdefault(diagnostic, set()).add(input_name)
            if is_new and len(self._input_names) <= _MAX_FILE_DIAGNOSTIC_COUNT:
                self.warn(diagnostic.with_path(input_name))

    def record_failure(self, input_name: str, error: Message) -> None:
        """Record why an input failed. A `ReadError` already names its input."""
        if not isinstance(error, ReadError):
            error = ReadError(error, path=input_name)
        self.failures.setdefault(input_name, error.diagnostic)

    def format_diagnostic(self, diagnostic: Diagnostic) -> str:
        """Return the text of `diagnostic`, with its hints in the syntax that the user types."""
        return diagnostic.format()

    def log_status(self, message: Message) -> None:
        """Report progress that only a user at a terminal needs."""

    @contextmanager
    def track_progress(self, total_bytes: int) -> Iterator[Callable[[int], object]]:
        """Yield a function to call with each count of processed bytes."""
        yield lambda byte_count: None

    def format_unreported_failures(self) -> Template | None:
        """Return a message with the first failures that the user has not seen, if there are any."""
        if not self.failures:
            return None
        first, *others = self.failures.values()
        message = t"{first}"
        for failure in others[: _MAX_LISTED_FAILURE_COUNT - 1]:
            message += t", {failure}"
        omitted_count = len(self.failures) - _MAX_LISTED_FAILURE_COUNT
        return message + t" and {omitted_count} more" if omitted_count > 0 else message

    def close(self, file_count: int) -> None:
        """Summarize a job over `file_count` inputs, and raise `ReadError` if any failed."""
        entries = list(self._input_names.items())
        for diagnostic, names in entries[:_MAX_FILE_DIAGNOSTIC_COUNT]:
            if len(names) > 1:
                self.log_status(t"note: {format_count(len(names), 'file')} in all: {diagnostic}")
        if omitted := entries[_MAX_FILE_DIAGNOSTIC_COUNT:]:
            count = format_count(len(omitted), "more note")
            is_info = all(diagnostic.severity == "info" for diagnostic, _ in omitted)
            message = f"{count} not shown; 'fracspan info' lists the notes of each file"
            self.warn(Diagnostic("omitted-notes", message, "info" if is_info else "warning"))
        if self.failures:
            self._report_failures(file_count)

    def _show(self, diagnostic: Diagnostic) -> None:
        if diagnostic.severity != "info":
            category = UndefinedWarning if diagnostic.severity == "undefined" else UserWarning
            warn_at_call_site(str(diagnostic), category)

    def _report_failures(self, file_count: int) -> None:
        summary = f"{len(self.failures):,} of {format_count(file_count, 'file')} failed: "
        raise ReadError(
            t"{summary if file_count > 1 else ''}{self.format_unreported_failures()}",
            next(iter(self.failures.values())).code,
        )
