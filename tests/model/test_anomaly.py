import contextlib
import pickle
import warnings

import numpy as np
import pandas
import pytest

import fracspan as fs
from fracspan._cli import main
from fracspan._core import native
from fracspan._model.anomaly_predictor import SampleScores
from fracspan._model.anomaly_scan import _iter_rows
from fracspan._model.fitting.anomaly import scales, segments
from fracspan._model.model import from_bytes
from fracspan.io import Recording
from support.reference import anomaly as reference

pytestmark = pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")


def make_signal(length, seed=0, channel_count=1, period=25):
    noise = np.random.default_rng(seed).normal(0, 0.2, (channel_count, length))
    return np.sin(2 * np.pi * np.arange(length) / period) + noise


def make_recording(samples, **keywords):
    names = ["flow", "current", "valve"][: len(samples)]
    return Recording.from_array(samples, rate=100, channel_names=names, **keywords)


def train(data, **options):
    return fs.train(data, task="anomaly", **options)


def scan_scores(model, data, **options):
    return model.scan(data, step=1, **options)["strangeness"].to_numpy()


def scan_alarms(model, data, **options):
    return (model.scan(data, step=1, **options)["label"] == "alarm").to_numpy()


@pytest.fixture(scope="module")
def model():
    return train(make_recording(make_signal(1500, channel_count=2)))


@pytest.fixture
def samples():
    return make_signal(1000, seed=1, channel_count=2)


