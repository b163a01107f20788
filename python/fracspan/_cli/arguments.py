"""Groups of arguments that several commands share. Each is a keyword of the public call."""

from argparse import ArgumentParser

from fracspan._cli import argument_types as types

# The measure parameters that have a flag of their own. --option sets the others.
MEASURE_FLAGS = {
    "alpha": "fractional order, or a comma-separated list (0.1)",
    "m": "dimension of the state space (4), or length of a template",
    "classes": "number of classes of each coordinate (4)",
    "spans": "largest span, or a comma-separated list of spans (10)",
}
RULE_HELP = "'folder', a metadata name, a regular expression on the path, or TABLE[:COLUMN]"


def add_input_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="+",
        metavar="INPUT",
        help="a file, a directory (searched recursively) or a pattern such as 'eeg/**/*.edf'",
    )


def add_read_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add(
        "--channels",
        type=types.parse_names,
        action="extend",
        metavar="LIST",
        help="names, patterns, or numbers from 1, such as Fp1,Fp2 or '*DE_time' or 1-4 (all)",
    )
    add("--rate", type=types.parse_frequency, metavar="HZ", help="rate of files that have none")
    add("--resample", type=types.parse_frequency, metavar="HZ", help="convert to this rate")
    add("--delimiter", type=types.parse_delimiter, metavar="CHAR", help="a character, tab or space")
    add("--decimal", choices=[".", ","], metavar="CHAR", help="decimal separator: . or ,")
    add("--header", type=types.parse_header, metavar="LINE", help="line of the names, or 0")
    add(
        "--layout",
        choices=["columns", "rows", "labelled"],
        help="channels are columns, or rows, or each line is a label and a series",
    )
    add("--encoding", metavar="NAME", help="of text files, such as cp1250 or shift_jis")
    add(
        "--missing",
        type=types.parse_missing_values,
        metavar="LIST",
        help="values that mark a gap, or none (common fill values, such as -9999)",
    )
    add("--time", metavar="COLUMN", help="the time column, or none")
    add("--id", metavar="COLUMN", help="the column that identifies the recordings of a table")


def add_window_arguments(parser: ArgumentParser, default_window: str | None) -> None:
    """Add --step and --workers, and --window unless `default_window` is None."""
    add = parser.add_argument_group("windows").add_argument
    if default_window:
        add("--window", metavar="N", help=f"samples, or a time such as 4s ({default_window})")
    add("--step", metavar="N", help="distance between window starts (the window)")
    parser.add_argument(
        "--workers", type=types.make_integer_parser(1), metavar="N", help="threads (all cores)"
    )


def add_epoch_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("epochs").add_argument
    add(
        "--epochs",
        nargs="?",
        const=True,
        type=types.parse_names,
        metavar="LIST",
        help="one window for each annotation with one of these texts, or for all without a list",
    )
    add("--offset", metavar="N", help="from an annotation's onset to its window, such as -0.5s (0)")


def add_feature_set_argument(parser: ArgumentParser, help_text: str) -> None:
    parser.add_argument("--set", dest="features", action="append", metavar="TEXT", help=help_text)


def add_measure_arguments(parser: ArgumentParser) -> None:
    add_feature_set_argument(
        parser,
        "mtecm, cmfts, eeg, vibration or measures such as 'dfa,sample_entropy(r=0.15)' (mtecm)",
    )
    add = parser.add_argument_group("measures").add_argument
    for name, help_text in MEASURE_FLAGS.items():
        add(f"--{name}", type=types.parse_literal, metavar="N", help=help_text)
    add("--per-channel", action="store_true", help="mtecm columns for each channel")
    add(
        "--option",
        type=types.parse_assignment,
        action="append",
        metavar="NAME=VALUE",
        help="any other parameter of the measures, such as r=0.15; may be repeated",
    )


def add_preprocessing_arguments(parser: ArgumentParser, *, filters_only: bool = False) -> None:
    add = parser.add_argument_group("preprocessing").add_argument
    add("--bandpass", type=types.parse_band, metavar="LOW,HIGH", help="keep this band, in Hz")
    add("--notch", type=types.parse_frequencies, metavar="HZ", help="remove 50, or 60,120")
    if not filters_only:
        add(
            "--reference",
            type=types.parse_reference,
            metavar="LIST",
            help="average, bipolar, channels such as A1,A2, or pairs such as Fp1-F7,F7-T3",
        )
        add("--reject", metavar="LIMIT", help="peak-to-peak limit of a window, such as 150uV")


def add_channel_matching_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--match-channels",
        choices=["name", "index"],
        help="how to match channels that share no name with the model's (name)",
    )


def add_annotations_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--annotations",
        metavar="TABLE",
        help="a table of onset, duration and text, or 'bids' for the events.tsv beside each file",
    )


def add_overwrite_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="let the output replace an input, or a table that fracspan did not write",
    )


def add_table_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of a resumable job, whose table goes to standard output by default."""
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="OUT",
        help="a .csv, .tsv or .parquet file, which makes the run resumable (standard output)",
    )
    add_overwrite_argument(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    parser.set_defaults(return_table=False)
