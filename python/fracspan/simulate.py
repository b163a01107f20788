"""Signals with known properties, for testing and calibrating the measures.

Every function takes ``seed``, an int or a `numpy.random.Generator`, and ``count``, which stacks
that many independent realizations on a new first axis.
"""

from collections.abc import Callable
from math import ceil, gamma, inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fracspan._data.arrays import to_numeric_array
from fracspan._utils.typing import Float64Array
from fracspan._utils.validation import validate_float, validate_int, validate_positive_int

__all__ = [
    "arfima",
    "fractional_brownian_motion",
    "fractional_gaussian_noise",
    "henon_map",
    "logistic_map",
    "lorenz_system",
    "noisy_sine",
    "rossler_system",
]

type Seed = int | np.random.Generator | None
type _Vector = tuple[float, float, float]


def _create_generator(seed: Any) -> np.random.Generator:
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer):
        raise TypeError(f"seed must be None, an integer or a NumPy Generator, not {seed!r}")
    if seed < 0:
        raise ValueError(f"seed must be at least 0, not {seed}")
    return np.random.default_rng(seed)


def _get_batch_shape(count: Any) -> tuple[int, ...]:
    return () if count is None else (validate_positive_int("count", count),)


def _validate_open_range(name: str, value: Any, low: float, high: float) -> float:
    number = validate_float(name, value)
    if not low < number < high:
        raise ValueError(f"{name} must be above {low} and below {high}, not {value!r}")
    return number


def _validate_nonnegative(name: str, value: Any) -> None:
    if not 0 <= validate_float(name, value) < inf:
        raise ValueError(f"{name} must be finite and at least 0, not {value}")


def _validate_discard(discard: Any) -> None:
    if validate_int("discard", discard) < 0:
        raise ValueError(f"discard must be at least 0, not {discard}")


def _validate_array_range(name: str, values: ArrayLike, high: float) -> Float64Array:
    numbers = to_numeric_array(values, name).astype(np.float64)
    outside = numbers[~((numbers >= 0) & (numbers <= high))]
    if outside.size:
        raise ValueError(f"{name} must be from 0 to {high}, not {outside[0]}")
    return numbers


def _draw_stationary_gaussian(autocovariance: Float64Array, count: Any, seed: Any) -> Float64Array:
    """Draw n samples with exactly the given covariances at lags 0 to n (Davies and Harte).

    The covariance matrix is a corner of a circulant one, whose square root is a filter.
    """
    n = len(autocovariance) - 1
    eigenvalues = np.fft.hfft(autocovariance)[: n + 1]
    white = _create_generator(seed).standard_normal((*_get_batch_shape(count), 2 * n))
    # For these processes an eigenvalue is negative by rounding only.
    spectrum = np.fft.rfft(white) * np.sqrt(np.maximum(eigenvalues, 0))
    return np.fft.irfft(spectrum)[..., :n].copy()


def noisy_sine(
    n: int, noise: float = 0.1, *, step: float = 0.1, count: int | None = None, seed: Seed = None
) -> Float64Array:
    """Simulate ``sin(t) + noise * u``, with u uniform from 0 to 1 (Xie et al. 2024, Eq. 22).

    Parameters
    ----------
    n : int
        The number of samples.
    noise : float
        The width of the noise, at least 0. The noise has mean ``noise / 2``, as in the paper.
    step : float
        Radians from one sample to the next, so the period is ``2 * pi / step`` samples.
    count : int, optional
        The number of series, each with its own noise.
    seed : int or numpy.random.Generator, optional
        The source of randomness. By default every call gives a different result.

    Returns
    -------
    ndarray, shape (n,) or (count, n)

    Examples
    --------
    >>> noisy_sine(3, noise=0, step=0.5).round(3)
    array([0.   , 0.479, 0.841])
    """
    n, noise = validate_positive_int("n", n), validate_float("noise", noise)
    step = _validate_open_range("step", step, 0, inf)
    _validate_nonnegative("noise", noise)
    uniform = _create_generator(seed).random((*_get_batch_shape(count), n))
    sine: Float64Array = np.sin(step % (2 * np.pi) * np.arange(n))
    return sine + noise * uniform


