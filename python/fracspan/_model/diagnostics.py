"""The diagnostics about cases that fitting and prediction share."""

from fracspan._model.predictor import ALARM_TASKS, Predictions, Predictor
from fracspan._utils.diagnostics import Diagnostic


def describe_length_range(min_length: int, max_length: int) -> list[Diagnostic]:
    if min_length == max_length:
        return []
    message = (
        f"The cases differ in length, from {min_length} to {max_length} samples. Entropy depends "
        "on length, so the features may reveal it; `length=` crops the cases."
    )
    return [Diagnostic("unequal-lengths", message)]


def describe_unusable_channels(predictor: Predictor, result: Predictions) -> list[Diagnostic]:
    indices = [index for index, note in enumerate(result.notes) if note]
    if not indices:
        return []
    if predictor.task in ALARM_TASKS:
        outcome = "Each such case is an alarm."
    elif not (unknown_count := result.is_unknown.sum()):
        outcome = "They are predicted from their other channels."
    elif predictor.task == "classify":
        label = predictor.unknown_label
        outcome = f"{unknown_count} have no usable channel. Their label is {label!r}."
    else:
        outcome = f"{unknown_count} have no usable channel. Their prediction is NaN."
    message = (
        t"{len(indices)} of {len(result.notes)} cases have an unusable channel. The first is at "
        t"index {indices[0]}: {result.notes[indices[0]]}. {outcome}"
    )
    return [Diagnostic("unusable-channel", message, "undefined")]
