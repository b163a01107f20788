"""`fracspan predict` calls `Model.scan`."""

from argparse import ArgumentParser
from typing import Any

import fracspan
from fracspan._cli import argument_types as types
from fracspan._cli import arguments
from fracspan._cli.report import add_report_argument, run_with_report
from fracspan._utils.errors import JobError


def load_model(path: str) -> Any:
    """Load a model. An invalid file is a failure of the run, not a usage error."""
    try:
        return fracspan.load(path)
    except ValueError as error:
        raise JobError(error) from error


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file from 'fracspan train' or an estimator's save")
    arguments.add_input_arguments(parser)
    arguments.add_table_arguments(parser)
    add_report_argument(parser)
    add("--false-alarms", type=float, metavar="FRACTION", help="move the alarm threshold")
    arguments.add_channel_matching_argument(parser)
    add = parser.add_argument_group("events").add_argument
    add("--events", action="store_true", help="write one row per event, not per window")
    add("--min-duration", type=types.parse_seconds, metavar="TIME", help="drop shorter events (0)")
    add("--merge-gap", type=types.parse_seconds, metavar="TIME", help="merge events this close (0)")
    add("--background", metavar="LABEL", help="the class that is not an event (background)")
    arguments.add_window_arguments(parser, None)
    arguments.add_preprocessing_arguments(parser, filters_only=True)
    arguments.add_read_arguments(parser)


def run_command(model: str, **keywords: Any) -> None:
    run_with_report(load_model(model).scan, keywords, model)