def logistic_map(
    n: int,
    r: ArrayLike = 3.9,
    *,
    x0: ArrayLike | None = None,
    discard: int = 2000,
    count: int | None = None,
    seed: Seed = None,
) -> Float64Array:
    """Iterate ``x[t + 1] = r * x[t] * (1 - x[t])`` (Xie et al. 2024, Eq. 24).

    Parameters
    ----------
    n : int
        The number of samples.
    r : float or array_like
        From 0 to 4: period 2 above 3, period 4 above 3.45, and mostly chaos above 3.57. Several
        values give a channel each.
    x0 : float or array_like, optional
        The first value, from 0 to 1, broadcast against `r`. By default each series draws its own.
    discard : int
        The number of initial iterations to discard as a transient.
    count : int, optional
        The number of cases, each with a random initial value. It cannot be combined with `x0`.
    seed : int or numpy.random.Generator, optional
        The source of randomness. By default every call gives a different result.

    Returns
    -------
    ndarray, shape (..., n)
        The leading axes are `count`, if given, and then those of `r` and `x0`.

    Examples
    --------
    >>> logistic_map(4, 3.2, x0=0.1).round(3)
    array([0.513, 0.799, 0.513, 0.799])
    >>> logistic_map(100, [3.1, 3.5, 3.7], seed=0).shape
    (3, 100)
    """
    n, rates, rng = (
        validate_positive_int("n", n),
        _validate_array_range("r", r, 4),
        _create_generator(seed),
    )
    _validate_discard(discard)
    if x0 is None:
        starts = rng.uniform(0.01, 0.99, (*_get_batch_shape(count), *rates.shape))
    elif count is None:
        starts = _validate_array_range("x0", x0, 1)
    else:
        raise ValueError("pass x0 or count, not both: series with the same x0 are identical")
    try:
        pairs = np.broadcast(rates, starts)
    except ValueError:
        raise ValueError(
            f"r and x0 must have matching shapes, not {rates.shape} and {starts.shape}"
        ) from None

    orbits = np.empty((pairs.size, n))
    for orbit, pair in zip(orbits, pairs, strict=True):
        rate, value = map(float, pair)  # Python floats are faster than NumPy scalars.
        for t in range(-discard, n):
            if t >= 0:
                orbit[t] = value
            value = rate * value * (1 - value)
    return orbits.reshape(*pairs.shape, n)


def _validate_coefficients(**coefficients: Any) -> list[float]:
    return [_validate_open_range(name, value, -inf, inf) for name, value in coefficients.items()]


def _validate_bounded(orbits: Float64Array) -> Float64Array:
    if not np.isfinite(orbits).all():
        raise ValueError(
            "the orbit diverges with these coefficients: choose ones nearer the defaults"
        )
    return orbits


def _advance_state(
    compute_derivative: Callable[..., _Vector], state: _Vector, duration: float, max_step: float
) -> _Vector:
    """Return `state` after `duration`, by equal fourth-order Runge-Kutta steps."""
    x, y, z = state
    step_count = ceil(duration / max_step)
    step = duration / max(step_count, 1)
    half_step = step / 2
    for _ in range(step_count):
        x1, y1, z1 = compute_derivative(x, y, z)
        x2, y2, z2 = compute_derivative(x + half_step * x1, y + half_step * y1, z + half_step * z1)
        x3, y3, z3 = compute_derivative(x + half_step * x2, y + half_step * y2, z + half_step * z2)
        x4, y4, z4 = compute_derivative(x + step * x3, y + step * y3, z + step * z3)
        x += step * (x1 + 2 * (x2 + x3) + x4) / 6
        y += step * (y1 + 2 * (y2 + y3) + y4) / 6
        z += step * (z1 + 2 * (z2 + z3) + z4) / 6
    return x, y, z


def _integrate_flow(
    compute_derivative: Callable[..., _Vector],
    starts: Float64Array,
    n: int,
    interval: float,
    transient: float,
    max_step: float,
) -> Float64Array:
    """Return `n` samples of the orbit from each of `starts`, which has shape (..., 3)."""
    orbits = np.empty((*starts.shape, validate_positive_int("n", n)))
    interval = _validate_open_range("interval", interval, 0, 100)
    _validate_nonnegative("transient", transient)
    for index in np.ndindex(starts.shape[:-1]):
        state = _advance_state(
            compute_derivative, starts[index].tolist(), float(transient), max_step
        )
        for sample in orbits[index].T:
            sample[:] = state
            state = _advance_state(compute_derivative, state, interval, max_step)
    return _validate_bounded(orbits)


