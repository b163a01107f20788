import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fracspan import io

SETTINGS = "#note\n@problemName x\n@dimensions 2\n@classLabel true Up down\n@data\n"


def test_read_labelled_reads_ucr_table(data, tmp_path):
    path = data / "formats" / "Coffee_TRAIN.tsv"
    expected = np.loadtxt(path)
    cases, labels = io.read_labelled(path)
    assert_array_equal(cases[:, 0], expected[:, 1:])
    assert_array_equal(labels.astype(int), expected[:, 0])

    # The older archive has spaces, and labels in exponent form.
    np.savetxt(tmp_path / "renamed.txt", expected)
    assert [case.label for case in io.read_all(tmp_path / "renamed.txt")] == list(labels)


def test_padding_is_removed(data):
    path = data / "formats" / "PickupGestureWiimoteZ_TRAIN.tsv"
    lengths = np.isfinite(np.loadtxt(path)[:, 1:]).sum(axis=1)
    assert [case.length for case in io.read_all(path)] == list(lengths)


def test_read_labelled_reads_uea_sets(data):
    cases, labels = io.read_labelled(data / "formats" / "BasicMotions_TRAIN.ts")
    assert cases.shape == (40, 6, 100)
    assert cases[0, 0, 2] == -0.903497
    assert set(labels) == {"Standing", "Running", "Walking", "Badminton"}
    cases, labels = io.read_labelled(data / "formats" / "JapaneseVowels_TEST.ts")
    lengths = [case.shape[1] for case in cases]
    assert (len(cases), len(set(labels)), min(lengths), max(lengths)) == (370, 9, 7, 29)


def test_signal_file_named_like_set_is_not_labelled(tmp_path):
    values = np.random.default_rng(0).normal(size=(200, 20))
    np.savetxt(tmp_path / "motor_test.tsv", values, delimiter="\t")
    assert_array_equal(io.read(tmp_path / "motor_test.tsv").read(), values.T)


def test_ambiguous_label_column_is_rejected(tmp_path):
    values = np.random.default_rng(0).normal(size=(200, 20))
    values[:, 0] = np.arange(200) % 2
    np.savetxt(tmp_path / "a.tsv", values, delimiter="\t")
    with pytest.raises(io.ReadError, match="layout='labelled'"):
        io.read_all(tmp_path / "a.tsv")
    assert len(io.read_all(tmp_path / "a.tsv", layout="labelled")) == 200


def test_invalid_cell_in_first_case_is_rejected(tmp_path):
    (tmp_path / "a_TRAIN.tsv").write_text("1\tabout 2" + "\t0.5" * 9 + ("\n1" + "\t0.5" * 10) * 3)
    with pytest.raises(io.ReadError, match="line 1: 'about 2'"):
        io.read_all(tmp_path / "a_TRAIN.tsv")


def test_ts_file_supports_gaps_letter_case_and_channel_selection(tmp_path):
    path = tmp_path / "a.ts"
    path.write_text(SETTINGS + "1,?,3:4, 5,6:up\n\n7,8:9,10:down\n", encoding="utf-16")
    first, second = io.read_all(path, channels=[2, 1])
    assert (first.label, second.label, second.name) == ("Up", "down", f"{path}#1")
    assert_array_equal(first.read(), [[4, 5, 6], [1, np.nan, 3]])
    with pytest.raises(io.ReadError, match="2 cases"):
        io.read(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SETTINGS, "no cases"),
        (SETTINGS + "1,2:3,4:Up\n1,2:3", "line 7 ends in '3'"),
        (SETTINGS + "1,2", "line 6 has no label"),
        (SETTINGS + "1,2:Up", "1 channels, not 2"),
        (SETTINGS + "1,x:3,4:Up", "line 6: 'x'"),
        (SETTINGS + "1,1_0:3,4:Up", "line 6: '1_0'"),
        ("@seriesLength 3\n@data\n1,2,3\n1,2", "2 samples, not 3"),
        ("@timeStamps true\n@data\n(0,1)", "timestamps"),
        ("export const x = 1;", "line 1 is neither"),
        ("@problemName x", "no @data"),
    ],
)
def test_invalid_ts_file_is_rejected(tmp_path, text, cause):
    (tmp_path / "a.ts").write_text(text)
    with pytest.raises(io.ReadError, match=cause):
        io.read_all(tmp_path / "a.ts")
