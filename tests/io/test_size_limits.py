"""A small file that declares a huge size is rejected in little time and memory."""

import gzip
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pytest

CASES = Path(__file__).with_name("cases")

READ_WITH_MEMORY_LIMIT = """
import pathlib, resource, sys
from fracspan import io
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        io.read(path).read()
    except io.ReadError as error:
        print(path.name, error.code, flush=True)
"""


def edit_case(name, *replacements):
    content = (CASES / name).read_bytes()
    for old, new in replacements:
        assert old in content
        content = content.replace(old, new, 1)
    return content


def write_oversized_files(directory):
    with (directory / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**11,)}
        np.lib.format.write_array_header_1_0(file, header)
    with zipfile.ZipFile(directory / "a.npz", "w") as archive:
        archive.write(directory / "a.npy", "a.npy")
    with h5py.File(directory / "a.h5", "w") as file:
        file.create_dataset("x", (10**12,), "f8", chunks=(1000,))
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["CA1000000"] = 1, 2
    workbook.save(directory / "a.xlsx")

    edf, pack = (CASES / "two_units.edf").read_bytes(), struct.pack
    late_record = (b"+3\x14\x14\0+3.75\x14", b"+9999999\x14\x14\0")
    empty_lines = gzip.compress(b"\n" * 2**22) * 600
    contents = {
        "a.edf": edf[:236] + b"99999999" + edf[244:],
        "b.edf": edf[:252] + b"9999" + edf[256:],
        "c.edf": edit_case("annotations.edf", (b"EDF+C", b"EDF+D"), late_record),
        "a.wav": edit_case("size_zero.wav", (b"data\0\0\0\0", b"data" + pack("<I", 2**32 - 2))),
        "b.mat": edit_case(
            "char_labels.mat", (pack("<3i", 4, 2, 32), pack("<3i", 2**30, 2**30, 32))
        ),
        "a.csv": b"time,x\n0,1\n1,3\n2,2\n3,5\n4,1\n5,2\n1e15,4\n",
        "a.csv.gz": gzip.compress(b"1" * 2**22) * 600,
        "b.csv.gz": gzip.compress(b"x\n1.5\n2.5\n") + empty_lines + gzip.compress(b"3\n"),
        "a.ts": b"@data\n" + b"1," * 50000 + b"1:" * 50000,
        "wfdb.hea": edit_case("wfdb.hea", (b"360 360", b"360 99999999999")),
        "wfdb.dat": bytes(1080),
        "a.tdms": edit_case("labview.tdms", (pack("<IQ", 1, 200), pack("<IQ", 1, 2**40))),
        "a.set": edit_case("eeglab.set", (pack("<2i", 2, 300), pack("<2i", 2**30, 2**30))),
    }
    for name, content in contents.items():
        (directory / name).write_bytes(content)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_oversized_files_are_rejected(tmp_path):
    write_oversized_files(tmp_path)
    command = [sys.executable, "-c", READ_WITH_MEMORY_LIMIT, tmp_path]
    codes = dict(map(str.split, subprocess.check_output(command, text=True).splitlines()))
    assert codes.keys() == {path.name for path in tmp_path.iterdir()}
    assert [name for name, code in codes.items() if code == "unexpected-reader-error"] == []
