"""The fracspan command."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from fracspan._cli.console import ConsoleReporter, print_message
from fracspan._cli.parser import parse_command
from fracspan._utils.errors import FracspanError, UsageError

_BROKEN_PIPE_STATUS = 141  # 128 + SIGPIPE, which Windows does not define.


def _run_command(argv: Sequence[str]) -> int:
    command, keywords = parse_command(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file name may be any bytes.
    reporter = ConsoleReporter()
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print_message(t"warning: {message}")
        command.run_command(**keywords, reporter=reporter)
    return 1 if reporter.failures else 0


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    try:
        exit_status = _run_command(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except BrokenPipeError:
        # Keeps Python from flushing to the closed pipe again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE_STATUS
    except KeyboardInterrupt:
        print_message("interrupted")
        return 128 + signal.SIGINT
    except FracspanError as error:
        print_message(t"error: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except (OSError, ImportError, MemoryError) as error:
        print_message(t"error: {str(error) or 'out of memory'}")
        return 1
    return exit_status
