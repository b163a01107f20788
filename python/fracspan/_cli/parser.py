"""Parses the command line into a command and the keywords of its public call."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

import fracspan
from fracspan._cli.arguments import MEASURE_FLAGS
from fracspan._utils.errors import UsageError

# Each name is a module of `commands` with `add_arguments(parser)` and `run_command(**keywords)`.
COMMAND_SUMMARIES = {
    "demo": "show what fracspan does, on simulated signals",
    "info": "show the channels and the rate that files are read with",
    "features": "write a table of features for recordings",
    "classify": "cross-validate a classifier, score it and label new files",
    "train": "fit a classification, regression, novelty or anomaly model",
    "predict": "run a model on each window of recordings",
    "diagnose": "name the damaged part of a bearing from its vibration",
    "plot": "draw a recording above its features over time",
}


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(t"{message} (see '{self.prog} --help')", "invalid-argument")


def _import_command(name: str) -> ModuleType:
    return import_module(f"fracspan._cli.commands.{name}")


def build_parser(
    command_names: Sequence[str] = tuple(COMMAND_SUMMARIES),
) -> argparse.ArgumentParser:
    """Return the parser of all commands, with the arguments of those in `command_names`."""
    parser = _ArgumentParser(
        prog="fracspan",
        description="Measure the complexity of time series, and classify and monitor by it.",
        epilog="'fracspan COMMAND --help' lists the options of a command.",
    )
    parser.add_argument("--version", action="version", version=f"fracspan {fracspan.__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMAND_SUMMARIES.items():
        subparser = subparsers.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,  # The public call supplies every default.
        )
        if name in command_names:
            _import_command(name).add_arguments(subparser)
    return parser


def parse_command(argv: Sequence[str]) -> tuple[ModuleType, dict[str, Any]]:
    """Return the command's module, and the flags that were set under their keyword names."""
    keywords = vars(build_parser(argv[:2]).parse_args(argv))
    command = _import_command(keywords.pop("command"))
    options = dict(keywords.pop("option", ()))
    flag_names = keywords.keys() - {*MEASURE_FLAGS, "per_channel"}
    if repeated_names := options.keys() & (flag_names | {"reporter"}):
        raise UsageError(t"--option {min(repeated_names)} repeats a flag", "invalid-argument")
    return command, keywords | options
