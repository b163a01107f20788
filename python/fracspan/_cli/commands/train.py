"""`fracspan train` calls `train`."""

from argparse import ArgumentParser
from typing import Any

import fracspan
from fracspan._cli import argument_types as types
from fracspan._cli import arguments


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    arguments.add_input_arguments(parser)
    add("-o", "--output", required=True, metavar="MODEL", help="a .fracspan file")
    arguments.add_overwrite_argument(parser)
    add("--task", choices=["classify", "regress", "novelty", "anomaly"], help="(classify)")
    add("--label", metavar="RULE", help=f"'annotations', {arguments.RULE_HELP} (folder)")
    add("--group", metavar="RULE", help=f"'none', {arguments.RULE_HELP} (the subject or file)")
    arguments.add_annotations_argument(parser)
    add("--class-weight", choices=["balanced"], help="weight a rare class like a common one")
    add("--false-alarms", type=float, metavar="FRACTION", help="of healthy data (0.01)")
    add(
        "--no-amplitude",
        dest="amplitude",
        action="store_false",
        help="standardize each series, for sensors whose gain varies",
    )
    add("--seed", type=types.make_integer_parser(0), metavar="N", help="of random features (0)")
    arguments.add_channel_matching_argument(parser)
    arguments.add_window_arguments(parser, "the whole recording, unless there are too few")
    arguments.add_epoch_arguments(parser)
    arguments.add_preprocessing_arguments(parser)
    arguments.add_read_arguments(parser)


def run_command(**keywords: Any) -> None:
    fracspan.train(**keywords)
