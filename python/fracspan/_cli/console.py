"""Prints diagnostics and progress to standard error, with control characters escaped."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TextIO, override

from fracspan._utils.diagnostics import Diagnostic, Hint, Message
from fracspan._utils.formatting import escape_control_characters, format_count
from fracspan._utils.reporter import Reporter

_FLAG_NAMES = {"features": "set"}


def format_cli_hint(hint: Hint) -> str:
    """Format a keyword such as `layout='rows'` as a flag."""
    name = _FLAG_NAMES.get(hint.name, hint.name.replace("_", "-"))
    return f"--{name} {hint.value.strip("'")}".removesuffix(" True").rstrip()


def print_message(message: Message) -> None:
    """Print one line, above the progress bar if there is one."""
    tqdm = sys.modules.get("tqdm")
    with tqdm.tqdm.external_write_mode(sys.stderr) if tqdm else nullcontext():
        print("fracspan:", Diagnostic("", message).format(format_cli_hint), file=sys.stderr)


def print_text(text: str, stream: TextIO | None = None) -> None:
    """Print lines that may contain users' text, by default to standard output."""
    print(*map(escape_control_characters, text.split("\n")), sep="\n", file=stream)


class ConsoleReporter(Reporter):
    """Prints diagnostics and failures as they occur, instead of warning and raising."""

    @override
    def format_diagnostic(self, diagnostic: Diagnostic) -> str:
        return diagnostic.format(format_cli_hint)

    @override
    def log_status(self, message: Message) -> None:
        print_message(message)

    @override
    def record_failure(self, input_name: str, error: Message) -> None:
        if input_name not in self.failures:
            super().record_failure(input_name, error)
            print_message(t"error: {self.failures[input_name]}")

    @override
    def format_unreported_failures(self) -> None:
        return None

    @override
    @contextmanager
    def track_progress(self, total_bytes: int) -> Iterator[Callable[[int], object]]:
        """Show a progress bar if standard error is a terminal and tqdm is installed."""
        bar = None
        if sys.stderr.isatty():
            with suppress(ModuleNotFoundError):
                from tqdm import tqdm

                bar = tqdm(
                    total=total_bytes, unit="B", unit_scale=True, leave=False, file=sys.stderr
                )
        with nullcontext() if bar is None else bar:
            yield (lambda byte_count: None) if bar is None else bar.update

    @override
    def _show(self, diagnostic: Diagnostic) -> None:
        print_message(t"note: {diagnostic}")

    @override
    def _report_failures(self, file_count: int) -> None:
        if file_count > 1:
            print_message(f"{len(self.failures):,} of {format_count(file_count, 'file')} failed")
