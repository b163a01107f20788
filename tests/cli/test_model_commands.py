from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fracspan as fs

RATE = 64


def write_eeg(name, seed, seizures, unit="uV", order=1, rate=RATE):
    """Save a minute of noise, with a 5 Hz rhythm on one channel during each seizure."""
    time = np.arange(60 * RATE) / RATE
    x = np.random.default_rng(seed).normal(size=(2, len(time)))
    for onset, duration in seizures:
        x[0] += 4 * np.sin(10 * np.pi * time) * (time >= onset) * (time < onset + duration)
    x = x * {"uV": 1, "mV": 1e-3}[unit]
    signals = [
        edfio.EdfSignal(values, rate, label=label, physical_dimension=unit)
        for values, label in zip(x, ["Fz", "Cz"], strict=True)
    ]
    other = edfio.EdfSignal(np.arange(len(time) // rate * 2.0), 2, label="pulse")
    annotations = [edfio.EdfAnnotation(onset, duration, "seizure") for onset, duration in seizures]
    edfio.Edf([*signals[::order], *[other] * (order < 0)], annotations=annotations).write(name)


@pytest.fixture
def trained_model(run_cli):
    write_eeg("old.edf", 0, [(10, 10), (40, 8)])
    result = run_cli(
        "train", "old.edf", "--label", "annotations", "--window", "2s", "-o", "a.fracspan"
    )
    assert "30 windows: background (21), seizure (9)" in result.err


def test_predict_finds_event_in_any_unit_and_channel_order(run_cli, trained_model):
    write_eeg("new.edf", 1, [(20, 6)])
    write_eeg("odd.edf", 1, [(20, 6)], "mV", -1)
    windows = run_cli("predict", "a.fracspan", "new.edf", "odd.edf").table
    assert " ".join(windows) == "source start end label probability p_background p_seizure note"
    assert_allclose(windows.p_seizure[30:], windows.p_seizure[:30], atol=0.01)
    events = run_cli("predict", "a.fracspan", "new.edf", "odd.edf", "--events").table
    assert events.iloc[:, 1:5].values.tolist() == [[20, 6, 22, "seizure"]] * 2
    assert events.equals(fs.find_events(windows))


def test_constant_sensor_gives_unknown_label_and_no_event(run_cli, trained_model):
    np.save("dead.npy", np.zeros((2, 256)))
    result = run_cli("predict", "a.fracspan", "dead.npy")
    assert list(result.table.label) == ["unknown"] * 2
    assert "Fz" in result.table.note[0] and "flat" in result.err
    assert run_cli("predict", "a.fracspan", "dead.npy", "--events").table.empty


def test_plot_shows_events_and_annotations(run_cli, trained_model):
    write_eeg("new.edf", 1, [(20, 7)])
    _, _, events = fs.plot.recording("new.edf", model=fs.load("a.fracspan"))
    annotated, detected = (bars.get_paths()[0].get_extents() for bars in events.collections)
    assert (annotated.x0, annotated.x1, detected.x0) == (20, 27, 20)
    assert run_cli("plot", "new.edf", "--model", "a.fracspan", "-o", "a.png").status == 0
    assert Path("a.png").stat().st_size


def test_novelty_trains_on_unannotated_windows(run_cli):
    write_eeg("old.edf", 0, [(10.5, 10)])
    write_eeg("new.edf", 1, [(20, 6)])
    command = ["old.edf", "--task", "novelty", "--label", "annotations", "--window", "1s"]
    assert "49 windows" in run_cli("train", *command, "-o", "a.fracspan").err
    events = run_cli("predict", "a.fracspan", "new.edf", "--events", "--min-duration", "3s").table
    assert events.iloc[:, 1:5].values.tolist() == [[20, 6, 21, "alarm"]]


def test_regression_reads_targets_from_table(run_cli, save_samples):
    gains = np.linspace(1, 4, 16)
    for number, gain in enumerate(gains):
        save_samples(f"d/{number}.npy", values=gain * save_samples("x.npy", 300 + 10 * number))
    targets = pd.DataFrame({"File": range(16), "Gain": gains})
    targets.to_csv("gains.csv", sep=";", decimal=",", index=False)
    run_cli("train", "d", "--task", "regress", "--label", "gains.csv", "-o", "a.fracspan")
    table = run_cli("predict", "a.fracspan", "d/2.npy", "d/13.npy").table
    assert list(table.end) == [300, 300]
    assert_allclose(table.label, gains[[2, 13]], atol=0.2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("predict old.edf old.edf", "old.edf"),
        ("predict a.fracspan slow.edf", "--resample 32"),
        ("predict a.fracspan old.edf --channels Cz", "lacks the channel Fz"),
        ("predict a.fracspan old.edf --merge-gap 2", "need --events"),
        ("plot old.edf --model a.fracspan --window 9 -o a.png", "drop --set and --window"),
        ("train old.edf -o old.edf", "must end in"),
        ("train old.edf --label annotations -o b.fracspan", "needs --window"),
        ("train old.edf slow.edf --task novelty -o b.fracspan", "--resample"),
        ("train old.edf absent.edf --task novelty -o b.fracspan", "no model was fitted"),
        ("train old.edf --task regress -o b.fracspan", "not a plain number"),
        ("train old.edf --false-alarms 0.1 -o b.fracspan", "not an option of --task classify"),
    ],
)
def test_commands_reject_invalid_arguments(run_cli, trained_model, arguments, cause):
    write_eeg("slow.edf", 1, [], rate=32)
    result = run_cli(*arguments.split())
    assert result.status != 0
    assert cause in result.err
    assert not Path("b.fracspan").exists()
