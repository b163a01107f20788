import os
import shutil
import subprocess
import sys
from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import pytest
import scipy.io
import soundfile
from numpy.testing import assert_allclose

import fracspan as fs
from fracspan._jobs import windowing


def assert_values(table, expected):
    assert_allclose(
        table.iloc[:, 2:].to_numpy(float), np.atleast_2d(expected), rtol=1e-12, atol=1e-14
    )


def test_edf_with_window_in_seconds(run_executable, data):
    path = data / "chbmit" / "chb01_03_Seizure.edf"
    x = np.array([signal.data for signal in edfio.read_edf(path).signals])
    result = run_executable("features", path, "--window", "4s", "--step", "2000ms")
    assert (result.status, result.err) == (0, "")
    assert list(result.table) == ["source", "start", *fs.mtecm_feature_names(23)]
    assert list(result.table.start) == list(range(0, x.shape[1] - 1023, 512))
    assert_values(result.table, fs.mtecm_features(fs.windows(x, 1024, 512)))


def test_matlab_channels_selected_by_pattern(run_cli, data):
    paths = [data / "formats" / name for name in ("97.mat", "105.mat")]
    result = run_cli("features", *paths, "--channels", "*DE_time")
    names = ["X097_DE_time", "X105_DE_time"]
    signals = [scipy.io.loadmat(path)[name].T for path, name in zip(paths, names, strict=True)]
    assert_values(result.table, [fs.mtecm_features(x) for x in signals])


def test_labelled_set_gives_one_row_per_case(run_cli, data):
    path = data / "formats" / "Coffee_TRAIN.tsv"
    table = run_cli("features", path, "--with-label").table
    expected = np.loadtxt(path)
    assert list(table.source) == [f"{path}#{case}" for case in range(28)]
    assert list(table.pop("label")) == list(expected[:, 0])
    assert_values(table, fs.mtecm_features(expected[:, None, 1:]))


def test_spreadsheet_export_is_read(run_cli):
    x = np.random.default_rng(1).normal(size=(2, 300))
    frame = pd.DataFrame({"Zeit (s)": np.arange(300) / 50, "a": x[0], "b": x[1]})
    text = "Pump 3\r\n\r\n" + frame.to_csv(sep=";", decimal=",", lineterminator="\r\n") + ";;;\r\n"
    Path("a.csv").write_bytes(text.encode("utf-8-sig"))
    result = run_cli("features", "a.csv", "--window", "2s", "--start-in", "seconds")
    assert "Zeit (s) (time)" in result.err
    assert list(result.table.start) == [0, 2, 4]
    assert_values(result.table, fs.mtecm_features(fs.windows(x, 100)))


def test_every_sample_file_is_read(run_cli, data):
    result = run_cli("features", data / "formats")
    assert result.status == 0
    sources = {Path(source.partition("#")[0]) for source in result.table.source}
    assert sources == set((data / "formats").iterdir())


def test_flags_reach_the_measures(run_cli, save_samples):
    x = save_samples("a.npy")
    flags = ["--alpha", "0.1,0.5", "--m", 3, "--classes", 3, "--spans", "1,4", "--per-channel"]
    table = run_cli("features", "a.npy", *flags, "--option", "amplitude=variance").table
    options = {"m": 3, "classes": 3, "spans": (1, 4), "per_channel": True, "amplitude": "variance"}
    assert_values(table, fs.mtecm_features(x, alpha=(0.1, 0.5), **options))


def test_other_feature_sets(run_cli, save_samples):
    x = save_samples("a.npy", 600)
    table = run_cli(
        "features", "a.npy", "--set", "sample_entropy,skewness", "--option", "r=0.3"
    ).table
    assert_values(table, [fs.sample_entropy(x, r=0.3), fs.skewness(x)])
    table = run_cli("features", "a.npy", "--set", "cmfts", "--window", 300).table
    assert list(table)[2:] == list(fs.CMFTS_NAMES)
    assert_values(table, fs.cmfts(fs.windows(x, 300)))


@pytest.mark.parametrize("step", [37, 100, 450])
def test_sharded_file_equals_whole_file(run_cli, save_samples, monkeypatch, step):
    x = save_samples("a.npy", (2, 20_000))
    whole = run_cli("features", "a.npy", "--window", 100, "--step", step)
    assert_values(whole.table, fs.mtecm_features(fs.windows(x, 100, step)))
    monkeypatch.setattr(windowing, "SHARD_VALUE_COUNT", 1000)
    assert run_cli("features", "a.npy", "--window", 100, "--step", step) == whole


