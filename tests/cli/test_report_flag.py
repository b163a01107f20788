"""--report of the commands classify, predict and diagnose."""

from pathlib import Path

import pytest

DIAGNOSE = ("diagnose", "a.npy", "--orders", "3.6,5.4,2.4,0.4", "--rpm", 1800, "--rate", 12_000)


def read_report():
    return Path("r.html").read_text(encoding="utf-8")


def test_classify_reports_scores_and_predictions(run_cli, save_samples):
    for name in ("data/a/0", "data/a/1", "data/b/0", "data/b/1", "new"):
        save_samples(f"{name}.npy", 200)
    arguments = "classify", "data", "--set", "rms", "--predict", "new.npy"
    result = run_cli(*arguments, "--report", "r.html")
    assert result == run_cli(*arguments) and result.status == 0
    assert "Cross-validated scores" in read_report() and "1 new recording" in read_report()


def test_predict_reports_a_failed_input(run_cli, save_samples):
    save_samples("a.npy", 12_800)
    run_cli("train", "a.npy", "--task", "novelty", "--window", 128, "-o", "m.fracspan")
    result = run_cli("predict", "m.fracspan", "a.npy", "absent.npy", "--report", "r.html")
    assert result.status == 1 and len(result.table) == 100
    assert "<td>absent.npy</td>" in read_report()


def test_diagnose_writes_no_report_if_every_input_fails(run_cli, save_samples):
    assert run_cli(*DIAGNOSE, "--report", "r.html").status == 1 and not Path("r.html").exists()
    save_samples("a.npy", 12_000)
    assert run_cli(*DIAGNOSE, "--report", "r.html").status == 0
    assert "No fault was identified in 1 recording" in read_report()


@pytest.mark.parametrize("path", ["mine.html", "input.html", "absent/r.html", "a.npy", "-", ""])
def test_report_path_is_validated_before_the_work(path, run_cli, save_samples):
    save_samples("a.npy", 12_000)
    Path("mine.html").write_text("<p>Mine")
    Path("input.html").touch()
    before = {file: file.read_bytes() for file in Path().iterdir()}
    arguments = "diagnose", "input.html", *DIAGNOSE[1:], "-o", "out.csv", "--overwrite"
    assert run_cli(*arguments, "--report", path).status == 2
    assert {file: file.read_bytes() for file in Path().iterdir()} == before
