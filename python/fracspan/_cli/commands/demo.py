"""`fracspan demo` calls `run_demo`."""

from argparse import ArgumentParser
from typing import Any

import fracspan as fs
from fracspan._demo import SAMPLE_COUNT, SPANS

_EXPLANATION = """\
Each number says how uncertain the signal's state is, that many samples ahead,
given its state now (in nats; 0 is certain). A cycle stays at 0, chaos climbs
with the span as it forgets its past, and white noise is high at every span.

Try a file of your own:  fracspan features FILE"""


def add_arguments(parser: ArgumentParser) -> None:
    """The command has no arguments."""


def run_command(**keywords: Any) -> None:
    entropies = fs.run_demo()
    width = max(map(len, entropies))
    print(f"fracspan {fs.__version__} ({fs.instruction_set()})")
    print(f"Transition entropy of simulated signals, {SAMPLE_COUNT} samples each\n")
    print("signal".ljust(width), *(f"span {span}".rjust(8) for span in SPANS))
    for name, row in entropies.items():
        print(name.ljust(width), *(f"{value:8.2f}" for value in row.values()))
    print(f"\n{_EXPLANATION}")
