"""The scores of `classify`, against scikit-learn and simulation."""

import pickle
import pickletools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fracspan as fs
from fracspan._training.metrics import compute_accuracy_interval

FEATURES = "permutation_entropy, rms, kurtosis"
LABELS = np.resize(["a", "b", "c"], 48)
GROUPS = np.arange(48) // 6
CASES = np.random.default_rng(0).standard_normal((48, 1, 100))
CASES *= np.resize([1, 1.1, 1.3], 48)[:, None, None]


@pytest.fixture(scope="module", params=[{"features": FEATURES}, {"families": ["spectrum"]}])
def result(request):
    return fs.classify(CASES, label=LABELS, group=GROUPS, folds=4, **request.param)


def test_scores_equal_scikit_learn(result):
    scores = result.cross_validated
    true, predicted = scores.true, scores.predicted
    assert true == LABELS.tolist()
    assert 0.3 < scores.accuracy < 1
    assert_allclose(scores.accuracy, metrics.accuracy_score(true, predicted))
    assert_allclose(scores.balanced_accuracy, metrics.balanced_accuracy_score(true, predicted))
    assert_allclose(scores.kappa, metrics.cohen_kappa_score(true, predicted))
    assert_allclose(scores.f1, metrics.f1_score(true, predicted, average="macro"))
    expected_auc = metrics.roc_auc_score(true, scores.probabilities, multi_class="ovr")
    assert_allclose(scores.auc, expected_auc)


def test_tables_agree_with_scores(result):
    scores, table = result.cross_validated, result.cross_validated.predictions
    assert " ".join(table) == "source start group fold true label probability p_a p_b p_c"
    assert (table.filter(like="p_").idxmax(axis=1) == "p_" + table.label).all()
    assert_allclose(scores.confidence, table.probability.mean())
    expected = (table.true == table.label).groupby(table.group).mean()
    assert_allclose(scores.by_group.accuracy, expected)
    low, high = scores.accuracy_interval
    assert low < scores.accuracy < high
    assert f"{low:.1%} to {high:.1%}" in str(scores)


def test_result_pickles_with_public_names(result):
    content = pickle.dumps(result)
    strings = [argument for _, argument, _ in pickletools.genops(content)]
    assert [text for text in strings if str(text).startswith("fracspan.")] == []
    cross_validated, test, predictions = restored = pickle.loads(content)
    assert (cross_validated, test, predictions) == (result.cross_validated, None, None)
    assert (restored.inputs, restored.settings) == (result.inputs, result.settings)
    assert (len(result.inputs), result.settings["folds"]) == (48, 4)


def test_features_use_standardized_rbf_svm():
    labels = LABELS == "c"
    scores = fs.classify(CASES, label=labels, group=GROUPS, features=FEATURES).cross_validated
    svm, features = make_pipeline(StandardScaler(), SVC(C=10)), fs.FeatureSet(FEATURES)(CASES)
    expected = cross_val_predict(svm, features, labels, cv=PredefinedSplit(scores.folds))
    assert scores.predicted == expected.tolist()


def test_svm_labels_case_without_features_unknown():
    cases = [CASES[0], np.full((1, 100), np.nan)]
    with pytest.warns(UserWarning, match="gaps"), pytest.warns(fs.UndefinedWarning):
        result = fs.classify(CASES, label=LABELS, features="rms", predict=cases, folds=0)
    assert (result.predictions.label == "unknown").tolist() == [False, True]


@pytest.mark.parametrize("group_count", [6, 24])
def test_interval_covers_accuracy_of_population(group_count):
    rng, groups, covered = np.random.default_rng(0), np.repeat(np.arange(group_count), 30), []
    for _ in range(100):
        is_correct = rng.random(len(groups)) < rng.beta(6, 2, group_count)[groups]
        low, high = compute_accuracy_interval(is_correct, groups)
        covered.append(low <= 0.75 <= high)
    assert 0.89 <= np.mean(covered) <= 0.99


def test_interval_of_perfect_score_has_width():
    assert_allclose(compute_accuracy_interval(np.ones(10, bool), np.arange(10)), (0.722, 1), 1e-3)


def test_summary_escapes_control_characters():
    assert "\x1b" not in str(fs.Scores(["a\x1b[31m", "b"], ["b", "b"], "Test", "window"))