def test_features_equal_the_reference():
    series = make_signal(1400)[0].astype(np.float32)
    taps = np.random.default_rng(0).normal(0, 0.3, (57, 9)).astype(np.float32)
    bands = np.stack([np.correlate(series, column, "full")[24:-32] for column in taps.T], 1)
    points = np.c_[np.abs(bands), np.log(np.abs(bands) + 0.1), np.tanh(bands[:, :-1])]
    for scale, (starts, textures) in enumerate(native.extract_textures(series, taps, 2000)):
        length = reference.WINDOW_LENGTHS[scale]
        step = max(length // 8, 1)
        expected = reference.extract_means(points.cumsum(0, dtype=float), length, step, 9)
        is_complete = (starts >= 32) & (starts + length + 24 <= len(series))
        assert np.isnan(textures[~is_complete, 0]).all()
        np.testing.assert_allclose(textures[is_complete], expected[is_complete], atol=1e-4)

        windows = reference.extract_shapes(series, length, step)
        shapes, levels = native.extract_shapes(series, scale, starts)
        np.testing.assert_allclose(shapes, reference.normalize_shapes(windows), atol=1e-5)
        np.testing.assert_allclose(levels, windows.mean(1), atol=1e-6)
        distances = native.compute_shape_distances(shapes[7:], shapes[:7])
        expected = reference.fit_nearest_neighbor(windows[:7])(windows[7:])
        np.testing.assert_allclose(distances, np.sqrt(expected**2 + 1e-5), atol=2e-4)


def test_scores_agree_with_the_reference(monkeypatch):
    monkeypatch.setattr(reference, "SHAPE_WEIGHT", 0.5)
    monkeypatch.setattr(reference, "REFERENCE_COUNT", 512)
    monkeypatch.setattr(scales, "_select_references", lambda shapes: shapes[:512])
    healthy, test = np.random.default_rng(0).standard_normal((2, 2, 4000))
    test[1, 2000:2100] *= 2
    score_values, threshold, _ = reference.fit_detector(healthy.T)
    model = train(healthy)
    # The reference mirrors the ends of a recording, which also shifts its calibration slightly.
    actual, expected = scan_scores(model, test)[400:-400], score_values(test.T)[400:-400]
    assert np.corrcoef(actual, expected)[0, 1] > 0.995
    np.testing.assert_allclose(actual, expected, atol=0.2, rtol=0.1)
    assert model.threshold == pytest.approx(threshold, rel=0.15)


@pytest.mark.parametrize(("length", "change"), [(1, 3), (20, 1), (300, 0.8)])
def test_scan_locates_an_anomaly_and_its_channel(model, samples, length, change):
    samples[1, 500 : 500 + length] += change * np.sign(np.cos(np.arange(length)))
    table = model.scan(make_recording(samples), step=1)
    peak = table.iloc[table["strangeness"].argmax()]
    assert (peak["label"], peak["channel"], peak["note"]) == ("alarm", "current", "")
    assert 4.9 < peak["start"] < 5.1 + length / 100
    events = fs.find_events(table)
    assert events.equals(model.scan(make_recording(samples), step=1, events=True))
    assert len(events)


@pytest.mark.parametrize("step", [None, 7, 5000])
def test_a_row_has_the_maximum_of_its_samples(model, samples, step):
    by_sample = model.scan(make_recording(samples), step=1)
    table = model.scan(make_recording(samples), step=step)
    columns = ["source", "start", "end", "label", "strangeness", "threshold", "channel", "note"]
    assert list(table) == columns
    peaks = by_sample.groupby(np.arange(1000) // (step or model.window))["strangeness"].idxmax()
    for name in ("strangeness", "channel", "label"):
        assert table[name].tolist() == by_sample[name][peaks].tolist()
    np.testing.assert_allclose(table["end"], [*table["start"][1:], 10])


@pytest.mark.parametrize("step", [1, 2, 5, 40])
def test_rows_do_not_depend_on_chunks(step):
    rng = np.random.default_rng(step)
    fields = [rng.random(101), np.arange(101), rng.integers(0, 3, 101), np.arange(101)]

    def reduce_chunks(cuts):
        parts = map(SampleScores, *(np.split(field, cuts) for field in fields), strict=True)
        rows = [np.c_[edges[:-1], edges[1:], *row] for edges, row in _iter_rows(parts, step)]
        return np.vstack(rows)

    for cuts in (np.arange(101), np.sort(rng.integers(0, 102, 20))):
        np.testing.assert_array_equal(reduce_chunks(cuts), reduce_chunks([]))


def test_false_alarms_moves_the_threshold():
    rng = np.random.default_rng(0)
    model, noise = train(rng.standard_normal(5000)), rng.standard_normal(20_000)
    assert scan_alarms(model, noise).mean() < 0.02
    assert 0.02 < scan_alarms(model, noise, false_alarms=0.2).mean() < 0.25


@pytest.mark.parametrize("factor", [1e-150, 1e150])
def test_scores_do_not_depend_on_the_unit(factor):
    healthy, test = make_signal(400), make_signal(300, seed=1)
    expected = scan_scores(train(healthy), test)
    actual = scan_scores(train((healthy + 1e4) * factor), (test + 1e4) * factor)
    np.testing.assert_allclose(actual, expected, atol=0.01)


@pytest.mark.parametrize(
    ("value", "note"), [(np.nan, "missing"), (np.inf, "missing"), (0.1, "constant")]
)
@pytest.mark.parametrize("false_alarms", [None, 1e-9])
def test_dead_sensor_raises_an_alarm(model, samples, value, note, false_alarms):
    samples[1, 400:432] = value
    table = model.scan(make_recording(samples), step=1, false_alarms=false_alarms)
    assert np.isfinite(table["strangeness"]).all()
    assert np.flatnonzero(table["note"] != "").tolist() == list(range(400, 432))
    assert set(zip(table["label"][400:432], table["note"][400:432], strict=True)) == {
        ("alarm", f"current is {note}")
    }


def test_runs_and_gaps_like_those_in_training_raise_no_alarm():
    healthy, test = make_signal(1500), make_signal(1000, seed=1)
    healthy[0, 700:730], healthy[0, 100::90] = 0, np.nan
    test[0, 300:360], test[0, 600:661], test[0, 50], test[0, 900:903] = 0, 0, np.nan, np.nan
    with warnings.catch_warnings(action="ignore"):
        notes = train(healthy).scan(test, step=1)["note"]
    assert np.flatnonzero(notes != "").tolist() == [*range(600, 661), 900, 901, 902]


def test_binary_channel_is_named_and_not_scored(samples):
    healthy = np.vstack([make_signal(600, channel_count=2), np.arange(600) // 100 % 2])
    with pytest.warns(UserWarning, match="binary in training: valve"):
        model = train(make_recording(healthy))
    valve = np.where(np.arange(1000) == 500, 2, 1)
    table = model.scan(make_recording(np.vstack([samples, valve])), step=1)
    np.testing.assert_array_equal(table["strangeness"], scan_scores(train(healthy[:2]), samples))
    assert np.flatnonzero(table["note"] != "").tolist() == [500]
    assert table["note"][500].startswith("valve has a value")


@pytest.mark.parametrize("level", [0, 5])
def test_only_channel_is_scored_even_if_constant(level):
    model, test = train(np.full(200, level)), np.full(1000, float(level))
    assert not scan_alarms(model, test).any()
    test[500] += 0.01
    assert scan_alarms(model, test)[500]


def test_glitch_in_training_is_reported_and_hides_no_fault():
    healthy, test = make_signal(3000), make_signal(1000, seed=1)
    healthy[0, 1234] = 1e4
    test[0, 500:540] *= 2
    with pytest.warns(UserWarning, match=r"1 unusual span .* at sample 1[12]\d\d"):
        model = train(healthy)
    assert scan_alarms(model, test)[510:530].all()


def test_burst_in_training_hides_no_fault():
    healthy, test = np.random.default_rng(0).standard_normal((2, 3000))
    healthy[1000:1060] *= 3
    test[2000:2200] *= 1.7
    with pytest.warns(UserWarning, match="unusual span"):
        model = train(healthy)
    assert scan_alarms(model, test)[2000:2200].mean() > 0.8


def test_annotated_spans_are_excluded():
    healthy = make_signal(1500)
    faulty = healthy.copy()
    faulty[0, 300:900] *= 5
    models = [
        train(make_recording(item, annotations=[(3, 6, "fault")]), label="annotations")
        for item in (healthy, faulty)
    ]
    assert models[0].checksum == models[1].checksum


def test_no_window_crosses_a_boundary(model, samples):
    recording = make_recording(samples).derive(boundaries=(410,))
    parts = [scan_scores(model, make_recording(part)) for part in np.split(samples, [410], axis=1)]
    np.testing.assert_array_equal(scan_scores(model, recording), np.concatenate(parts))
    assert 4.1 in model.scan(recording, step=100)["start"].tolist()


def test_jump_between_training_recordings_is_not_learned():
    model = train([make_recording(make_signal(500, seed) + seed % 2 * 5) for seed in range(6)])
    test = make_signal(1000, seed=9)
    test[0, 500:] += 5
    alarms = scan_alarms(model, make_recording(test))
    assert alarms[500] and alarms[700:].mean() < 0.1


def test_groups_are_held_out_whole():
    gains = [1, 1, 2, 2]
    recordings = [make_recording(make_signal(500, seed) * gain) for seed, gain in enumerate(gains)]
    means = [
        train(recordings, group=group).predictor.parameters["distance_means"].mean()
        for group in (gains, "none")
    ]
    assert means[0] > 1.3 * means[1]


def test_references_cover_a_rare_shape():
    shapes = np.random.default_rng(0).normal(0, 0.1, (8000, 8)).astype(np.float32)
    shapes[1000::1000, 0] = 5
    shapes -= shapes.mean(axis=1, keepdims=True)
    references = scales._select_references(shapes)
    assert len(references) == 512
    assert native.compute_shape_distances(shapes, references).max() < 0.5


def test_slow_signal_gets_longer_windows():
    model = train(make_signal(14_000, period=1500))
    parameters = model.predictor.parameters
    assert parameters["block_lengths"].tolist() == [1, 4]
    assert native.AnomalyModel(parameters).latency == 312 * 4 - 1
    assert train(make_signal(7000)).predictor.parameters["block_lengths"].tolist() == [1]


def test_stored_filter_removes_hum_without_a_startup_alarm():
    hum = 20 * np.cos(2 * np.pi * 0.3 * np.arange(3000))
    model = train(make_recording(make_signal(3000)), bandpass=(None, 15), notch=30)
    test = make_signal(3000, seed=1) + hum
    assert scan_alarms(model, make_recording(test))[:500].mean() < 0.02
    test[0, 2000:2100] = 3
    assert (model.scan(make_recording(test), step=1)["note"][2000:2100] == "flow is constant").all()


def test_stored_reference_and_limit_apply():
    model = train(make_recording(make_signal(800, channel_count=3)), reference="average", reject=9)
    test = make_signal(640, seed=1, channel_count=3)
    expected = scan_scores(model, make_recording(test))
    actual = scan_scores(model, make_recording(test + 50 * make_signal(640, seed=2)))
    np.testing.assert_allclose(actual, expected, atol=1e-3)
    test[0, 330] += 15
    table = model.scan(make_recording(test), step=64)
    assert table["note"].str.startswith("flow exceeds").tolist() == [i == 5 for i in range(10)]


def test_update_accepts_both_conditions(model, samples):
    def make_new_condition(length, seed):
        return make_recording(2 * make_signal(length, seed, channel_count=2, period=11))

    updated = model.update(make_new_condition(1500, 2))
    assert scan_alarms(model, make_new_condition(1000, 3)).mean() > 0.9
    assert scan_alarms(updated, make_new_condition(1000, 3)).mean() < 0.05
    old = make_recording(samples)
    assert (scan_scores(updated, old) <= scan_scores(model, old)).all()
    assert scan_alarms(updated, make_recording(5 * samples)).mean() > 0.9


def test_long_training_data_is_read_in_excerpts(monkeypatch):
    monkeypatch.setattr(segments, "_SAMPLE_COUNT_RANGE", (4000, 4000))
    healthy = make_signal(20_000)
    healthy[0, 10_000:] += 5
    model = train(healthy)
    assert model.predictor.parameters["held_out_counts"][0] <= 4000
    assert scan_alarms(model, 5 + make_signal(1000, seed=1)).mean() < 0.1


def test_file_and_pickle_keep_the_scores(model, samples, tmp_path):
    model.save(tmp_path / "pump.fracspan")
    expected = scan_scores(model, make_recording(samples))
    for copy in (fs.load(tmp_path / "pump.fracspan"), pickle.loads(pickle.dumps(model))):
        assert copy.task == "anomaly"
        np.testing.assert_array_equal(scan_scores(copy, make_recording(samples)), expected)


@pytest.mark.parametrize(
    "fields",
    [
        {"track_channels": [0, 2]},
        {"track_heads": [0, 1]},
        {"block_lengths": [1, 3]},
        {"first_scales": [7, 7]},
        {"max_gap_lengths": [0, 32]},
        {"known_value_counts": [1, 0]},
        {"reference_shapes": [0]},
        {"track_deviations": [1, 0]},
    ],
)
def test_inconsistent_file_is_rejected(model, fields):
    with pytest.raises(fs.io.ReadError) as caught:
        from_bytes(model.predictor.parameters.replace(**fields).to_bytes())
    assert caught.value.code == "corrupted-model"


def test_command_line_gives_the_same_scores(tmp_path):
    healthy, test = make_signal(400)[0], make_signal(300, seed=1)[0]
    np.save(tmp_path / "healthy.npy", healthy)
    np.save(tmp_path / "test.npy", test)
    with contextlib.chdir(tmp_path):
        assert main(["train", "healthy.npy", "--task", "anomaly", "-o", "pump.fracspan"]) == 0
        assert main(["predict", "pump.fracspan", "test.npy", "--step", "1", "-o", "rows.csv"]) == 0
    actual = pandas.read_csv(tmp_path / "rows.csv")["strangeness"]
    np.testing.assert_allclose(actual, scan_scores(train(healthy), test), atol=1e-9)


def test_minimum_training_length_is_100():
    with warnings.catch_warnings(action="error"):
        assert len(train(make_signal(100)).scan(np.ones(1))) == 1
    for healthy in (make_signal(99), np.r_[make_signal(99)[0], np.full(500, np.nan)]):
        with pytest.raises(ValueError) as caught, warnings.catch_warnings(action="ignore"):
            train(healthy)
        assert caught.value.code == "too-few-samples"


@pytest.mark.parametrize(
    "options", [{"window": 64}, {"amplitude": False}, {"false_alarms": 0}, {"seed": -1}]
)
def test_invalid_option_is_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        train(make_signal(200), **options)


def test_case_methods_are_rejected(model, samples):
    for method in (model.predict, model.score_samples):
        with pytest.raises(TypeError) as caught:
            method(samples[None])
        assert caught.value.code == "wrong-task"