def test_gap_affects_only_its_window(run_cli, save_samples):
    x = save_samples("a.npy", 400)
    x[150] = np.nan
    save_samples("a.csv", values=x, header=["x"])
    result = run_cli("features", "a.csv", "--window", 100)
    assert list(result.table.within_1.isna()) == [False, True, False, False]
    assert result.status == 0
    assert result.err.count("\n") == 1
    assert "a.csv: NaN in 1 of 4 rows" in result.err


def test_resample_removes_rate_warning(run_cli, save_samples):
    for rate in (100, 400):
        soundfile.write(f"{rate}.wav", save_samples("x.npy", 4 * rate) / 9, rate)
    assert "not comparable" in run_cli("features", "*.wav").err
    result = run_cli("features", "*.wav", "--resample", 100, "--window", "1s")
    assert (len(result.table), result.err) == (8, "")


def test_inputs_are_ordered_and_deduplicated(run_cli, save_samples):
    for name in ("d/b.npy", "d/a/z.npy", "d/a.npy", "d/.hidden.npy", "first.npy"):
        save_samples(name)
    Path("d/README.txt").write_text("About these files")
    Path("d/photo.jpg").write_text("x")
    result = run_cli("features", "first.npy", "d", "d/**/*.npy")
    assert list(result.table.source) == ["first.npy", "d/a/z.npy", "d/a.npy", "d/b.npy"]
    assert result.status == 0
    assert "photo.jpg" in result.err


def test_columns_are_matched_by_channel_name(run_cli, save_samples):
    x = save_samples("1.csv", header=["a", "b"])
    save_samples("2.csv", values=x[::-1], header=["b", "a"])
    save_samples("3.csv", values=x, header=["a", "c"])
    result = run_cli("features", ".", "--set", "skewness")
    a, b = fs.skewness(x)
    assert_values(result.table, [[a, b, np.nan], [a, b, np.nan], [a, np.nan, b]])
    assert "differ in their channels" in result.err


def test_failed_files_are_reported_and_others_processed(run_cli, save_samples):
    save_samples("d/good.npy")
    save_samples("d/short.npy", (2, 50))
    Path("d/empty.edf").touch()
    save_samples("d/late.csv", header=["a", "b"])
    with Path("d/late.csv").open("a") as file:
        file.write("1.5,oops\n")
    result = run_cli("features", "d", "absent.npy", "no*.wav", "--window", "100")
    assert result.status == 1
    assert set(result.table.source) == {"d/good.npy"}
    lines = result.err.splitlines()
    for name in ("absent.npy", "no*.wav", "empty.edf", "late.csv", "short.npy"):
        assert sum(name in line for line in lines) == 1
    assert lines[5:] == ["fracspan: 5 of 6 files failed"]


def test_run_without_rows_keeps_previous_output(run_cli, save_samples):
    save_samples("a.npy", 5)
    Path("out.csv").write_text("source,start,rms\n")
    result = run_cli("features", "a.npy", "-o", "out.csv")
    assert (result.status, Path("out.csv").read_text()) == (1, "source,start,rms\n")
    assert "has 5 samples" in result.err
    assert sorted(path.name for path in Path().iterdir()) == ["a.npy", "out.csv"]


@pytest.mark.parametrize("inputs", ["d/a.csv", "d", "d/*.csv", "link.csv"])
def test_input_is_not_replaced(run_cli, save_samples, inputs):
    save_samples("d/a.csv")
    Path("link.csv").symlink_to("d/a.csv")
    content = Path("d/a.csv").read_bytes()
    result = run_cli("features", inputs, "-o", "d/../d/a.csv")
    assert (result.status, Path("d/a.csv").read_bytes()) == (2, content)


def test_result_tables_in_directory_are_skipped(run_cli, save_samples, executable):
    save_samples("a.npy")
    for name in ("one.csv", "two.parquet", "three.tsv", "one.csv"):
        assert run_cli("features", ".", "-o", name).status == 0
    with Path("four.csv").open("w") as file:
        subprocess.run([executable, "features", "."], stdout=file, check=True)
    expected = pd.read_parquet("two.parquet")
    assert list(expected.source) == ["a.npy"]
    for table in (
        pd.read_csv("one.csv"),
        pd.read_csv("three.tsv", sep="\t"),
        pd.read_csv("four.csv"),
    ):
        pd.testing.assert_frame_equal(table, expected)


