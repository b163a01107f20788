import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fracspan as fs
from fracspan._jobs.output import TABLE_SUFFIXES, validate_output_path

SAMPLES = np.random.default_rng(0).standard_normal(600)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_table(name, header):
    frame = pd.DataFrame({column: [1, 2] for column in header.split(",")})
    if name.endswith(".parquet"):
        frame.to_parquet(name)
    else:
        frame.to_csv(name, sep="\t" if name.endswith(".tsv") else ",", index=False)


@pytest.mark.parametrize("name", ["out.csv", "out.TXT", "out.tsv", "out.parquet"])
@pytest.mark.parametrize(
    "header",
    ["x,y", "source,onset,duration,text", "source,start,end,label", "source,start,Duration"],
)
def test_foreign_table_is_replaced_only_with_overwrite(name, header):
    save_table(name, header)
    content = Path(name).read_bytes()
    with pytest.raises(fs.UsageError) as raised:
        fs.extract(SAMPLES, "rms", output=name)
    assert (raised.value.code, Path(name).read_bytes()) == ("output-exists", content)
    fs.extract(SAMPLES, "rms", output=name, overwrite=True)
    fs.extract(SAMPLES, "rms", output=name, long=True)
    assert Path(name).read_bytes() != content


@pytest.mark.parametrize(
    "header",
    [
        "source,start,rms,label",
        "source,start,label,probability,note",
        "source,start,end,label,note",
        "source,start,end,label,strangeness,threshold,note",
        "source,onset,duration,detected,label,peak",
    ],
)
def test_result_table_may_be_replaced(header):
    save_table("out.csv", header)
    assert validate_output_path("out.csv", TABLE_SUFFIXES) == Path("out.csv").resolve()


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_edited_result_is_backed_up(name):
    fs.extract(SAMPLES, "rms", output=name)
    for number in (1, 2):
        edited = Path(name).read_bytes().replace(b"rms", b"RMS")  # The size stays the same.
        Path(name).write_bytes(edited)
        os.utime(name, (number, number))  # An arbitrary time has the checksum once in 10,000.
        with pytest.warns(UserWarning, match=f"{name}.{number}.bak"):
            fs.extract(SAMPLES, "rms", output=name)
        assert Path(f"{name}.{number}.bak").read_bytes() == edited != Path(name).read_bytes()


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_unedited_equal_or_overwritten_result_is_not_backed_up(name):
    fs.extract(SAMPLES, "rms", output=name)
    fs.extract(SAMPLES, "rms", 100, output=name)
    os.utime(name, (1, 1))
    fs.extract(SAMPLES, "rms", 100, output=name)
    os.utime(name, (1, 1))
    fs.extract(SAMPLES, "rms", output=name, overwrite=True)
    assert list(Path().iterdir()) == [Path(name)]


@pytest.mark.parametrize("annotations", ["events.csv", {"0": Path("link.csv")}])
def test_annotation_file_is_protected_even_if_fracspan_wrote_it(annotations):
    save_table("events.csv", "source,onset,duration,detected,label,peak")
    Path("link.csv").hardlink_to("events.csv")
    with pytest.raises(fs.UsageError) as raised:
        fs.extract(SAMPLES, "rms", 100, rate=100, annotations=annotations, output="events.csv")
    assert raised.value.code == "output-is-input"


def test_overwrite_replaces_input_after_reading_it():
    pd.DataFrame({"x": SAMPLES}).to_csv("a.csv", index=False)
    fs.extract("a.csv", "rms", output="a.csv", overwrite=True)
    assert pd.read_csv("a.csv").rms.tolist() == pytest.approx([fs.rms(SAMPLES)])


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.xlsx", "output-extension"),
        ("absent/a.csv", "output-directory"),
        ("d.csv", "output-not-file"),
    ],
)
def test_unwritable_output_is_rejected(name, code):
    Path("d.csv").mkdir()
    with pytest.raises(fs.UsageError) as raised:
        validate_output_path(name, TABLE_SUFFIXES)
    assert raised.value.code == code
