"""`fracspan plot` calls `plot.recording`."""

from argparse import ArgumentParser
from typing import Any

import fracspan
from fracspan._cli import argument_types as types
from fracspan._cli import arguments
from fracspan._cli.commands.predict import load_model
from fracspan._utils.dependencies import require_extra


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="INPUT", help="a file")
    add("-o", "--output", required=True, metavar="FIGURE", help="a .png, .svg or .pdf file")
    add("--case", type=types.make_integer_parser(0), metavar="N", help="case of a set, from 0")
    add("--model", metavar="MODEL", help="draw this model's predictions and events")
    arguments.add_annotations_argument(parser)
    arguments.add_window_arguments(parser, "chosen from the length")
    arguments.add_preprocessing_arguments(parser, filters_only=True)
    arguments.add_measure_arguments(parser)
    arguments.add_read_arguments(parser)


def run_command(model: str | None = None, **keywords: Any) -> None:
    with require_extra("plot"):
        import matplotlib

        matplotlib.use("agg")
    fracspan.plot.recording(model=model and load_model(model), **keywords)
