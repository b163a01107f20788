import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge, RidgeCV

from fracspan._model.fitting import ridge
from fracspan._model.fitting.splits import Intervals, Split

INDICES = np.arange(40)


def make_problem(fold_indices=INDICES, window_length=1):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((40, 25)) + 1
    weights = rng.uniform(0.2, 2, 40)
    split = Split(fold_indices, Intervals(INDICES, INDICES + window_length))
    return X, ridge.Problem(
        X[:, :2] + rng.standard_normal((40, 2)), weights / weights.mean(), split
    )


def project(X, problem, validation_indices):
    landmarks = X[:30]  # They span the feature space, so the projection loses nothing.
    blocks = (part @ landmarks.T for part in np.array_split(X, 3))
    return ridge.ProjectedRidge(landmarks @ landmarks.T, blocks, problem, validation_indices)


@pytest.mark.parametrize("landmark_count", [40, 30])
def test_leave_one_out_solution_matches_scikit_learn(landmark_count):
    X, problem = make_problem()
    targets, weights, _ = problem
    if landmark_count == 40:
        solution = ridge.solve_exact(X @ X.T, problem)
    else:
        solution = project(X, problem, INDICES).solve_by_leave_one_out(np.ones(40))
    landmarks = X[:landmark_count]
    expected = RidgeCV(ridge.list_penalties(landmarks @ landmarks.T)).fit(X, targets, weights)
    assert_allclose(solution.coefficients.T @ landmarks, expected.coef_, atol=1e-8)
    assert_allclose(solution.biases, expected.intercept_, atol=1e-8)
    refit = Ridge(expected.alpha_).fit(X[1:], targets[1:], weights[1:])
    assert_allclose(solution.held_out_predictions[:1], refit.predict(X[:1]), atol=1e-8)


def test_projected_solution_at_given_penalty_matches_scikit_learn():
    X, problem = make_problem()
    coefficients, biases = project(X, problem, INDICES[:0]).solve_at(3.0)
    expected = Ridge(3.0).fit(X, problem.targets, problem.weights)
    assert_allclose(X @ X[:30].T @ coefficients + biases, expected.predict(X), atol=1e-8)


@pytest.mark.parametrize("fold_indices", [INDICES, INDICES // 8])
def test_cholesky_search_matches_eigendecomposition(fold_indices, monkeypatch):
    X, problem = make_problem(fold_indices)
    expected = ridge.solve_exact(X @ X.T, problem)
    monkeypatch.setattr(ridge, "_MAX_EIGEN_CASE_COUNT", 10)
    for values in zip(ridge.solve_exact(X @ X.T, problem), expected, strict=True):
        assert_allclose(*values, atol=1e-8)


@pytest.mark.parametrize("window_length", [1, 4])
def test_held_out_predictions_equal_refits_without_fold_and_overlap(window_length):
    X, problem = make_problem(INDICES // 8, window_length)
    solution = ridge.solve_exact(X @ X.T, problem)
    penalty = ridge.list_penalties(X @ X.T)[solution.penalty_index]
    for start in range(0, 40, 8):
        is_kept = (INDICES + window_length <= start) | (start + 7 + window_length <= INDICES)
        refit = Ridge(penalty).fit(X[is_kept], problem.targets[is_kept], problem.weights[is_kept])
        fold = slice(start, start + 8)
        assert_allclose(solution.held_out_predictions[fold], refit.predict(X[fold]), atol=1e-8)
