"""`fracspan diagnose` calls `diagnose_bearing`."""

from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

import fracspan
from fracspan._cli import argument_types as types
from fracspan._cli import arguments
from fracspan._cli.report import add_report_argument, run_with_report


def parse_numbers(text: str) -> list[float]:
    try:
        return [float(item) for item in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"expected comma-separated numbers, not {text!r}") from None


def parse_geometry(text: str) -> Any:
    """Parse ``COUNT,ELEMENT,PITCH[,ANGLE]``, and return the fault orders."""
    count, *sizes = parse_numbers(text)
    if not count.is_integer() or len(sizes) not in (2, 3):
        raise ArgumentTypeError(f"expected COUNT,ELEMENT,PITCH[,ANGLE], not {text!r}")
    try:
        return fracspan.compute_fault_orders(int(count), *sizes)
    except ValueError as error:
        raise ArgumentTypeError(error) from None


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_input_arguments(parser)
    arguments.add_table_arguments(parser)
    add_report_argument(parser)
    group = parser.add_argument_group("bearing")
    add = group.add_mutually_exclusive_group(required=True).add_argument
    add(
        "--orders",
        type=parse_numbers,
        metavar="BPFO,BPFI,BSF,FTF",
        help="fault orders, in multiples of the shaft speed",
    )
    add(
        "--geometry",
        dest="orders",
        type=parse_geometry,
        metavar="COUNT,ELEMENT,PITCH[,ANGLE]",
        help="element count, element and pitch diameters, and contact angle in degrees",
    )
    add = group.add_argument
    add("--rpm", type=float, metavar="SPEED", help="shaft speed (the file's own)")
    add("--tolerance", type=float, metavar="FRACTION", help="allowed error of an order (0.02)")
    add(
        "--exclude",
        type=types.parse_frequencies,
        metavar="HZ",
        help="ignore the harmonics of these frequencies",
    )
    arguments.add_window_arguments(parser, "the whole recording")
    arguments.add_preprocessing_arguments(parser)
    arguments.add_read_arguments(parser)


def run_command(**keywords: Any) -> None:
    run_with_report(fracspan.diagnose_bearing, keywords)
