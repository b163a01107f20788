"""Writers of small recordings, and assertions on how they are read."""

from datetime import UTC, datetime

import edfio
import h5py
import numpy as np
import pytest

from fracspan import io

COUNTS = np.random.default_rng(0).integers(-900, 900, (2, 3000)).astype(float)
START_TIME = datetime(2024, 3, 5, 9, 30, tzinfo=UTC)


def assert_rejected(path, code, match="", **options):
    with pytest.raises(io.ReadError, match=f"{path.name}: .*{match}") as raised:
        io.read(path, **options).read()
    assert raised.value.code == code


def get_warning_codes(recording):
    return [item.code for item in recording.diagnostics if item.severity != "info"]


def truncate_file(path, byte_count):
    path.write_bytes(path.read_bytes()[:-byte_count])


def mask_samples(samples, start, stop):
    masked = samples.copy()
    masked[:, start:stop] = np.nan
    return masked


def write_edf(path, names=("Fz", "Cz"), annotations=(), start_time=None, has_date=True):
    """Write 30 s of `COUNTS` at 100 Hz, or only annotations if `names` is empty."""
    path.parent.mkdir(parents=True, exist_ok=True)
    signals = [
        edfio.EdfSignal(COUNTS[index % 2], 100, label=name, physical_range=(-32768, 32767))
        for index, name in enumerate(names)
    ]
    edfio.Edf(
        signals,
        annotations=[edfio.EdfAnnotation(*item) for item in annotations] or None,
        starttime=start_time and start_time.time(),
        recording=edfio.Recording(startdate=start_time.date() if start_time and has_date else None),
    ).write(path)
    return path


def write_matlab_hdf5(path, variables, version="7.3"):
    """Write arrays as MATLAB 7.3 does. A value may be a pair of an array and its attributes."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            values, attributes = value if isinstance(value, tuple) else (value, {})
            file[name] = np.atleast_2d(values).T
            file[name].attrs.update({"MATLAB_class": np.bytes_("double")} | attributes)
    with path.open("r+b") as file:
        file.write(f"MATLAB {version} MAT-file".encode().ljust(124) + b"\0\2IM")
    return path
