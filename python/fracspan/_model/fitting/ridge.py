"""Weighted ridge regression with an intercept, at the penalty with the least held-out error."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple, override

import numpy as np

from fracspan._model.fitting.splits import Fold, Split
from fracspan._utils.typing import BoolArray, Float64Array, IndexArray

_RELATIVE_PENALTIES = np.logspace(-4, 1.5, 12)  # Times the mean squared norm of a row.
_MAX_EIGEN_CASE_COUNT = 1000
_MAX_SEARCH_ERROR_RATIO = 0.998  # The error is nearly constant over the small penalties.


class Problem(NamedTuple):
    targets: Float64Array  # One column per output.
    weights: Float64Array
    split: Split

    def select(self, indices: IndexArray) -> Problem:
        return Problem(self.targets[indices], self.weights[indices], self.split.select(indices))

    def compute_error(self, predictions: Float64Array) -> Float64Array:
        """Return the weighted sum of squared errors over the last two axes."""
        errors: Float64Array = np.square(predictions - self.targets).sum(axis=-1) @ self.weights
        return errors

    def has_lower_error(
        self, predictions: Float64Array, baseline: Float64Array, standard_error_count: float
    ) -> bool:
        """Return whether `predictions` beat `baseline` by this many standard errors."""
        gains = np.square(baseline - self.targets) - np.square(predictions - self.targets)
        fold_gains = np.bincount(self.split.fold_indices, gains.sum(axis=1) * self.weights)
        standard_error = fold_gains.std() / np.sqrt(max(len(fold_gains) - 1, 1))
        return bool(fold_gains.mean() > standard_error_count * standard_error)


class Solution(NamedTuple):
    """A case's outputs are ``its inner products with the landmarks @ coefficients + biases``."""

    coefficients: Float64Array
    biases: Float64Array
    held_out_predictions: Float64Array
    penalty_index: int


def list_penalties(gram: Float64Array) -> Float64Array:
    return _RELATIVE_PENALTIES * max(np.trace(gram) / len(gram), 1e-6)


class _DualSolver(ABC):
    """Solves for some penalties, which index the first axis of each attribute.

    With G the inverse of the weighted and penalized Gram matrix after the intercept is projected
    out, the duals are G times the weighted targets.
    """

    duals: Float64Array
    coefficients: Float64Array
    biases: Float64Array

    @abstractmethod
    def compute_inverse_diagonals(self) -> Float64Array:
        """Return the diagonal of G for each penalty."""

    @abstractmethod
    def iter_inverse_blocks(self, is_selected: BoolArray) -> Iterator[Float64Array]:
        """Yield the selected rows and columns of G for each penalty."""

    def predict_held_out(self, problem: Problem) -> Float64Array:
        """Return each case's outputs from the fit without its fold.

        No refit is needed: excluding a set S gives it the residuals G[S, S]⁻¹ duals[S].
        """
        roots = np.sqrt(problem.weights)[:, None]
        if problem.split.is_leave_one_out:
            return (
                problem.targets - self.duals / self.compute_inverse_diagonals()[..., None] / roots
            )
        predictions = np.zeros_like(self.duals)
        for indices, is_excluded in problem.split.iter_folds():
            if is_excluded.all():  # Nothing is left to train on.
                continue
            positions = (is_excluded.cumsum() - 1)[indices]
            for index, block in enumerate(self.iter_inverse_blocks(is_excluded)):
                residuals = np.linalg.solve(block, self.duals[index, is_excluded])[positions]
                predictions[index, indices] = problem.targets[indices] - residuals / roots[indices]
        return predictions