def henon_map(
    n: int,
    a: float = 1.4,
    b: float = 0.3,
    *,
    discard: int = 1000,
    count: int | None = None,
    seed: Seed = None,
) -> Float64Array:
    """Iterate the Hénon map, ``x, y = 1 - a * x**2 + y, b * x``, from a random initial state.

    With the default coefficients, the largest Lyapunov exponent is 0.419 per iteration and the
    correlation dimension is 1.22.

    Parameters
    ----------
    n : int
        The number of samples.
    a, b : float
        The coefficients of the map.
    discard : int
        The number of initial iterations to discard as a transient.
    count : int, optional
        The number of independent orbits.
    seed : int or numpy.random.Generator, optional
        The source of randomness. By default every call gives a different result.

    Returns
    -------
    ndarray, shape (2, n) or (count, 2, n)
        The coordinates x and y.

    Examples
    --------
    >>> x, y = henon_map(1000, seed=0)
    >>> np.allclose(y[1:], 0.3 * x[:-1])
    True
    """
    a, b = _validate_coefficients(a=a, b=b)
    _validate_discard(discard)
    starts = _create_generator(seed).uniform(-0.1, 0.1, (*_get_batch_shape(count), 2))
    orbits = np.empty((*starts.shape, validate_positive_int("n", n)))
    for index in np.ndindex(starts.shape[:-1]):
        (x, y), samples = starts[index].tolist(), orbits[index].T
        for t in range(-discard, n):
            if t >= 0:
                samples[t] = x, y
            x, y = 1 - a * x * x + y, b * x
    return _validate_bounded(orbits)


def lorenz_system(
    n: int,
    interval: float = 0.03,
    *,
    sigma: float = 10,
    rho: float = 28,
    beta: float = 8 / 3,
    transient: float = 50,
    count: int | None = None,
    seed: Seed = None,
) -> Float64Array:
    """Integrate the Lorenz system from a random initial state.

    The equations are ``x' = sigma * (y - x)``, ``y' = x * (rho - z) - y`` and
    ``z' = x * y - beta * z``. With the default coefficients, the largest Lyapunov exponent is 0.906
    per time unit and the correlation dimension is 2.05.

    Parameters
    ----------
    n : int
        The number of samples.
    interval : float
        The time between samples, below 100. The Runge-Kutta steps are at most 0.01.
    sigma, rho, beta : float
        The coefficients of the equations.
    transient : float
        The time to integrate before the first sample.
    count : int, optional
        The number of independent orbits.
    seed : int or numpy.random.Generator, optional
        The source of randomness. By default every call gives a different result.

    Returns
    -------
    ndarray, shape (3, n) or (count, 3, n)
        The coordinates x, y and z.

    Examples
    --------
    >>> lorenz_system(1000, seed=0).shape
    (3, 1000)
    """
    sigma, rho, beta = _validate_coefficients(sigma=sigma, rho=rho, beta=beta)

    def compute_derivative(x: float, y: float, z: float) -> _Vector:
        return sigma * (y - x), x * (rho - z) - y, x * y - beta * z

    starts = _create_generator(seed).uniform(-10, 10, (*_get_batch_shape(count), 3))
    return _integrate_flow(compute_derivative, starts, n, interval, transient, 0.01)


def rossler_system(
    n: int,
    interval: float = 0.25,
    *,
    a: float = 0.2,
    b: float = 0.2,
    c: float = 5.7,
    transient: float = 300,
    count: int | None = None,
    seed: Seed = None,
) -> Float64Array:
    """Integrate the Rössler system from a random initial state.

    The equations are ``x' = -y - z``, ``y' = x + a * y`` and ``z' = b + z * (x - c)``. With the
    default coefficients, the largest Lyapunov exponent is 0.0714 per time unit and the correlation
    dimension is 1.99.

    Parameters
    ----------
    n : int
        The number of samples.
    interval : float
        The time between samples, below 100. The Runge-Kutta steps are at most 0.05.
    a, b, c : float
        The coefficients of the equations.
    transient : float
        The time to integrate before the first sample.
    count : int, optional
        The number of independent orbits.
    seed : int or numpy.random.Generator, optional
        The source of randomness. By default every call gives a different result.

    Returns
    -------
    ndarray, shape (3, n) or (count, 3, n)
        The coordinates x, y and z.

    Examples
    --------
    >>> rossler_system(1000, seed=0).shape
    (3, 1000)
    """
    a, b, c = _validate_coefficients(a=a, b=b, c=c)

    def compute_derivative(x: float, y: float, z: float) -> _Vector:
        return -y - z, x + a * y, b + z * (x - c)

    starts = _create_generator(seed).uniform(0.5, 2, (*_get_batch_shape(count), 3))
    return _integrate_flow(compute_derivative, starts, n, interval, transient, 0.05)


