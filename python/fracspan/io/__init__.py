"""Readers for the file formats of EEG, ECG and vibration, and for arrays and tables."""

from fracspan._data.annotations import Annotation
from fracspan._data.recording import Recording
from fracspan._utils.errors import ReadError
from fracspan.io._annotation_sources import read_annotations
from fracspan.io._api import read, read_all, read_labelled
from fracspan.io._formats import SUFFIXES
from fracspan.io._info import info

__all__ = [
    "SUFFIXES",
    "Annotation",
    "ReadError",
    "Recording",
    "info",
    "read",
    "read_all",
    "read_annotations",
    "read_labelled",
]
