"""`fracspan features` calls `extract`."""

from argparse import ArgumentParser
from typing import Any

import fracspan
from fracspan._cli import arguments


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    arguments.add_input_arguments(parser)
    arguments.add_table_arguments(parser)
    add(
        "--with-label",
        nargs="?",
        const=True,
        choices=["annotations"],
        help="add each case's label or directory, or with 'annotations' each window's annotation",
    )
    arguments.add_annotations_argument(parser)
    add("--with-metadata", action="store_true", help="add metadata columns, such as the subject")
    add("--long", action="store_true", help="write one row per window, channel and feature")
    add("--start-in", choices=["samples", "seconds", "clock"], help="unit of start (samples)")
    arguments.add_window_arguments(parser, "the whole recording")
    arguments.add_epoch_arguments(parser)
    arguments.add_preprocessing_arguments(parser)
    arguments.add_measure_arguments(parser)
    arguments.add_read_arguments(parser)


def run_command(**keywords: Any) -> None:
    fracspan.extract(**keywords)