class _EigenSolver(_DualSolver):
    """Solves for all penalties from one eigendecomposition."""

    def __init__(self, gram: Float64Array, targets: Float64Array, weights: Float64Array) -> None:
        roots, fractions = np.sqrt(weights)[:, None], weights / weights.sum()
        means = gram @ fractions
        centered = (gram - means - means[:, None] + means @ fractions) * roots * roots.T
        # The intercept's direction gets the largest eigenvalue, so that it can be removed.
        centered += (np.trace(centered) + 1) * 2 / weights.sum() * roots * roots.T
        values, vectors = np.linalg.eigh(centered)
        self._vectors = vectors = vectors[:, :-1]
        self._inverses = 1 / (np.maximum(values[:-1], 0) + list_penalties(gram)[:, None])
        self.duals = vectors @ (self._inverses[..., None] * (vectors.T @ (roots * targets)))
        self.coefficients = roots * self.duals
        self.biases = fractions @ targets - means @ self.coefficients

    @override
    def compute_inverse_diagonals(self) -> Float64Array:
        return self._inverses @ np.square(self._vectors).T

    @override
    def iter_inverse_blocks(self, is_selected: BoolArray) -> Iterator[Float64Array]:
        vectors = self._vectors[is_selected]
        for inverses in self._inverses:
            factor = vectors * np.sqrt(inverses)
            yield factor @ factor.T


class _CholeskySolver(_DualSolver):
    """Solves for one penalty, several times faster than an eigendecomposition."""

    def __init__(self, gram: Float64Array, problem: Problem, penalty: float) -> None:
        from scipy.linalg import lapack

        roots = np.sqrt(problem.weights)[:, None]
        matrix = gram * roots
        matrix *= roots.T
        matrix[np.diag_indices_from(matrix)] += penalty
        # The transpose has Fortran order, so LAPACK works in place.
        upper, status = lapack.dpotrf(matrix.T, overwrite_a=True)
        if status:
            raise np.linalg.LinAlgError("the penalized Gram matrix is not positive definite")
        self._factor = factor = lapack.dtrtri(upper, overwrite_c=True)[0]
        intercept, projections = factor.T @ roots, factor.T @ (roots * problem.targets)
        squared_norm = np.square(intercept).sum()
        self._intercept_direction = factor @ intercept / np.sqrt(squared_norm)
        self.biases = intercept.T @ projections / squared_norm
        self.duals = (factor @ (projections - intercept @ self.biases))[None]
        self.coefficients = roots * self.duals

    @override
    def compute_inverse_diagonals(self) -> Float64Array:
        diagonal: Float64Array = np.einsum("ij,ij->i", self._factor, self._factor)
        return np.asarray(diagonal - np.square(self._intercept_direction.T))

    @override
    def iter_inverse_blocks(self, is_selected: BoolArray) -> Iterator[Float64Array]:
        factor, direction = self._factor[is_selected], self._intercept_direction[is_selected]
        yield factor @ factor.T - direction @ direction.T


def solve_at(gram: Float64Array, problem: Problem, penalty_index: int) -> Solution:
    """Solve with every case as a landmark, for one of `list_penalties`."""
    solver = _CholeskySolver(gram, problem, list_penalties(gram)[penalty_index])
    predictions = solver.predict_held_out(problem)
    return Solution(solver.coefficients[0], solver.biases[0], predictions[0], penalty_index)


