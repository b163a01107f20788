"""Inputs and public calls shared by `write_0_2_0.py` and the tests of the files that it wrote.

The stored results depend on these definitions, so this module must keep running under 0.2.0.
"""

import hashlib
from pathlib import Path

import numpy as np

import fracspan as fs
from fracspan.io import Recording

DIRECTORY = Path(__file__).parent
RESULTS_PATH = DIRECTORY / "results-0.2.0.npz"
RATE = 100
LONG_LENGTH = 1_200_000  # samples: long enough for three shards
CHANNEL_NAMES = ["Fz", "Cz"]


def get_pickle_path(name):
    return DIRECTORY / f"{name}-0.2.0.pickle.xz"


def get_model_path(name):
    return DIRECTORY / f"{name}-0.2.0.fracspan.xz"


def get_resume_path(name):
    return DIRECTORY / f"resume_{name}-0.2.0.sqlite.xz"


def make_recordings(X):
    return [Recording.from_array(x, RATE, CHANNEL_NAMES, "uV") for x in X]


def make_converted_recordings(X):
    """Change channel order, unit and rate, so that results depend on every field of `montage`."""
    converted = X[:, ::-1].repeat(2, axis=-1) / 1000
    return [Recording.from_array(x, 2 * RATE, CHANNEL_NAMES[::-1], "mV") for x in converted]


def make_input(name, X):
    """Convert X of shape (cases, 2, n) to the input of the stored object called `name`."""
    return make_converted_recordings(X) if name.endswith("_named") else X[:, 0]


def get_attributes(value, *names):
    return {name: repr(getattr(value, name)) for name in names}


def evaluate_model(model, X):
    results = get_attributes(model, "task", "window", "lengths", "unknown")
    results |= get_attributes(model.montage, "names", "units", "rate")
    results |= {"classes": model.classes_, "threshold": model.threshold}
    results["predict"] = model.predict(X)
    if model.task == "classify":
        results["predict_proba"] = model.predict_proba(X)
    if model.task == "novelty":
        results["score_samples"] = model.score_samples(X)
    return results


def evaluate_estimator(estimator, X):
    methods = ["transform", "predict", "predict_proba", "decision_function", "score_samples"]
    results = {name: getattr(estimator, name)(X) for name in methods if hasattr(estimator, name)}
    if hasattr(estimator, "inverse_transform"):
        results["inverse_transform"] = estimator.inverse_transform(results["transform"])
    elif hasattr(estimator, "transform"):
        results["feature_names"] = estimator.get_feature_names_out().astype(str)
    if hasattr(estimator, "importances"):
        for grouping in ("channel", "family", "scale"):
            groups, shares = zip(*sorted(estimator.importances(by=grouping).items()), strict=True)
            results |= {f"{grouping}_names": groups, f"{grouping}_importances": shares}
    if hasattr(estimator, "model_"):
        model_results = evaluate_model(estimator.model_, X)
        results |= {f"model_{key}": value for key, value in model_results.items()}
    return results


def evaluate_classification(classification):
    results = get_attributes(classification, "predictions")
    for split in ("cross_validated", "test"):
        scores = getattr(classification, split)
        results[f"{split}_accuracy"] = scores.accuracy, scores.balanced_accuracy
        results[f"{split}_confusion"] = repr(sorted(scores.confusion.items()))
        results[f"{split}_text"] = str(scores)
    return results


def evaluate_recording(recording):
    names = ["name", "channel_names", "named", "units", "rate", "length", "start_time", "label"]
    return get_attributes(recording, *names) | {
        "annotations": repr([tuple(annotation) for annotation in recording.annotations]),
        "samples": recording.read(),
        "slice": recording.read(10, 20),
        "rms": fs.extract(recording, "rms", window="0.5s").select_dtypes("number").to_numpy(),
    }


VALUE_FIELDS = {
    "annotation": ["onset", "duration", "text"],
    "column": ["name", "measure", "channel", "partner"],
    "components": ["within", "between", "total"],
    "event_scores": ["sensitivity", "precision", "false_alarms_per_hour", "delay"],
    "hjorth": ["mobility", "complexity"],
    "surrogate_test": ["value", "p", "z"],
    "transition_network": ["source", "target", "count", "states"],
}


def evaluate_object(name, value, X):
    """Return the public attributes and outputs of the stored object called `name`."""
    if name in VALUE_FIELDS:
        results = {field: getattr(value, field) for field in VALUE_FIELDS[name]}
        if name == "column":
            results["parameters"] = repr(sorted(value.parameters.items()))
        return results
    if name == "classification":
        return evaluate_classification(value)
    if isinstance(value, Recording):
        return evaluate_recording(value)
    if isinstance(value, fs.FeatureSet):
        return {"names": value.names(CHANNEL_NAMES), "values": value(X, rate=RATE)}
    if isinstance(value, fs.Model):
        return evaluate_model(value, make_input(name, X))
    if name.endswith("_unfitted"):
        parameters = value.get_params()
        names = ["class_weight", "amplitude", "unknown", "random_state", "families", "length"]
        return {key: repr(parameters[key]) for key in names}
    return evaluate_estimator(value, make_input(name, X))


def write_job_inputs(job_name):
    """Write the input files of a job to ./inputs, with values that are exact on every platform."""
    Path("inputs").mkdir()
    lengths = [LONG_LENGTH] if job_name == "extract_sharded" else [1400] * 3
    for index, length in enumerate(lengths):
        modulus = 1009 + 4 * index
        samples = np.arange(2 * length) ** 2 % modulus * 7919 % modulus - modulus // 2
        np.save(f"inputs/{index}.npy", samples.reshape(2, -1).astype(np.float32) / 256)


def run_job(job_name, model, output=None):
    """Run a job on ./inputs. Only the job "scan" uses `model`."""
    options = {"rate": RATE, "output": output, "workers": 1}
    if job_name == "scan":
        return model.scan("inputs", step="1s", bandpass=(1, 40), **options)
    # Counts have the same bits on every instruction set, which reuse across builds requires.
    features = "zero_crossings, forbidden_patterns(order=4)"
    if job_name == "extract_sharded":
        return fs.extract("inputs", "zero_crossings", window=100_000, step=10_000, **options)
    annotations = {
        f"inputs/{index}.npy": [(2 + index, 3.5, "seizure"), (10, 2, "Lidschluß")]
        for index in range(3)
    }
    options |= {"bandpass": (1, 40), "notch": 25, "annotations": annotations}
    return fs.extract("inputs", features, "2s", "1s", start_in="seconds", **options)


def compute_format_2_key(file_name, start, stop, annotations_repr):
    """Compute a shard's key as resume format 2 defines it. `stop` is "None" for a whole file."""

    def compute_digest(text):
        return hashlib.blake2b(text.encode(), digest_size=16).digest()

    path = Path(file_name).absolute()
    status = path.stat()
    stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    key = compute_digest(f"({str(path)!a}, {stamp}, {start}, {stop})")
    return key if annotations_repr == "None" else compute_digest(f"({key!a}, {annotations_repr})")
