"""The public functions that open a file."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracspan._data.recording import Recording
from fracspan._input.options import ReadOptions
from fracspan._input.recordings import build_recording
from fracspan._utils.errors import ReadError, wrap_read_errors
from fracspan.io._source_file import open_sources


def open_recordings(path: Path, name: str, options: ReadOptions) -> list[Recording]:
    """Open the recordings at `path`, which is called `name` in messages and tables."""
    with wrap_read_errors(name):
        return [build_recording(name, source, options) for source in open_sources(path, options)]


def read_all(
    path: str | os.PathLike[str],
    *,
    channels: str | int | Iterable[str | int] | None = None,
    rate: float | None = None,
    resample: float | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    layout: str | None = None,
    encoding: str | None = None,
    missing: float | Iterable[float] | None = None,
    id: str | bool | None = None,
    time: str | bool | None = None,
) -> list[Recording]:
    """Open every recording of a file: one, or one for each case of a set or id of a table.

    Parameters
    ----------
    path : path-like
        A file in one of the formats of `SUFFIXES`.
    channels : str, int or a sequence of them, optional
        Names, patterns such as ``"*_DE_time"``, or numbers from 1. By default, all channels
        except those that contain time, an index, annotations or rpm, or are marked as bad.
    rate : float, optional
        The sampling rate in Hz, for a file that has none.
    resample : float, optional
        Resample every channel to this rate, with a low-pass polyphase filter.
    delimiter, decimal : str, optional
        The separator (``" "`` for runs of white space) and decimal mark of a text table.
    header : int, optional
        The line of a text table that names the columns, counted from 1, or 0 for none.
    layout : {"columns", "rows", "labelled"}, optional
        Whether the channels of a table or matrix are its columns or its rows, or each line of
        text is a label and then a series. By default, time is the clearly longer axis.
    encoding : str, optional
        The text encoding. By default, UTF-8, UTF-16 or Windows-1252 is detected.
    missing : float or sequence of float, optional
        The values that stand for a gap, or False for none. By default the usual fill values,
        such as -9999, where they lie far outside the signal.
    id, time : str, optional
        The column of a table that identifies its recordings, and its time column.
        By default, both are inferred. ``"none"`` or False selects no column.

    Returns
    -------
    list of Recording

    Raises
    ------
    ReadError
        If the file is missing, corrupted or ambiguous.
    """
    options = ReadOptions.from_keywords(
        channels=channels,
        rate=rate,
        resample=resample,
        delimiter=delimiter,
        decimal=decimal,
        header=header,
        layout=layout,
        encoding=encoding,
        missing=missing,
        id=id,
        time=time,
    )
    return open_recordings(Path(path).absolute(), os.fspath(path), options)


def read(path: str | os.PathLike[str], **options: Any) -> Recording:
    """Open a file that contains one recording.

    Parameters
    ----------
    path : path-like
    **options
        As for `read_all`.

    Returns
    -------
    Recording

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from fracspan import io
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "pump.csv")
    ...     _ = path.write_text("time (s);flow\\n0;1,5\\n0,1;2,5\\n0,2;\\n0,3;4\\n")
    ...     recording = io.read(path)
    ...     recording.channel_names, recording.rate, recording.read().tolist()
    (['flow'], 10.0, [[1.5, 2.5, nan, 4.0]])
    """
    recordings = read_all(path, **options)
    if len(recordings) > 1:
        noun = "cases" if recordings[0].part == "0" else "recordings"
        message = f"contains {len(recordings)} {noun}: use read_all or read_labelled"
        raise ReadError(message, "multiple-recordings", os.fspath(path))
    return recordings[0]


def read_labelled(
    path: str | os.PathLike[str], **options: Any
) -> tuple[NDArray[np.float64] | list[NDArray[np.float64]], NDArray[np.str_]]:
    """Read a labelled set, such as a UCR ``.tsv`` or a ``.ts`` file, as the estimators take it.

    Parameters
    ----------
    path : path-like
    **options
        As for `read_all`. A text table is taken as labelled whatever its name.

    Returns
    -------
    cases : ndarray or list of ndarray
        (cases, channels, time), or a list of (channels, time) if the lengths differ.
    labels : ndarray of str
    """
    recordings = read_all(path, **{"layout": "labelled", **options})
    if any(recording.label is None for recording in recordings):
        raise ReadError("contains no labels", "missing-labels", os.fspath(path))
    cases = [recording.read() for recording in recordings]
    labels = np.array([recording.label for recording in recordings])
    return np.stack(cases) if len({case.shape for case in cases}) == 1 else cases, labels
