"""Annotations from a trigger channel."""

from collections.abc import Iterable

import numpy as np

from fracspan._data.annotations import Annotation
from fracspan._utils.typing import Float64Array

_CODE_MASK = 0xFFFF  # BioSemi stores the amplifier's state in the higher bits.
_HIGH_BYTE_MASK = 0xFF00


def find_triggers(chunks: Iterable[Float64Array], rate: float) -> list[Annotation]:
    """Return an annotation for each run of one nonzero code, or none for an analog channel."""
    run_starts, run_codes, length, previous_code = [], [], 0, -1
    for chunk in chunks:
        values = np.nan_to_num(chunk[0], posinf=0, neginf=0)
        if (values % 1).any():
            return []
        codes = values.astype(np.int64) & _CODE_MASK
        changes = np.flatnonzero(np.diff(codes, prepend=previous_code))
        run_starts.append(changes + length)
        run_codes.append(codes[changes])
        length, previous_code = length + len(codes), codes[-1]
    starts, codes = np.concatenate(run_starts), np.concatenate(run_codes)
    # The unconnected inputs of an 8-bit trigger cable stay high.
    codes &= ~(np.bitwise_and.reduce(codes) & _HIGH_BYTE_MASK)
    is_trigger = codes != 0
    is_trigger[0] &= len(codes) > 1 and codes[1] == 0  # Otherwise it is the idle level.
    runs = np.c_[starts, np.diff(starts, append=length), codes][is_trigger].tolist()
    return [Annotation(start / rate, count / rate, str(code)) for start, count, code in runs]
