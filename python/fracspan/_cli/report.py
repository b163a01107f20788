"""The flag --report, which passes a command's result to `write_report`."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

import fracspan


def add_report_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--report", metavar="FILE.html", help="also write the results as a page")


def run_with_report(run: Callable[..., Any], keywords: dict[str, Any], *other_inputs: str) -> None:
    """Call `run` with `keywords`, and write its result to their ``report`` if they have one."""
    if (path := keywords.pop("report", None)) is None:
        run(**keywords)
        return
    from fracspan._report.render import validate_report_path

    inputs = [item for name in ("data", "test", "predict") for item in keywords.get(name, ())]
    validate_report_path(path, [*inputs, *other_inputs, *keywords.values()])
    # There is no result if every input failed, which the command has already reported.
    if (result := run(**keywords | {"return_table": True})) is not None:
        fracspan.write_report(result, path)
