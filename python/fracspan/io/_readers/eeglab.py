"""EEGLAB datasets, through MNE, which reads those in MATLAB 7.3 form with pymatreader."""

from pathlib import Path

from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._utils.dependencies import require_extra
from fracspan._utils.errors import FormatError
from fracspan.io._readers.matlab import is_hdf5_based
from fracspan.io._readers.mne_loader import open_loaded_object, use_mne


def open_eeglab(path: Path, options: ReadOptions) -> list[Source]:
    """Open a .set file, continuous or in trials, with any .fdt file that it names."""
    if is_hdf5_based(path):
        with require_extra("formats"):
            import h5py  # noqa: F401
            import pymatreader  # noqa: F401
    with use_mne() as mne:
        try:
            try:
                dataset = mne.io.read_raw_eeglab(path)
            except TypeError:  # MNE's error for a dataset of several trials.
                dataset = mne.read_epochs_eeglab(path)
        except (ValueError, TypeError, AttributeError) as error:
            message = t"is truncated, corrupted or not an EEGLAB dataset ({error})"
            raise FormatError(message, "corrupted") from error
    return open_loaded_object(dataset)
