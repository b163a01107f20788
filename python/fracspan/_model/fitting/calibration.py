"""Converts the ridge's scores to logits."""

import numpy as np

from fracspan._utils.typing import Float64Array, IndexArray

_RARITY_PRIOR_SD = 0.5
_INVERSE_TEMPERATURE_RANGE = 0.1, 100.0
_MAX_ITERATION_COUNT = 50
_STEP_TOLERANCE = 1e-7


def fit_calibration(
    scores: Float64Array,
    labels: IndexArray,
    weights: Float64Array,
    class_counts: Float64Array,
    class_weights: Float64Array,
) -> tuple[float, Float64Array]:
    """Return the inverse temperature T and each class's offset.

    The logits are ``T * scores + g * log(1 / class_counts) + log(class_weights)``. Newton's method
    finds the T and g with the greatest posterior on the held-out `scores`. Label smoothing keeps T
    finite where every case is classified correctly.
    """
    case_count, class_count = scores.shape
    rarities, fixed_offsets = -np.log(class_counts), np.log(class_weights)
    label_smoothing = 1 / (class_counts.sum() + 2)
    targets = np.full(scores.shape, label_smoothing / max(class_count - 1, 1))
    targets[np.arange(case_count), labels] = 1 - label_smoothing
    terms = np.stack([scores, np.broadcast_to(rarities, scores.shape)])
    prior_precision = np.array([1e-6, _RARITY_PRIOR_SD**-2])

    def compute_loss(point: Float64Array) -> tuple[float, Float64Array]:
        logits = point[0] * scores + point[1] * rarities + fixed_offsets
        logits -= np.logaddexp.reduce(logits, axis=1, keepdims=True)
        loss = prior_precision @ point**2 / 2 - weights @ (targets * logits).sum(axis=1)
        return loss, np.exp(logits)

    point = np.array([2.0, 0.0])
    loss, probabilities = compute_loss(point)
    for _ in range(_MAX_ITERATION_COUNT):
        gradient = (terms * (probabilities - targets)).sum(axis=2) @ weights
        gradient += prior_precision * point
        deviations = terms - (terms * probabilities).sum(axis=2, keepdims=True)
        deviations = (deviations * np.sqrt(probabilities * weights[:, None])).reshape(2, -1)
        hessian = deviations @ deviations.T + np.diag(prior_precision)
        step = np.linalg.solve(hessian, gradient)
        if (clipped := np.clip(point[0] - step[0], *_INVERSE_TEMPERATURE_RANGE)) != point[0] - step[
            0
        ]:
            step[0] = point[0] - clipped
            step[1] = (gradient[1] - hessian[0, 1] * step[0]) / hessian[1, 1]
        while (
            np.abs(step).max() > _STEP_TOLERANCE and (trial := compute_loss(point - step))[0] > loss
        ):
            step /= 2
        if np.abs(step).max() <= _STEP_TOLERANCE:
            break
        point, (loss, probabilities) = point - step, trial
    return float(point[0]), point[1] * rarities + fixed_offsets
