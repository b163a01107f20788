"""Changes the sampling rate of a stream."""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import override

import numpy as np

from fracspan._data.chunks import CHUNK_VALUE_COUNT, split_chunks
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelSchema, require_rate
from fracspan._preprocessing.missing_values import estimate_offset
from fracspan._preprocessing.pipeline import Chunks, Step, Warn
from fracspan._utils.dependencies import require_extra
from fracspan._utils.errors import UsageError
from fracspan._utils.typing import Float64Array

_MAX_RATIO_TERM = 100_000


@dataclass(frozen=True)
class Resample(Step):
    """Gives the result of `scipy.signal.resample_poly` on each whole segment. Gaps stay local."""

    has_memory = True
    rate: float

    def _get_factors(self, schema: ChannelSchema) -> tuple[int, int]:
        """Return the upsampling and downsampling factors."""
        input_rate = require_rate(schema.rate, "`resample=`")
        low, high = sorted((input_rate, self.rate))
        if high / low > _MAX_RATIO_TERM:
            raise UsageError(
                f"cannot be resampled from {input_rate:g} to {self.rate:g} Hz: "
                f"the rates are too far apart (a ratio above {_MAX_RATIO_TERM:,})",
                "resampling-ratio",
            )
        small, large = Fraction(low / high).limit_denominator(_MAX_RATIO_TERM).as_integer_ratio()
        return (small, large) if self.rate < input_rate else (large, small)

    @override
    def get_output_schema(self, schema: ChannelSchema) -> ChannelSchema:
        return replace(schema, rate=self.rate)

    @override
    def apply(self, recording: Recording) -> Recording:
        up, down = self._get_factors(recording.schema)
        if up == down:
            return recording.derive(rate=self.rate)
        edges = pairwise((0, *recording.boundaries))
        boundaries = accumulate(-((start - stop) * up // down) for start, stop in edges)
        return (
            super().apply(recording).derive(length=None, seekable=False, boundaries=(*boundaries,))
        )

    @override
    def transform(self, schema: ChannelSchema, chunks: Chunks, warn: Warn) -> Chunks:
        with require_extra("io"):
            from scipy.signal import firwin, resample_poly

        up, down = self._get_factors(schema)
        half_length = 10 * max(up, down)
        taps = firwin(2 * half_length + 1, 1 / max(up, down), window=("kaiser", 5.0))
        # Blocks start at multiples of `down`, where an input and an output sample coincide.
        margin = down * (half_length // (up * down) + 3)
        buffer: Float64Array | None = None
        offsets = np.zeros((1, 1))
        context_length = 0  # Samples at the front of `buffer` whose output was already yielded.

        def resample_block(block: Float64Array, stop: int | None) -> Float64Array:
            # The filter's phases differ slightly in gain, which would turn an offset into a ripple.
            output: Float64Array = resample_poly(block - offsets, up, down, 1, taps, "edge")
            output += offsets
            output_stop = None if stop is None else stop * up // down
            return output[:, context_length * up // down : output_stop]

        for chunk in split_chunks(chunks):
            chunk = np.where(np.isfinite(chunk), chunk, np.nan)
            if buffer is None:
                offsets = np.array([[estimate_offset(series)] for series in chunk])
            buffer = chunk if buffer is None else np.hstack([buffer, chunk])
            max_length = down * max(1, CHUNK_VALUE_COUNT // (len(buffer) * max(up, down)))
            while context_length < (
                stop := min((buffer.shape[1] - margin) // down * down, context_length + max_length)
            ):
                yield resample_block(buffer[:, : stop + margin], stop)
                context_length = min(stop, margin)
                buffer = buffer[:, stop - context_length :]
        if buffer is not None:
            yield resample_block(buffer, None)