def arfima(n: int, d: float, *, count: int | None = None, seed: Seed = None) -> Float64Array:
    """Simulate ARFIMA(0, d, 0) with standard normal innovations (Xie et al. 2024, Eq. 23).

    The series is stationary from its first sample and its covariances are exact: nothing is
    truncated. The autocorrelation at lag 1 is ``d / (1 - d)``.

    Parameters
    ----------
    n : int
        The number of samples.
    d : float
        Between -0.5 and 0.5. Above 0 the memory is long, and 0 gives white noise.
    count : int, optional
        The number of independent series.
    seed : int or numpy.random.Generator, optional
        The source of randomness. By default every call gives a different result.

    Returns
    -------
    ndarray, shape (n,) or (count, n)

    Examples
    --------
    >>> x = arfima(100_000, d=-0.25, seed=0)
    >>> np.corrcoef(x[:-1], x[1:])[0, 1].round(1).item()
    -0.2
    """
    lags, d = (
        np.arange(1, validate_positive_int("n", n) + 1),
        _validate_open_range("d", d, -0.5, 0.5),
    )
    variance = gamma(1 - 2 * d) / gamma(1 - d) ** 2
    autocovariance = np.cumprod(np.append(variance, (lags - 1 + d) / (lags - d)))
    return _draw_stationary_gaussian(autocovariance, count, seed)


def fractional_gaussian_noise(
    n: int, hurst: float, *, count: int | None = None, seed: Seed = None
) -> Float64Array:
    """Simulate the steps of fractional Brownian motion, with variance 1 and exact covariances.

    The autocorrelation at lag 1 is ``2**(2 * hurst - 1) - 1``.

    Parameters
    ----------
    n : int
        The number of samples.
    hurst : float
        Between 0 and 1. Above 0.5 the steps are positively correlated, and below it negatively.
    count : int, optional
        The number of independent series.
    seed : int or numpy.random.Generator, optional
        The source of randomness. By default every call gives a different result.

    Returns
    -------
    ndarray, shape (n,) or (count, n)

    Examples
    --------
    >>> x = fractional_gaussian_noise(100_000, hurst=0.75, seed=0)
    >>> np.corrcoef(x[:-1], x[1:])[0, 1].round(1).item()
    0.4
    """
    lags = np.arange(1.0, validate_positive_int("n", n) + 1)
    power = 2 * _validate_open_range("hurst", hurst, 0, 1)
    # (k + 1)^power - k^power, in a form that avoids cancellation at large k.
    increments = np.append(1, lags**power * np.expm1(power * np.log1p(1 / lags)))
    return _draw_stationary_gaussian(np.append(1, np.diff(increments) / 2), count, seed)


def fractional_brownian_motion(
    n: int, hurst: float, *, count: int | None = None, seed: Seed = None
) -> Float64Array:
    """Simulate fractional Brownian motion at the times 1 to n.

    It is the cumulative sum of `fractional_gaussian_noise`. Its variance at time t is
    ``t**(2 * hurst)``.

    Parameters
    ----------
    n : int
        The number of samples.
    hurst : float
        The Hurst exponent, between 0 and 1.
    count : int, optional
        The number of independent series.
    seed : int or numpy.random.Generator, optional
        The source of randomness. By default every call gives a different result.

    Returns
    -------
    ndarray, shape (n,) or (count, n)

    Examples
    --------
    >>> fractional_brownian_motion(1000, hurst=0.3, count=5, seed=0).shape
    (5, 1000)
    """
    return fractional_gaussian_noise(n, hurst, count=count, seed=seed).cumsum(axis=-1)
