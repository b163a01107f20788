"""Write the `*-0.2.0.*` files of this directory. This script must run under fracspan 0.2.0.

The files stand for what users stored with that release: never regenerate them with a later one.
"""

import lzma
import pickle
import sqlite3
from contextlib import chdir, closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import scenarios
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import fracspan as fs
from fracspan import sklearn as estimators
from fracspan.io import Recording


def write_compressed(path, content):
    path.write_bytes(lzma.compress(content, preset=9))


def make_cases(rng, case_count):
    """Return cases of shape (case_count, 2, 100) that alternate between noise and random walks."""
    X = rng.standard_normal((case_count, 2, 100))
    X[1::2] = X[1::2].cumsum(axis=-1) / 3
    return X.round(3)


def fit_estimators(X):
    series, recordings = X[:, 0], scenarios.make_recordings(X)
    indices = np.arange(len(X)) % 2
    labels, targets = np.array(["noise", "walk"])[indices], series.std(axis=1)
    # Only "classifier" has all feature families, because they make a model large.
    classifier = estimators.FracspanClassifier(
        class_weight="balanced", unknown="none", families=["spectrum", "mtecm"]
    )
    novelty = estimators.FracspanNovelty(false_alarms=0.1, families=["spectrum", "mtecm", "cmfts"])
    pipeline = make_pipeline(
        estimators.FracDiffTransformer(0.3), estimators.FracspanClassifier(families=["mtecm"])
    )
    return {
        "classifier": estimators.FracspanClassifier().fit(series, 3 + 4 * indices),
        "classifier_named": classifier.fit(recordings, labels),
        "classifier_unfitted": estimators.FracspanClassifier(
            class_weight={"walk": 2.0}, amplitude=False, unknown="none", random_state=5, length=80
        ),
        "regressor": estimators.FracspanRegressor(families=["spectrum", "cmfts"]).fit(
            series, targets
        ),
        "novelty_named": novelty.fit(recordings[::2]),
        "pipeline": pipeline.fit(series, labels),
        "function_transformer": FunctionTransformer(fs.sample_entropy).fit(series),
        "cmfts": estimators.CMFTSTransformer().fit(series),
        "features_named": estimators.FeatureTransformer(
            fs.FeatureSet("rms, hjorth, sample_entropy(r=0.3)")
        ).fit(recordings),
        "fracdiff": estimators.FracDiffTransformer().fit(series),
        "fracdiff_named": estimators.FracDiffTransformer(0.4, memory=20).fit(recordings),
        "intervals": estimators.IntervalTransformer((0, 1), depth=2, quantiles=4).fit(series),
        "mtecm_named": estimators.MTECMTransformer(0.2, m=2, spans=3).fit(recordings),
    }


def make_values(X, X_test):
    detections = {"onset": [10, 50], "duration": [8, 4], "detected": [14, 54]}
    recording = Recording.from_array(
        X[0],
        scenarios.RATE,
        scenarios.CHANNEL_NAMES,
        ["uV", "mV"],
        datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC),
        [(0.25, 0.5, "blink")],
        "rest",
    )
    labels = ["noise", "walk"] * 8
    return {
        "annotation": recording.annotations[0],
        "classification": fs.classify(list(X[:12]), test=list(X_test), label=labels, folds=2),
        "column": fs.FeatureSet("transfer_entropy").columns(scenarios.CHANNEL_NAMES)[0],
        "components": fs.mtecm(X[0], m=2, spans=3),
        "event_scores": fs.score_events(detections, [(11, 5, "a"), (90, 5, "a")], duration=1800),
        "feature_set": fs.FeatureSet("band_power, sample_entropy(r=0.3), mtecm(m=2, spans=3)"),
        "hjorth": fs.hjorth(X[0], rate=scenarios.RATE),
        "recording": recording,
        "surrogate_test": fs.surrogate_test(X[0], "permutation_entropy", 19, seed=0),
        "transition_network": fs.transition_network(X[0, 0], m=2, classes=3),
    }


def write_resume_file(job_name, model):
    """Interrupt a job at its third shard. Return its finished shards and its complete table."""
    job_class = resolve_name("fracspan._jobs.job:Job")
    compute_rows, shards = job_class.rows, []

    def interrupt_third_shard(job, shard, *arguments):
        if len(shards) == 2:
            raise KeyboardInterrupt
        fields = shard.input.name, shard.start, shard.stop, ascii(shard.annotations)
        shards.append([str(field) for field in fields])
        return compute_rows(job, shard, *arguments)

    scenarios.write_job_inputs(job_name)
    with mock.patch.object(job_class, "rows", interrupt_third_shard), suppress(KeyboardInterrupt):
        scenarios.run_job(job_name, model, "table.csv")
    path = Path(".table.csv.resume")
    write_compressed(scenarios.get_resume_path(job_name), path.read_bytes())
    with closing(sqlite3.connect(path)) as database:
        keys = [key for (key,) in database.execute("SELECT key FROM pieces ORDER BY rowid")]
    assert keys == [scenarios.compute_format_2_key(*shard) for shard in shards]
    table = scenarios.run_job(job_name, model)
    return {"shards": shards, "table": table.to_csv(index=False, lineterminator="\n")}


def main():
    assert fs.__version__ == "0.2.0", f"expected fracspan 0.2.0, not {fs.__version__}"
    rng = np.random.default_rng(0)
    X, X_test = make_cases(rng, 24), make_cases(rng, 4)
    objects = fit_estimators(X) | make_values(X, X_test)
    objects["model_named"] = objects["novelty_named"].model_
    results = {}
    for name, value in objects.items():
        # Evaluating first puts any cached attributes in the pickle.
        results[f"pickle/{name}"] = scenarios.evaluate_object(name, value, X_test)
        write_compressed(scenarios.get_pickle_path(name), pickle.dumps(value))
    for name in ("classifier", "classifier_named", "regressor", "novelty_named"):
        with TemporaryDirectory() as directory:
            path = Path(directory, "model.fracspan")
            objects[name].save(path)
            write_compressed(scenarios.get_model_path(name), path.read_bytes())
            results[f"model/{name}"] = scenarios.evaluate_object(name, fs.load(path), X_test)
    for name in ("extract", "extract_sharded", "scan"):
        with TemporaryDirectory() as directory, chdir(directory):
            results[f"resume/{name}"] = write_resume_file(name, objects["classifier_named"].model_)
    arrays = {
        f"{prefix}/{key}": value
        for prefix, group in results.items()
        for key, value in group.items()
    }
    np.savez_compressed(scenarios.RESULTS_PATH, allow_pickle=False, X=X_test, **arrays)


if __name__ == "__main__":
    main()
