"""`fracspan classify` calls `classify`."""

import sys
from argparse import ArgumentParser
from typing import Any

import fracspan
from fracspan._cli import argument_types as types
from fracspan._cli import arguments
from fracspan._cli.console import print_text
from fracspan._cli.report import add_report_argument, run_with_report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    arguments.add_input_arguments(parser)
    input_list: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "INPUT"}
    add("--test", **input_list, help="score the classifier on these labelled files")
    add("--predict", **input_list, help="label these files")
    add("-o", "--output", metavar="OUT", help="table of the predictions (standard output)")
    arguments.add_overwrite_argument(parser)
    add_report_argument(parser)
    add("--per-window", action="store_true", help="predict each window, not each recording")
    add("--label", metavar="RULE", help=f"'annotations', {arguments.RULE_HELP} (folder)")
    add("--group", metavar="RULE", help=f"'none', {arguments.RULE_HELP} (the subject or file)")
    arguments.add_annotations_argument(parser)
    add("--folds", type=types.make_integer_parser(0), metavar="N", help="or 0 for none (5)")
    add("--seed", type=types.make_integer_parser(0), metavar="N", help="of folds and model (0)")
    arguments.add_feature_set_argument(
        parser, "score these features with an RBF SVM, not the model"
    )
    arguments.add_channel_matching_argument(parser)
    arguments.add_window_arguments(parser, "the whole recording")
    arguments.add_epoch_arguments(parser)
    arguments.add_preprocessing_arguments(parser)
    arguments.add_read_arguments(parser)


def _classify_and_print(**keywords: Any) -> Any:
    result = fracspan.classify(**keywords)
    # Predictions on standard output must remain a valid table.
    stream = sys.stderr if keywords.get("output") == "-" else sys.stdout
    if summaries := [str(scores) for scores in (result.cross_validated, result.test) if scores]:
        print_text("\n\n".join(summaries), stream)
    return result


def run_command(**keywords: Any) -> None:
    if "predict" in keywords:
        keywords = {"output": "-", "return_table": False} | keywords
    run_with_report(_classify_and_print, keywords)