def test_formula_text_is_escaped_in_csv_only(run_cli, save_samples):
    names = ["+1.npy", "=SUM(1,2).npy", "@a.npy", 'a;=b "c".npy']
    for name in names:
        save_samples(name)
    result = run_cli("features", ".")
    assert list(result.table.source) == ["'" + name for name in names[:3]] + names[3:]
    assert '\n"a;' in result.out
    run_cli("features", ".", "-o", "out.parquet")
    assert list(pd.read_parquet("out.parquet").source) == names


@pytest.mark.skipif(sys.platform != "linux", reason="other systems reject such names")
def test_non_unicode_file_name_is_escaped(run_executable, save_samples):
    save_samples("a.npy")
    shutil.move("a.npy", os.fsdecode(b"caf\xe9.npy"))
    assert list(run_executable("features", ".").table.source) == ["caf\\udce9.npy"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--window", "0"], "--window"),
        (["--window", "4.5"], "--window"),
        (["--window", "5"], "at least 12"),
        (["--window", "4s"], "--rate"),
        (["--start-in", "seconds"], "--rate"),
        (["--step", "10"], "--window"),
        (["--set", "nonsense"], "nonsense"),
        (["--option", "colour=red"], "colour"),
        (["--m", "many"], "many"),
        (["--alpha", "7"], "alpha"),
        (["--channels", "5"], "no channel"),
        (["--delimiter", "ab"], "--delimiter"),
        (["-o", "out.xlsx"], ".parquet"),
        (["-o", "absent/out.csv"], "does not exist"),
    ],
)
def test_invalid_option_gives_one_error_line(run_cli, save_samples, flags, cause):
    save_samples("a.npy")
    result = run_cli("features", "a.npy", *flags)
    assert result.status != 0
    assert (result.out, result.err.count("\n")) == ("", 1)
    assert cause in result.err


def test_command_equals_extract(run_cli, save_samples):
    save_samples("d/a.npy", (2, 2000))
    Path("events.csv").write_text("Onset;Duration;Text\n4;4;=seizure\n")
    text = "band_power(bands={a: [2, 9], b: [9, 20]}), dfa"
    flags = [
        "--window",
        "4s",
        "--rate",
        "100",
        "--bandpass",
        "1,30",
        "--notch",
        "25",
        "--annotations",
        "events.csv",
    ]
    result = run_cli("features", "d", "--set", text, *flags, "--with-label", "annotations")
    options = {"rate": 100, "bandpass": (1, 30), "notch": 25, "annotations": "events.csv"}
    table = fs.extract("d", text, "4s", **options)
    assert list(result.table) == list(table)
    assert_allclose(result.table.iloc[:, 1:-1], table.iloc[:, 1:-1], rtol=1e-12)
    assert (result.table.label[1], table.label[1]) == ("'=seizure", "=seizure")


def test_preprocessing_and_table_flags_reach_extract(run_cli, save_samples):
    save_samples("sub-01_task-a_eeg.npy", (3, 2000))
    Path("events.csv").write_text("onset,duration,text\n4,0,T1\n9,0,T2\n12,0,T0\n")
    flags = "--rate 100 --window 2s --epochs T1,T2 --offset -0.5s --reference ch1,ch2 --reject 60"
    flags += " --annotations events.csv --set rms --long --with-metadata"
    actual = run_cli("features", "sub-01_task-a_eeg.npy", *flags.split()).table
    options = {"epochs": ["T1", "T2"], "offset": "-0.5s", "reference": ["ch1", "ch2"], "reject": 60}
    options |= {"annotations": "events.csv", "long": True, "with_metadata": True}
    expected = fs.extract("sub-01_task-a_eeg.npy", "rms", "2s", rate=100, **options)
    assert list(actual) == list(expected)
    assert "excluded 0 of 6" in expected.attrs["notes"][-1]
    assert actual.start.tolist() == [350] * 3 + [850] * 3
    assert_allclose(actual.value, expected.value)


def test_shell_pattern_after_output_flag_replaces_no_recording(run_cli, save_samples):
    save_samples("0.csv")
    save_samples("1.csv")
    content = Path("0.csv").read_bytes()
    result = run_cli("features", "-o", "0.csv", "1.csv")
    assert (result.status, Path("0.csv").read_bytes()) == (2, content)
    assert "--overwrite" in result.err
    assert run_cli("features", "-o", "0.csv", "1.csv", "--overwrite").status == 0
