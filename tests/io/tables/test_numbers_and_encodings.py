import bz2
import gzip
import lzma
import zipfile
from compression import zstd

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fracspan import io

X = np.random.default_rng(0).normal(size=5000).round(3)
BODY = "".join(f"{x},{-x}\n" for x in X)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('a,b\n"1,025.5",1\n998.25,2\n"-1,234,567.0",4\n', {}),
        ("a;b\n1.025,5;1\n998,25;2\n-1.234.567,0;4\n", {}),
        ("a;b\n1 025,5;1\n998,25;2\n−1\u202f234\u202f567;4\n", {}),
        ("a\tb\n1'025.5\t1\n998.25\t2\n-1'234'567\t4\n", {}),
        ("a\n1,025.5\n998.25\n-1,234,567.0\n", {}),
    ],
)
def test_thousands_separators_are_parsed(read, text, options):
    assert read(text, **options).read()[0].tolist() == [1025.5, 998.25, -1234567]


@pytest.mark.parametrize(("separator", "other"), [",.", ".,"])
@pytest.mark.parametrize("preceding_count", [0, 3000])
def test_ambiguous_decimal_separator_is_rejected(
    read, block_length, separator, other, preceding_count
):
    text = (
        "a;b\n"
        + "998;7\n12;3\n" * preceding_count
        + f"1{separator}025;3\n998;1\n2{separator}310;5\n"
    )
    with pytest.raises(io.ReadError, match="decimals or thousands"):
        read(text).read()
    assert read(text, decimal=other).read()[0, -3:].tolist() == [1025, 998, 2310]
    assert read(text, decimal=separator).read()[0, -3:].tolist() == [1.025, 998, 2.31]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_non_ascii_text_in_last_rows_is_decoded(read, block_length, encoding):
    recording = read(f"a,b,note\n{BODY}1,2,côte\n1,2,cète €\n", encoding, rate=1)
    assert [event.text for event in recording.annotations] == ["côte", "cète €"]


def test_encoding_option_overrides_detection(read):
    assert read("Канал,b\n" + BODY, "cp1251", encoding="cp1251").channel_names[0] == "Канал"
    with pytest.raises(io.ReadError, match="not all utf-8 text: set `encoding=`"):
        read("Höhe,b\n" + BODY, "cp1252", encoding="utf-8")
    with pytest.raises(ValueError, match="names no encoding"):
        read(BODY, encoding="morse")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_quoted_line_breaks_preserve_line_numbers(read, block_length, end):
    rows = [f'{x},"one, ""two""\n3,4\n\nfive",{-x}\n' for x in X[:1500]]
    text = ('"left\nside",remark,b\n' + "".join(rows)).replace("\n", end)
    assert read(text).channel_names == ["left side", "b"]
    assert_array_equal(read(text), [X[:1500], -X[:1500]])
    with pytest.raises(io.ReadError, match="line 6003: 'x'"):
        read(text + "1,,x\n").read()


def compress_zip(data, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", data)
    return path.read_bytes()


@pytest.mark.parametrize("extension", ["gz", "bz2", "xz", "zst", "zip"])
def test_compressed_table_is_read_and_truncation_is_rejected(tmp_path, block_length, extension):
    path, data = tmp_path / f"a.csv.{extension}", BODY.encode()
    module = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}.get(extension)
    compressed = module.compress(data) if module else compress_zip(data, path)
    path.write_bytes(compressed)
    assert_array_equal(io.read(path), [X, -X])
    path.write_bytes(compressed[:-40])
    with pytest.raises(io.ReadError, match="truncated or corrupted"):
        io.read(path).read()


@pytest.mark.parametrize("content", [bytes(range(256)) * 9, b'{"a": "b"}\n', b"%PDF-1.7\nno\n"])
def test_unknown_format_error_lists_formats(tmp_path, content):
    (tmp_path / "a.xyz").write_bytes(content)
    with pytest.raises(io.ReadError, match=r"in no format that fracspan reads: EDF, .*TDMS"):
        io.read(tmp_path / "a.xyz")


def test_nul_padding_is_stripped_from_labels(tmp_path):
    path = tmp_path / "events.csv"
    path.write_text("onset,duration,text\n1,2,fit\0\n" + "5,2,fit\n" * 20)
    assert {event.text for event in io.read_annotations(path)} == {"fit"}
