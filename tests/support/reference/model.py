"""A plain reader and evaluator of model files, written from docs/model-file.md."""

import struct
import zlib

import numpy as np
from scipy.linalg import logm

import fracspan as fs

# q: int64, d: float64, s: string. Capitals are lists of int32, float32, float64 and strings.
_VERSION_1_FIELDS = """task:q classes:S class_type:s unknown_label:s unknown_type:s channel_names:S
    units:S rate:d window_length:q min_length:q max_length:q trims_padding:q crop_length:q
    keeps_amplitude:q channel_offsets:D channel_scales:D min_half_ranges:D max_half_ranges:D
    min_finite_counts:D view_bit_counts:I bank_padding:I input_channels:I input_differences:I
    input_dilations:I taps:I filter_pairs:I bit_thresholds:F interval_orders:D interval_spectrum:q
    interval_depth:q interval_quantiles:q mtecm_orders:D mtecm_m:q mtecm_classes:q mtecm_spans:q
    mtecm_pseudocount:d cmfts_columns:S rank_overshoot:d knots:F column_means:F column_scales:F
    weights:F biases:D target_scale:d threshold:d"""
_VERSION_2_FIELDS = """signal_channels:I reference_channels:I common_channels:I filter_sections:D
    response_length:q peak_to_peak_limits:D output_channel_names:S min_usable_length:q
    max_usable_length:q max_missing_fractions:D covariance_bands:D covariance_dimensions:I
    covariance_whitening:D covariance_shrinkage:d head_factors:D false_alarm_rate:d
    held_out_scores:D held_out_counts:I"""
LAYOUTS = {
    version: dict(field.split(":") for field in text.split())
    for version, text in {
        1: _VERSION_1_FIELDS,
        2: f"{_VERSION_1_FIELDS} {_VERSION_2_FIELDS}",
    }.items()
}


def parse_file(file):
    offset = 24

    def read_numbers(code, count=1):
        nonlocal offset
        values = np.frombuffer(file, "<" + code, count, offset)
        offset += values.nbytes
        return values

    def read_field(kind):
        if kind in "qd":
            return read_numbers(kind).item()
        count = read_field("q")
        if kind == "S":
            return [read_field("s") for _ in range(count)]
        return (
            read_numbers("B", count).tobytes() if kind == "s" else read_numbers(kind.lower(), count)
        )

    fields = {name: read_field(kind) for name, kind in LAYOUTS[file[8]].items()}
    assert offset == len(file)
    return fields


def add_header(body, version=2):
    return struct.pack("<8sIIQ", b"FRACSPAN", version, zlib.crc32(body), 24 + len(body)) + body


def serialize_file(fields, version=2):
    def serialize_field(kind, value):
        if kind in "qd":
            return struct.pack("<" + kind, value)
        if kind == "S":
            data = b"".join(serialize_field("s", text) for text in value)
        else:
            data = value if kind == "s" else np.asarray(value, "<" + kind.lower()).tobytes()
        return serialize_field("q", len(value)) + data

    parts = (serialize_field(kind, fields[name]) for name, kind in LAYOUTS[version].items())
    return add_header(b"".join(parts), version)


def iter_state_features(p, x):
    signals = np.stack([x, np.diff(x, prepend=x[:, :1])]).astype(np.float32)
    signals = ((signals.view(np.uint32) + 8) & 0xFFFFFFF0).view(np.float32)
    n, bank_count = x.shape[1], len(p["bank_padding"])
    pairs, thresholds = (
        p["filter_pairs"].reshape(bank_count, -1, 2),
        p["bit_thresholds"].reshape(bank_count, -1),
    )
    for bank, filters in enumerate(p["taps"].reshape(bank_count, 8, 9).astype(np.float32)):
        responses = np.zeros((8, n), dtype=np.float32)
        for f, taps in enumerate(filters):
            i = 4 * bank + f // 2
            dilation = p["input_dilations"][i]
            series = np.pad(
                signals[p["input_differences"][i], p["input_channels"][i]], 4 * dilation
            )
            for k, tap in enumerate(taps):
                responses[f] += tap * series[k * dilation : k * dilation + n]
        edge = 4 * p["input_dilations"][4 * bank : 4 * bank + 4].max()
        if not p["bank_padding"][bank] and 2 * edge < n:
            responses = responses[:, edge:-edge]
        bits = (
            responses[pairs[bank, :, 0]] - responses[pairs[bank, :, 1]] > thresholds[bank, :, None]
        )
        for view in np.split(bits, p["view_bit_counts"].cumsum()[:-1]):
            state = (1 << np.arange(len(view))) @ view
            yield np.sqrt(np.bincount(state, minlength=1 << len(view)) / len(state))


def iter_measures(p, x):
    orders, columns = p["mtecm_orders"], [name.decode() for name in p["cmfts_columns"]]
    for series in x:
        yield fs.interval_features(
            series,
            p["interval_orders"],
            depth=p["interval_depth"],
            quantiles=p["interval_quantiles"],
        )
        yield fs.mtecm_features(series, orders)
        yield fs.cmfts(series, columns=columns)
    if len(x) > 1:
        yield fs.mtecm_features(x, orders, amplitude=None)


def iter_covariance_features(p, x):
    spectra, frequencies = np.fft.rfft(x) / x.shape[1], np.fft.rfftfreq(x.shape[1])
    row_stops = p["covariance_dimensions"].cumsum()
    whitenings = np.split(p["covariance_whitening"].reshape(-1, len(x)), row_stops)[:-1]
    for (low, high), whitening in zip(
        p["covariance_bands"].reshape(-1, 2), whitenings, strict=True
    ):
        whitened = whitening @ spectra[:, (frequencies > low) & (frequencies <= high)]
        matrix, identity = (whitened @ whitened.conj().T).real, np.eye(len(whitening))
        shrinkage = p["covariance_shrinkage"]
        matrix = (1 - shrinkage) * matrix + shrinkage * np.trace(matrix) / len(matrix) * identity
        yield (logm(matrix) * np.where(identity, 1, np.sqrt(2)))[np.triu_indices(len(matrix))]


def evaluate_case(p, case):
    """For a case without gaps or preprocessing, and a model with one head and every family."""
    x = (case - p["channel_offsets"][:, None]) / p["channel_scales"][:, None]
    measures = np.concatenate(list(iter_measures(p, x))).astype(np.float32)
    knots = p["knots"].reshape(9, -1).T
    ranks = [np.interp(*pair, range(9)) for pair in zip(measures, knots, strict=True)]
    low, high = knots[:, 0], knots[:, -1]
    excess = (measures - measures.clip(low, high)) / (high - low)
    ranks += 8 * excess.clip(-p["rank_overshoot"], p["rank_overshoot"])
    row = np.concatenate([*iter_state_features(p, x), ranks, *iter_covariance_features(p, x)])
    row = np.nan_to_num((row - p["column_means"]) * p["column_scales"])
    outputs = p["weights"].reshape(-1, len(row)) @ row + p["biases"]
    if p["task"] == 0:
        return np.exp(outputs) / np.exp(outputs).sum()
    if p["task"] == 1:
        return outputs * p["target_scale"]
    return [(row @ row - outputs @ outputs) * min(x.shape[1] / p["min_length"], 1)]
