import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import fracspan as fs
from fracspan._cli import main
from support.reference import bearing_diagnosis as reference

RATE, RPM = 12_000, 1800
ORDERS = fs.compute_fault_orders(9, 7.94, 39.04)
PART_ORDERS = {"outer": ORDERS.bpfo, "inner": ORDERS.bpfi, "ball": 2 * ORDERS.bsf}
SCORE_COLUMNS = ["score_outer", "score_inner", "score_ball"]


def simulate_vibration(order=None, rpm=RPM, seconds=2, seed=0, shaft_amplitude=0.0):
    """Return noise, a resonance that impacts excite `order` times per turn, and shaft harmonics."""
    turns = np.arange(seconds * RATE) / RATE * rpm / 60
    samples = 0.3 * np.random.default_rng(seed).standard_normal(len(turns))
    samples += shaft_amplitude * sum(np.sin(2 * np.pi * k * turns) for k in range(1, 6))
    if order is not None:
        impacts = np.diff(np.floor(order * turns), prepend=0)
        samples += lfilter([4], [1, 0, 0.85], impacts)
    return samples


def diagnose(samples, orders=ORDERS, **options):
    return fs.diagnose_bearing(samples, orders, **{"rpm": RPM, "rate": RATE} | options)


def test_fault_orders_match_published_cwru_values():
    assert_allclose(ORDERS, [3.5848, 5.4152, 4.7135 / 2, 0.39828], rtol=3e-4)
    assert_allclose(fs.compute_fault_orders(10, 1, 4, 60), [4.375, 5.625, 1.96875, 0.4375])


@pytest.mark.parametrize("part", [*PART_ORDERS, None])
def test_diagnosis_and_scores_equal_reference(part):
    samples = simulate_vibration(PART_ORDERS.get(part))
    expected = reference.diagnose_bearing(samples, RATE, RPM / 60, **ORDERS._asdict())
    row = diagnose(samples).iloc[0]
    assert (row.diagnosis, expected.label) == (part or "no_evidence", part or "healthy")
    scores = [expected.evidence[name].score for name in PART_ORDERS]
    assert_allclose(row[SCORE_COLUMNS].astype(float), scores, atol=0.1)
    assert row["kurtosis"] == pytest.approx(expected.kurtosis, abs=0.02)
    if part:
        assert row.order == pytest.approx(PART_ORDERS[part], rel=2e-3)
        assert row.band_low < RATE / 4 < row.band_high


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_scores_do_not_depend_on_unit_or_offset(scale):
    samples = simulate_vibration(ORDERS.bpfo)
    actual, expected = (diagnose(x)[SCORE_COLUMNS] for x in (scale * (samples + 50), samples))
    assert_allclose(actual, expected, rtol=1e-5)


@pytest.mark.parametrize("speed_factor", [0.94, 1.05])
def test_wrong_speed_is_corrected_only_with_shaft_harmonics(speed_factor):
    rpm = RPM * speed_factor
    assert diagnose(simulate_vibration(ORDERS.bpfo, rpm)).diagnosis[0] == "undetermined"
    row = diagnose(simulate_vibration(ORDERS.bpfo, rpm, shaft_amplitude=0.1)).iloc[0]
    assert (row.diagnosis, row.rpm) == ("outer", pytest.approx(rpm, rel=5e-3))


def test_shaft_harmonics_are_not_a_fault():
    assert diagnose(simulate_vibration(1), (3.0, 5.0, 2.0, 0.375)).diagnosis[0] == "undetermined"


def test_excluded_interference_does_not_hide_or_imitate_a_fault():
    interference = simulate_vibration(107.3 / (RPM / 60), seed=1)
    assert diagnose(interference).diagnosis[0] == "outer"
    assert diagnose(interference, exclude=[53.65]).diagnosis[0] not in PART_ORDERS
    combined = interference + simulate_vibration(ORDERS.bpfi)
    assert diagnose(combined, exclude=107.3).diagnosis[0] == "inner"


def test_each_window_and_channel_has_a_row_on_any_thread_count():
    faulty = np.r_[simulate_vibration(), simulate_vibration(ORDERS.bpfi)]
    broken = np.r_[np.zeros(2 * RATE), np.nan, simulate_vibration()[1:]]
    recording = fs.io.Recording.from_array([faulty, broken], RATE, ["drive", "fan"])
    table = diagnose(recording, window="2s", workers=1)
    assert table[["start", "channel", "diagnosis"]].values.tolist() == [
        [0, "drive", "no_evidence"],
        [0, "fan", "undetermined"],
        [2, "drive", "inner"],
        [2, "fan", "undetermined"],
    ]
    assert table.reason[[1, 3]].tolist() == ["the signal is constant", "the signal has a gap"]
    pd.testing.assert_frame_equal(diagnose(recording, window="2s", workers=3), table)


def test_speed_channel_gives_each_window_its_speed(tmp_path):
    parts = [simulate_vibration(ORDERS.bpfo, rpm, seconds=1) for rpm in (1800, 1200, 1200, 1200)]
    speeds = np.r_[np.repeat([1800, 1200, 0], RATE), np.linspace(900, 1500, RATE)]
    pd.DataFrame({"acc": np.hstack(parts), "rpm": speeds}).to_parquet(tmp_path / "a.parquet")
    table = diagnose(tmp_path / "a.parquet", rpm=None, window="1s")
    assert table.diagnosis.tolist() == ["outer", "outer", "undetermined", "undetermined"]
    assert table.rpm[:2].tolist() == [1800, 1200]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"orders": [30 * order for order in ORDERS]}, "not in Hz"),
        ({"orders": [2 * order for order in ORDERS[:3]] + [0.02]}, "not in Hz"),
        ({"orders": ORDERS[:3]}, "four numbers"),
        ({"rpm": 30}, "revolutions"),
        ({"window": "0.2s"}, "revolutions"),
        ({"rpm": 108_000}, "sampling rate of at least"),
        ({"rpm": -1}, "positive"),
        ({"rpm": None}, "`rpm=`"),
        ({"rate": None}, "`rate=`"),
        ({"tolerance": 2}, "tolerance"),
    ],
)
def test_invalid_input_is_rejected(options, message):
    with pytest.raises(ValueError, match=message):
        diagnose(simulate_vibration(), **options)


def test_command_equals_function(tmp_path):
    np.save(path := tmp_path / "motor.npy", simulate_vibration(ORDERS.bpfi))
    flags = ["--geometry", "9,7.94,39.04", "--rpm", "1800", "--rate", "12kHz"]
    assert main(["diagnose", str(path), *flags, "-o", str(tmp_path / "out.csv")]) == 0
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "out.csv"), diagnose(path), check_dtype=False
    )


def test_plot_shows_comb_at_fault_order():
    spectrum_ax, score_ax = fs.plot.bearing_diagnosis(diagnose(simulate_vibration(ORDERS.bpfo)))
    orders, decibels = spectrum_ax.lines[0].get_data()
    harmonic = orders[decibels.argmax()] / ORDERS.bpfo
    assert harmonic == pytest.approx(round(harmonic), abs=0.02)
    assert score_ax.lines[0].get_ydata()[0] > 2.5


def test_cwru_file_gives_its_own_speed(data):
    table = fs.diagnose_bearing(data / "formats" / "105.mat", ORDERS, rate=12_000, channels="*DE*")
    assert (table.diagnosis[0], table.rpm[0]) == ("inner", 1797)
