"""Repeat the experiments of Xie et al. (2024), and classify by the features of Baldán and Benítez.

    python bench/reproduce.py [--out DIRECTORY] [--only PART,...] [--data PATH]

Each part prints its tables, and writes them to PART.md beside its figures.
"""

import argparse
import io
from contextlib import redirect_stdout
from pathlib import Path

import cmfts_forest
from datasets import add_data_argument, parse_existing_directory
from xie import bearings, eeg, overview, simulations

SIMULATED = (
    overview.overview,
    simulations.noise,
    simulations.arfima,
    simulations.brownian,
    simulations.logistic,
)
RECORDED = (bearings.cwru, eeg.delhi, eeg.bonn, eeg.chbmit, cmfts_forest.ucr)
PARTS = {part.__name__: part for part in (*SIMULATED, *RECORDED)}


def _parts(text: str) -> list[str]:
    names = text.split(",")
    if unknown := [name for name in names if name not in PARTS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is none of {', '.join(PARTS)}")
    return names


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--out", type=Path, default=Path("figures"), help="default: figures")
    parser.add_argument("--only", type=_parts, default=list(PARTS), help=f"of {','.join(PARTS)}")
    add_data_argument(parser, is_required=False)
    arguments = parser.parse_args()
    try:
        if any(PARTS[name] in RECORDED for name in arguments.only):
            parse_existing_directory(arguments.data)
        arguments.out.mkdir(parents=True, exist_ok=True)
    except (argparse.ArgumentTypeError, OSError) as error:
        parser.error(str(error))

    for name in arguments.only:
        part = PARTS[name]
        with redirect_stdout(io.StringIO()) as report:
            print(f"## {part.__doc__}\n")
            part(arguments.out, *([arguments.data] if part in RECORDED else []))
        (arguments.out / f"{name}.md").write_text(report.getvalue(), encoding="utf-8")
        print(report.getvalue(), end="", flush=True)


if __name__ == "__main__":
    main()
