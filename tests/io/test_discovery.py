from pathlib import Path

import numpy as np
import pytest

import fracspan as fs
from fracspan import io
from fracspan._input.options import ReadOptions
from fracspan._utils.reporter import Reporter
from fracspan.io._discovery import find_inputs

CASES = Path(__file__).with_name("cases")


def discover_files(directory, contents, output=None):
    for name, text in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return find_inputs([str(directory)], output, Reporter())


@pytest.mark.filterwarnings("error")
def test_companion_files_are_not_inputs(tmp_path):
    names = "a.vhdr a.eeg a.vmrk b.hea b.dat b.atr c.hea c.mat d.set d.fdt e_1.hea e_1.dat f.mat"
    headers = {"e.hea": "e/1 1 9\ne_1 5\n", "g.hea": "g 1 9\nother.mat 16\n", "other.mat": "x"}
    headers |= {"h.vhdr": "DataFile=export.txt\n", "export.txt": "x"}
    files = discover_files(tmp_path, dict.fromkeys(names.split(), "x") | headers)
    expected = ["a.vhdr", "b.hea", "c.hea", "d.set", "e.hea", "f.mat", "g.hea", "h.vhdr"]
    assert [file.path.name for file in files] == expected
    for name in ("a.eeg", "b.atr", "e_1.dat", "other.mat", "export.txt"):
        (tmp_path / name).write_text("longer")
    assert "".join(file.path.stem for file in files if file.has_changed()) == "abegh"


@pytest.mark.parametrize("name", ["sub-1_channels.tsv", "sub-1_events.tsv", "participants.tsv"])
def test_sidecar_is_in_stat_signature_and_cannot_be_output(tmp_path, name):
    (before,) = discover_files(tmp_path, {"sub-1_eeg.edf": "x"})
    (after,) = discover_files(tmp_path, {name: "x"})
    assert before.stat_signature != after.stat_signature
    with pytest.raises(fs.UsageError) as raised:
        discover_files(tmp_path, {}, output=tmp_path / name)
    assert raised.value.code == "output-is-input"


@pytest.mark.parametrize("name", ["model.fracspan", "sub-01_task-rest_physio.tsv.gz"])
def test_skipped_file_gives_warning(tmp_path, name):
    with pytest.warns(UserWarning, match=name):
        (file,) = discover_files(tmp_path, {"a.edf": "x", name: "x"})
    assert file.path.name == "a.edf"


@pytest.mark.parametrize(
    "text", ["source,start,end,prediction\na.edf,0,9,x\n", "source\tonset\tduration\tdetected\n"]
)
def test_output_tables_are_skipped(tmp_path, text):
    (file,) = discover_files(tmp_path, {"a.csv": text})
    assert file.open(ReadOptions()) == []


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("time_jump.csv", ["gaps: 1, of 25 samples in all: 1.2 to 1.45 s", "line 122"]),
        (
            "event_rows.csv",
            ["start: 2024-03-05 09:30:00", "annotations: blink (2), jaw clench (1)"],
        ),
        ("wrapping_index.txt", ["rate: from the", "Sample Index ("]),
        ("two_units.edf", ["channels: Cz (uV), Cz copy (mV)", "rate: from the header"]),
        ("stacked.csv", ["1 channel of 30 to 60 samples at 100 Hz", "ids: 7, 8, 12"]),
        ("fill_9999.csv", ["gaps: 2, of 5 samples in all: 40 to 44, 150 to 151", "-9999"]),
    ],
)
def test_info_shows_each_decision(name, lines):
    text = io.info(CASES / name)
    assert [line for line in lines if line not in text] == []


def test_info_escapes_control_characters(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.eye(2, 9), channel_names=["a\x1b[31m", "b\nc"])
    assert r"channels: a\x1b[31m, b\nc" in io.info(tmp_path / "a.npz")
