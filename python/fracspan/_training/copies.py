"""Finds recordings that are copies of each other, also after rounding or a change of gain."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from fracspan._data.recording import Recording
from fracspan._utils.dependencies import require_extra
from fracspan._utils.typing import Float64Array, IndexArray

with require_extra("sklearn"):
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

_MAX_EXCERPT_VALUE_COUNT = 1 << 19  # Recordings are compared on this many values from the start.
# Short series and series of few levels resemble each other by chance, so only exact copies count.
_MIN_LENGTH, _MIN_LEVEL_COUNT = 64, 8
_MAX_SKETCH_LENGTH, _SKETCH_SIZE, _NEIGHBOR_COUNT = 4096, 16, 4
# Limits on the RMS difference of copies. Rounding to a step q gives 0.29 q.
_QUANTUM_FRACTION, _NOISE_FRACTION = 0.4, 0.001
_MIN_LIMIT, _MAX_LIMIT = 1e-4, 0.2  # In standard deviations.


def _read_excerpt(recording: Recording, max_length: int | None = None) -> Float64Array:
    length = max(_MIN_LENGTH, _MAX_EXCERPT_VALUE_COUNT // len(recording.channel_names))
    return recording.read(0, min(length, max_length or length))


def _standardize(samples: Float64Array) -> tuple[Float64Array, Float64Array]:
    """Return the z-scores, and each channel's limit on the RMS difference from a copy's."""
    is_finite = np.isfinite(samples)
    samples = np.where(is_finite, samples, 0)
    samples = samples / np.maximum(np.abs(samples).max(axis=1, keepdims=True), 1e-300)
    means = samples.sum(axis=1, keepdims=True) / is_finite.sum(axis=1, keepdims=True).clip(1)
    centered = (samples - means) * is_finite
    deviations = np.sqrt(np.mean(centered**2, axis=1, keepdims=True))
    z_scores = centered / np.where(deviations > 1e-12, deviations, np.inf)

    steps = np.diff(np.sort(np.where(is_finite, z_scores, np.nan), axis=1), axis=1)
    is_quantized = (steps == 0).any(axis=1) & ((steps > 0).sum(axis=1) >= _MIN_LEVEL_COUNT - 1)
    quanta = np.where(is_quantized, np.where(steps > 0, steps, np.inf).min(axis=1), 0)
    # Finer rounding repeats no value, but is far below the noise that separates two recordings.
    noise_levels = np.sqrt(np.mean(np.diff(z_scores, 2, axis=1) ** 2, axis=1))
    limits = np.maximum(_QUANTUM_FRACTION * quanta, _NOISE_FRACTION * noise_levels)
    return z_scores, np.maximum(limits, _MIN_LIMIT * z_scores.any(axis=1))


def _is_rounded_copy(first: Recording, second: Recording) -> bool:
    length = min(first.length or 0, second.length or 0)
    first_scores, first_limits = _standardize(_read_excerpt(first, length))
    second_scores, second_limits = _standardize(_read_excerpt(second, length))
    differences = np.sqrt(np.mean((first_scores - second_scores) ** 2, axis=1))
    limits = np.minimum(np.hypot(first_limits, second_limits), _MAX_LIMIT)
    return bool((differences <= limits).all())


def _iter_similar_pairs(recordings: Sequence[Recording]) -> Iterator[tuple[int, int]]:
    """Yield the pairs whose first samples are close in a random projection."""
    lengths = np.array([recording.length or 0 for recording in recordings])
    if len(indices := np.flatnonzero(lengths >= _MIN_LENGTH)) < 2:
        return
    length = min(int(lengths[indices].min()), _MAX_SKETCH_LENGTH)
    value_count = _read_excerpt(recordings[int(indices[0])], length).size
    # The projection approximately preserves the RMS difference.
    projection = np.random.default_rng(0).standard_normal((value_count, _SKETCH_SIZE), np.float32)
    projection /= np.sqrt(value_count * _SKETCH_SIZE)
    sketches, radii = np.empty((len(indices), _SKETCH_SIZE)), np.empty(len(indices))
    for position, index in enumerate(indices.tolist()):
        z_scores, limits = _standardize(_read_excerpt(recordings[index], length))
        sketches[position] = z_scores.ravel().astype(np.float32) @ projection
        radii[position] = 2.5 * min(limits.max(), _MAX_LIMIT)
    tree = KDTree(sketches)
    for position in np.flatnonzero(radii).tolist():
        _, neighbors = tree.query(
            sketches[position], _NEIGHBOR_COUNT, distance_upper_bound=radii[position]
        )
        for neighbor in neighbors[(neighbors < len(indices)) & (neighbors != position)]:
            yield int(indices[position]), int(indices[neighbor])


def merge_linked(count: int, links: Sequence[tuple[int, int]]) -> IndexArray:
    """Return, for each of `count` items, the lowest index to which a chain of `links` leads."""
    graph = coo_array(
        (np.ones(len(links)), np.array(links, np.intp).reshape(-1, 2).T), shape=(count, count)
    )
    components = connected_components(graph, directed=False)[1]
    return np.asarray(np.unique(components, return_index=True)[1][components])


def find_originals(recordings: Sequence[Recording]) -> IndexArray:
    """Return the index of the first copy of each recording. All must have the same channels."""
    first_indices: dict[object, int] = {}
    links = []
    for index, recording in enumerate(recordings):
        excerpt = _read_excerpt(recording)
        # A constant start says nothing about the samples after the excerpt.
        is_conclusive = excerpt.shape[1] == recording.length or _standardize(excerpt)[0].any()
        key = (recording.length, hashlib.sha256(excerpt.tobytes()).digest())
        links.append((index, first_indices.setdefault(key if is_conclusive else index, index)))
    distinct = list(first_indices.values())
    candidates = _iter_similar_pairs([recordings[index] for index in distinct])
    pairs = {(distinct[min(pair)], distinct[max(pair)]) for pair in candidates}
    links += [pair for pair in pairs if _is_rounded_copy(recordings[pair[0]], recordings[pair[1]])]
    return merge_linked(len(recordings), links)