def _search_penalty(gram: Float64Array, problem: Problem) -> Solution:
    """Descend to a minimum of the held-out error from the best penalty of a subset."""
    order = np.lexsort((problem.split.fold_indices, *problem.targets.T))
    subset = np.sort(order[:: -(-len(order) // _MAX_EIGEN_CASE_COUNT)])
    start_index = solve_exact(gram[np.ix_(subset, subset)], problem.select(subset)).penalty_index
    best = solve_at(gram, problem, start_index)
    for step in (1, -1):
        while 0 <= best.penalty_index + step < len(_RELATIVE_PENALTIES):
            trial = solve_at(gram, problem, best.penalty_index + step)
            errors = [problem.compute_error(item.held_out_predictions) for item in (trial, best)]
            if errors[0] >= _MAX_SEARCH_ERROR_RATIO * errors[1]:
                break
            best = trial
        if best.penalty_index != start_index:
            break
    return best


def solve_exact(gram: Float64Array, problem: Problem) -> Solution:
    """Solve with every case as a landmark."""
    if len(gram) > _MAX_EIGEN_CASE_COUNT:
        return _search_penalty(gram, problem)
    solver = _EigenSolver(gram, problem.targets, problem.weights)
    predictions = solver.predict_held_out(problem)
    best = int(problem.compute_error(predictions).argmin())
    return Solution(solver.coefficients[best], solver.biases[best], predictions[best], best)


def predict_fold(gram: Float64Array, problem: Problem, fold: Fold) -> Float64Array:
    """Refit without `fold`, and return the outputs of its validation cases for every penalty."""
    indices = np.flatnonzero(~fold.is_excluded)
    solver = _EigenSolver(
        gram[np.ix_(indices, indices)], problem.targets[indices], problem.weights[indices]
    )
    products = gram[np.ix_(fold.validation_indices, indices)]
    return products @ solver.coefficients + solver.biases[:, None]


class ProjectedRidge:
    """Solves in the span of the landmarks, from one pass over all cases."""

    def __init__(
        self,
        gram: Float64Array,
        product_blocks: Iterable[Float64Array],
        problem: Problem,
        validation_indices: IndexArray,
    ) -> None:
        """`product_blocks` has the cases' inner products with the landmarks, in case order."""
        targets, weights = problem.targets, problem.weights
        values, vectors = np.linalg.eigh(gram)
        is_significant = values > 1e-6 * values[-1]
        self._basis = vectors[:, is_significant] / np.sqrt(values[is_significant])
        del vectors
        self._problem, self._validation_indices = problem, validation_indices
        self._penalties = list_penalties(gram)
        self._target_mean = weights @ targets / weights.sum()

        dimension = self._basis.shape[1]
        self._scatter, total = np.zeros((dimension, dimension)), np.zeros(dimension)
        self._moments = np.zeros((dimension, targets.shape[1]))
        self._validation_points = np.empty((len(validation_indices), dimension))
        start = 0
        for block in product_blocks:
            cases = slice(start, start + len(block))
            points, roots = block @ self._basis, np.sqrt(weights[cases])[:, None]
            rows = slice(*np.searchsorted(validation_indices, [cases.start, cases.stop]))
            self._validation_points[rows] = points[validation_indices[rows] - start]
            total += weights[cases] @ points
            points *= roots
            self._scatter += points.T @ points
            self._moments += points.T @ (roots * (targets[cases] - self._target_mean))
            start = cases.stop
        self._center = total / weights.sum()
        self._scatter -= np.outer(self._center, total)

    def solve_at(self, penalty: float) -> tuple[Float64Array, Float64Array]:
        """Return the coefficients and the biases."""
        self._scatter[np.diag_indices_from(self._scatter)] += penalty
        return self._to_dual(np.linalg.solve(self._scatter, self._moments))

    def solve_by_leave_one_out(self, validation_weights: Float64Array) -> Solution:
        """Choose the penalty on the validation cases, each weighted by the cases it represents."""
        targets = self._problem.targets[self._validation_indices]
        weights = self._problem.weights[self._validation_indices]
        values, vectors = np.linalg.eigh(self._scatter)
        self._validation_points -= self._center
        points = self._validation_points = self._validation_points @ vectors
        inverses = 1 / (np.maximum(values, 0) + self._penalties[:, None])
        slopes = inverses[..., None] * (vectors.T @ self._moments)
        leverages = weights * (inverses @ np.square(points).T + 1 / self._problem.weights.sum())
        residuals = targets - self._target_mean - points @ slopes
        residuals /= np.maximum(1 - leverages, 1e-9)[..., None]
        best = int((np.square(residuals).sum(axis=2) @ (validation_weights * weights)).argmin())
        return Solution(*self._to_dual(vectors @ slopes[best]), targets - residuals[best], best)

    def _to_dual(self, slopes: Float64Array) -> tuple[Float64Array, Float64Array]:
        return self._basis @ slopes, self._target_mean - self._center @ slopes
