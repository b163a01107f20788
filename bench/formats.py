"""A long recording in each format, and how the format's own library reads it."""

import gzip
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import edfio
import h5py
import mne
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.io
import soundfile
import wfdb
from nptdms import ChannelObject, TdmsFile, TdmsWriter
from python_calamine import CalamineWorkbook

CHANNELS, RATE = 23, 256
MINUTE = np.random.default_rng(0).normal(scale=0.1, size=(CHANNELS, 60 * RATE))
COUNTS = (MINUTE.T * 1000).astype("<i2")
NAMES = [f"E{number}" for number in range(CHANNELS)]
mne.set_log_level("error")


def _repeat(path: Path, minute: np.ndarray, minutes: int) -> None:
    with path.open("wb") as file:
        file.writelines([minute.tobytes()] * minutes)


def write_edf(path: Path, minutes: int) -> None:
    edf = path.suffix == ".edf"
    kind, signal = (edfio.Edf, edfio.EdfSignal) if edf else (edfio.Bdf, edfio.BdfSignal)
    signals = [signal(x, RATE, label=name) for x, name in zip(MINUTE, NAMES, strict=True)]
    content, header = kind(signals).to_bytes(), 256 * (CHANNELS + 1)
    with path.open("wb") as file:
        file.write(content[:236] + f"{60 * minutes:<8}".encode() + content[244:header])
        file.writelines([content[header:]] * minutes)


def write_npy(path: Path, minutes: int) -> None:
    header = {"descr": "<f8", "fortran_order": False, "shape": (CHANNELS, minutes * 60 * RATE)}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for channel in MINUTE:
            file.writelines([channel.tobytes()] * minutes)


def write_hdf5(path: Path, minutes: int) -> None:
    size = MINUTE.shape[1]
    with h5py.File(path, "w", userblock_size=512) as file:
        data = file.create_dataset("data", (minutes * size, CHANNELS), "f8", chunks=(256, CHANNELS))
        for minute in range(minutes):
            data[minute * size : (minute + 1) * size] = MINUTE.T
    if path.suffix == ".mat":
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file")


def write_wav(path: Path, minutes: int) -> None:
    with soundfile.SoundFile(path, "w", RATE, CHANNELS, "FLOAT") as file:
        for _ in range(minutes):
            file.write(MINUTE.T)


def write_parquet(path: Path, minutes: int) -> None:
    minute = pa.table(dict(zip(NAMES, MINUTE, strict=True)))
    pq.write_table(pa.concat_tables([minute] * minutes), path, use_dictionary=False)


def write_csv(path: Path, minutes: int) -> None:
    text = io.BytesIO()
    np.savetxt(text, MINUTE.T, "%.5f", ",")
    pack = gzip.compress if path.suffix == ".gz" else bytes
    with path.open("wb") as file:
        file.writelines(
            [pack(",".join(NAMES).encode() + b"\n"), *[pack(text.getvalue())] * minutes]
        )


def write_brainvision(path: Path, minutes: int) -> None:
    top = "Brain Vision Data Exchange {} File Version 1.0\n[Common Infos]\n"
    top += f"DataFile={path.stem}.eeg\n"
    path.with_suffix(".vmrk").write_text(top.format("Marker") + "[Marker Infos]\n")
    path.write_text(
        top.format("Header") + f"MarkerFile={path.stem}.vmrk\nDataFormat=BINARY\n"
        f"DataOrientation=MULTIPLEXED\nNumberOfChannels={CHANNELS}\nSamplingInterval={1e6 / RATE}\n"
        "[Binary Infos]\nBinaryFormat=INT_16\n[Channel Infos]\n"
        + "".join(f"Ch{number}={name},,0.1,uV\n" for number, name in enumerate(NAMES, 1))
    )
    _repeat(path.with_suffix(".eeg"), COUNTS, minutes)


def write_fif(path: Path, minutes: int) -> None:
    mne.io.RawArray(np.tile(MINUTE, minutes), mne.create_info(NAMES, RATE, "eeg")).save(path)


def write_eeglab(path: Path, minutes: int) -> None:
    names = np.array([(name,) for name in NAMES], [("labels", object)])
    sizes = {"nbchan": CHANNELS, "pnts": minutes * 60 * RATE, "trials": 1, "srate": RATE, "xmin": 0}
    metadata = sizes | {"data": f"{path.stem}.fdt", "chanlocs": names, "event": []}
    scipy.io.savemat(path, {"EEG": metadata}, appendmat=False)
    _repeat(path.with_suffix(".fdt"), MINUTE.T.astype("<f4"), minutes)


def write_wfdb(path: Path, minutes: int) -> None:
    sums = (COUNTS.sum(axis=0, dtype=int) * minutes).astype(np.int16)
    path.write_text(
        f"{path.stem} {CHANNELS} {RATE} {minutes * 60 * RATE}\n"
        + "".join(
            f"{path.stem}.dat 16 200/mV 16 0 {first} {total} 0 {name}\n"
            for name, first, total in zip(NAMES, COUNTS[0], sums, strict=True)
        )
    )
    _repeat(path.with_suffix(".dat"), COUNTS, minutes)


def write_tdms(path: Path, minutes: int) -> None:
    rows = zip(NAMES, MINUTE.astype(np.float32), strict=True)
    segment = [ChannelObject("group", name, values) for name, values in rows]
    with TdmsWriter(path) as file:
        for _ in range(minutes):
            file.write_segment(segment)


def write_workbook(path: Path, minutes: int) -> None:
    pd.DataFrame(np.tile(MINUTE, minutes).T, columns=NAMES).to_excel(path, index=False)


def _read_hdf5(path: Path) -> Any:
    with h5py.File(path) as file:
        return file["data"][()]


def _make_mne_reader(path: Path) -> Any:
    return mne.io.read_raw(path).get_data()


class Format(NamedTuple):
    write: Callable[[Path, int], None]
    library: str
    read: Callable[[Path], Any]
    is_chunked: bool = True


FORMATS = {
    ".edf": Format(write_edf, "edfio", lambda p: [s.data for s in edfio.read_edf(p).signals]),
    ".bdf": Format(write_edf, "edfio", lambda p: [s.data for s in edfio.read_bdf(p).signals]),
    ".vhdr": Format(write_brainvision, "MNE", _make_mne_reader),
    ".fif": Format(write_fif, "MNE", _make_mne_reader),
    ".set": Format(write_eeglab, "MNE", _make_mne_reader),
    ".hea": Format(write_wfdb, "wfdb", lambda p: wfdb.read_record(p, layout="expanded")),
    ".tdms": Format(
        write_tdms,
        "npTDMS",
        lambda p: [item[:].astype(float) for item in TdmsFile.read(p)["group"].channels()],
    ),
    ".h5": Format(write_hdf5, "h5py", _read_hdf5),
    ".mat": Format(write_hdf5, "h5py", _read_hdf5),
    ".npy": Format(write_npy, "NumPy", np.load),
    ".wav": Format(write_wav, "soundfile", soundfile.read),
    ".parquet": Format(write_parquet, "pandas", pd.read_parquet),
    ".csv": Format(write_csv, "pandas", pd.read_csv),
    ".csv.gz": Format(write_csv, "pandas", pd.read_csv),
    ".xlsx": Format(
        write_workbook,
        "calamine",
        lambda p: np.array(CalamineWorkbook.from_path(p).get_sheet_by_index(0).to_python()[1:]),
        is_chunked=False,
    ),
}
