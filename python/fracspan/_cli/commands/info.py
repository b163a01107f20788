"""`fracspan info` calls `io.info`."""

from argparse import ArgumentParser
from typing import Any

import fracspan
from fracspan._cli import arguments
from fracspan._cli.console import print_text


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_input_arguments(parser)
    arguments.add_read_arguments(parser)


def run_command(data: list[str], **keywords: Any) -> None:
    if description := fracspan.io.info(*data, **keywords):
        print_text(description)
